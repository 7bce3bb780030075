"""Primary, gate and fallback."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from metalgo.arrays import Floats, Mask, Objects
from metalgo.engines import Engine, failed
from metalgo.patterns.base import Pattern, case_weights

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run
    from metalgo.task import Task


@dataclass(frozen=True, eq=False)
class Gated(Pattern):
    """A primary answers every item, and each fallback in turn gets only those that a gate has turned back.

    A failure never passes the gate, and never replaces an answer.
    """

    @property
    @abstractmethod
    def fallbacks(self) -> Sequence[Engine]: ...

    def __call__(self, items: Batch, run: Run) -> Objects:
        outputs, pending = self._primary(items, run), np.arange(len(items))
        for fallback in self.fallbacks:
            passed = ~failed(outputs[pending])
            passed[passed] = self._gate(outputs[pending[passed]], run.task)
            pending = pending[~passed]
            outputs[pending] = self._settle(outputs[pending], run.ask(fallback, items[pending]), run.task)
        return outputs

    def _primary(self, items: Batch, run: Run) -> Objects:
        return run.ask(self.members[0], items)

    def _gate(self, answers: Objects, task: Task) -> Mask:
        """Mark the answers that need no fallback."""
        return np.ones(len(answers), bool)

    def _overrules(self, held: Objects, said: Objects, task: Task) -> Mask:
        """Mark where what a fallback `said` replaces the answer `held` so far."""
        return np.ones(len(held), bool)

    def _settle(self, held: Objects, said: Objects, task: Task) -> Objects:
        replaced = failed(held)
        contested = ~(replaced | failed(said))
        replaced[contested] = self._overrules(held[contested], said[contested], task)
        return np.where(replaced, said, held)


@dataclass(frozen=True, eq=False)
class Cascade(Gated):
    """Accept a member's output if its confidence is at least `least`, and pass the other items to the next.

    The task's `confidence(outputs)` method says how sure an output is. The last member needs no confidence,
    and where it fails the latest answer stands.
    """

    _: KW_ONLY
    name: str = "cascade"
    least: float = 0.9

    @property
    def fallbacks(self) -> Sequence[Engine]:
        return self.members[1:]

    def _gate(self, answers: Objects, task: Task) -> Mask:
        return np.asarray(self._task_method(task, "confidence")(answers) >= self.least)


@dataclass(frozen=True, eq=False)
class FittedGate(Gated):
    """A gate that passes answers at least `least` sure. Unless that is given, fitting finds it."""

    gauge: ClassVar[str] = "confidence"  # the task's method that says how sure an answer is

    _: KW_ONLY
    least: float | None = None
    least_: float | None = None

    def _sureness(self, answers: Objects, task: Task) -> Floats:
        return np.asarray(self._task_method(task, self.gauge)(answers), float)

    def _gate(self, answers: Objects, task: Task) -> Mask:
        least = self._learned(self.least_ if self.least is None else self.least)
        return self._sureness(answers, task) >= least

    def _best_least(self, evidence: Evidence, held: Objects, said: Objects) -> float:
        """The lowest threshold with the fewest errors, given the primary's and the fallback's outputs."""
        if self.least is not None:
            return self.least
        task, answered = evidence.run.task, ~failed(held)
        saved = self._saved(evidence, held, said)
        return best_threshold(self._sureness(held[answered], task), saved[answered])

    def _saved(self, evidence: Evidence, held: Objects, said: Objects) -> Floats:
        """The errors that asking the fallback saves on each case."""
        task = evidence.run.task
        before, after = (
            task.loss(evidence.items, outputs, evidence.truths).errors * case_weights(evidence)
            for outputs in (held, self._settle(held, said, task))
        )
        saved: Floats = before - after
        return saved


def best_threshold(sureness: Floats, saved: Floats) -> float:
    """The lowest threshold that saves the most, if each case below it saves its `saved`."""
    levels, level = np.unique(sureness.round(9), return_inverse=True)
    thresholds: list[Any] = [0, *(levels[:-1] + levels[1:]) / 2, np.inf]
    return float(thresholds[np.argmax(np.round([0, *np.cumsum(np.bincount(level, saved))], 9))])
