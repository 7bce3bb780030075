"""Tying a fitted pattern to its task: what it learned by class means nothing in another order of classes."""

from dataclasses import replace
from typing import TypeVar

from metalgo.engines import Engine
from metalgo.evaluate.regression import Numbers
from metalgo.patterns.base import Pattern
from metalgo.task import Task
from metalgo.tasks.labels import Labels
from metalgo.tasks.rankings import Rankings
from metalgo.tasks.scores import Scores

System = TypeVar("System", bound=Engine)


def plain_task(task: Task) -> Task | None:
    """A ready-made task without its metric, which running does not need. None if no profile can hold it."""
    if type(task) in (Labels, Numbers):
        return Labels()
    if type(task) is Rankings:
        return Rankings()
    if type(task) is Scores and all(isinstance(label, str | int | float) for label in task.classes):
        return Scores(task.classes)
    return None


def bound(system: System, task: Task) -> System:
    """Return a pattern that knows that it was fitted on scores or rankings. Labels need no saying."""
    plain = plain_task(task)
    plain = None if plain == Labels() else plain
    return replace(system, task=plain) if isinstance(system, Pattern) and system.task != plain else system
