"""Telling from the outputs what the task is: labels, class scores or numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from metalgo.arrays import Objects, objects
from metalgo.engines import Engine, failed
from metalgo.errors import UsageError
from metalgo.evaluate.observation import Observation
from metalgo.evaluate.regression import Numbers
from metalgo.patterns.base import Pattern
from metalgo.task import Task
from metalgo.tasks.labels import Labels, Metric, encode
from metalgo.tasks.scores import Scores

Classes = tuple[Hashable, ...]


def infer_task(engines: Sequence[Engine], observation: Observation, metric: Metric | None = None) -> Task:
    """Return `Scores` if any engine gives scores, `Numbers` for regression, and otherwise `Labels`."""
    truths = observation.truths
    plain = {leaf.name: leaf for engine in engines for leaf in answering(engine)}
    said = {name: observation.records[name].outputs for name in plain if name in observation.records}
    said = {name: outputs[~failed(outputs)] for name, outputs in said.items()}
    if (labels := distinct(truths)) is None:
        return Labels(metric)
    declared = [label for engine in plain.values() for label in getattr(engine, "classes", None) or ()]
    if (classes := _scored_classes(said, [*labels, *declared])) is not None:
        return Scores(classes, metric)
    if _is_numeric(truths) and any(map(is_fractional, [truths, *said.values()])):
        return Numbers(metric, float(truths.min()), float(truths.max()))
    return Labels(metric)


def distinct(labels: Iterable[Any]) -> Classes | None:
    """The labels in class order, or None for values, such as arrays, that are not labels."""
    try:
        return tuple(x.item() if isinstance(x, np.generic) else x for x in encode(objects(labels))[1])
    except UsageError:
        return None


def is_row(output: Any) -> bool:
    return isinstance(output, list) or (isinstance(output, np.ndarray) and output.ndim == 1)


def is_fractional(values: Objects) -> bool:
    """Whether these are numbers, and not all whole."""
    return _is_numeric(values) and bool((np.nan_to_num(values.astype(float)) % 1).any())


def _is_numeric(values: Objects) -> bool:
    return len(values) > 0 and all(issubclass(kind, Real) for kind in set(map(type, values)))


def answering(engine: Engine) -> list[Engine]:
    """The plain engines whose outputs may be the result, and so not those that only give a category."""
    if not isinstance(engine, Pattern):
        return [engine]
    return [leaf for member in engine.members for leaf in answering(member)]


def _scored_classes(said: Mapping[str, Objects], known: Sequence[Hashable]) -> Classes | None:
    """The classes that the engines give scores for, or None if no engine gives any."""
    firsts = {name: outputs[0] for name, outputs in said.items() if len(outputs)}
    widths = {
        name: len(first) for name, first in firsts.items() if is_row(first) and _is_numeric(objects(first))
    }
    keyed = [
        name
        for name, first in firsts.items()
        if isinstance(first, Mapping) and _is_numeric(objects(first.values()))
    ]
    if not widths and not keyed:
        return None
    keys = {key for name in keyed for output in said[name] if isinstance(output, Mapping) for key in output}
    classes = distinct([*known, *keys]) or ()
    if widths and set(classes) <= set(numbered := range(max(widths.values()))):
        classes = tuple(numbered)
    for name, width in widths.items():
        if width != len(classes):
            raise UsageError(
                f"{name!r} gives {width} scores a case, but there are {len(classes)} classes; "
                "name the columns with task=Scores(classes)."
            )
    return classes
