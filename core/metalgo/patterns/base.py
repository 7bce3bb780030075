"""What all patterns share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from metalgo.arrays import Floats, Objects, objects
from metalgo.combine.weights import smoothed_accuracy
from metalgo.engines import Engine, Failure, as_engine, failed
from metalgo.errors import UsageError

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run
    from metalgo.task import Scorer, Slots, Task

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Pattern(ABC):
    """An engine made of `members`, which may be patterns or plain functions.

    Patterns are immutable: `fit` returns a fitted copy. Learned fields end in an underscore. `task` is set
    by `metalgo.fit` where the outputs were scores or rankings: a run takes it up, and refuses another.
    """

    members: Sequence[Engine]
    _: KW_ONLY
    name: str = "pattern"
    task: Task | None = None

    def __post_init__(self) -> None:
        if not len(self.members):
            raise UsageError(f"{type(self).__name__} needs at least one engine; got none.")
        object.__setattr__(self, "members", tuple(as_engine(member) for member in self.members))

    @abstractmethod
    def __call__(self, items: Batch, run: Run) -> Iterable[Any]: ...

    def fit(self, evidence: Evidence) -> Self:
        """Return a copy that has learned from `evidence`. Members already fitted stay as they are."""
        return replace(self, members=[evidence.fitted(member) for member in self.members])

    @property
    def learns(self) -> bool:
        """Whether this pattern, or one inside it, has yet to be fitted."""
        unset = any(getattr(self, field.name) is None for field in fields(self) if field.name.endswith("_"))
        return unset or any(map(learns, self.members))

    @property
    def parts(self) -> Sequence[Engine]:
        """The engines that this pattern may ask."""
        return self.members

    def _learned(self, value: T | None) -> T:
        if value is None:
            raise UsageError(
                f"The pattern {self.name!r} has not been fitted; use the result of its fit method."
            )
        return value

    def _task_method(self, task: Task, name: str) -> Callable[[Objects], Any]:
        """Return a method that not every task has: `decisions`, `confidence` or `margin`."""
        method: Callable[[Objects], Any] | None = getattr(task, name, None)
        if method is None:
            raise UsageError(
                f"The pattern {self.name!r} needs a task with a {name} method; choose another pattern."
            )
        return method


@dataclass(frozen=True, eq=False)
class Fusion(Pattern):
    """A pattern that aligns its members' outputs, scores the candidates, and assembles a result.

    A task takes a score over a half for a yes. `threshold` is the score that is passed on as that half.
    """

    _: KW_ONLY
    threshold: float = 0.5

    @abstractmethod
    def score(self, slots: Slots) -> Any:
        """Rate each candidate, as a `Scorer` does."""

    def __call__(self, items: Batch, run: Run) -> Objects:
        return self.fuse(items, run, [run.ask(member, items) for member in self.members], self._levelled)

    def fuse(self, items: Batch, run: Run, said: Sequence[Objects], score: Scorer) -> Objects:
        """Fuse what the members `said`. An item on which all of them failed is a failure."""
        outputs = np.empty(len(items), object)
        lost = np.all([failed(column) for column in said], axis=0)
        for index in np.flatnonzero(lost):
            outputs[index] = self._all_failed(column[index] for column in said)
        if not lost.all():
            slots = self._align(items[~lost], run, [column[~lost] for column in said])
            outputs[~lost] = objects(run.task.assemble(items[~lost], slots, score))
        return outputs

    def _levelled(self, slots: Slots) -> Any:
        if not 0 < self.threshold < 1:
            raise UsageError(f"A threshold lies between 0 and 1; got {self.threshold}.")
        scores = self.score(slots)
        return scores if self.threshold == 0.5 else np.interp(scores, [0, self.threshold, 1], [0, 0.5, 1])

    def _align(self, items: Batch, run: Run, said: Sequence[Objects]) -> Slots:
        return run.task.align(items, said)

    def _all_failed(self, failures: Iterable[Failure]) -> Failure:
        return Failure(self.name, "every engine failed: " + "; ".join(map(str, failures)))


def learns(engine: Engine) -> bool:
    return isinstance(engine, Pattern) and engine.learns


def leaves(engine: Engine) -> Iterator[Engine]:
    """Yield the plain engines inside `engine`, with repeats."""
    if isinstance(engine, Pattern):
        for part in engine.parts:
            yield from leaves(part)
    else:
        yield engine


def case_weights(evidence: Evidence) -> Floats:
    """Return how much each case counts."""
    return np.ones(len(evidence)) if evidence.weights is None else evidence.weights


def best_first(engines: Iterable[Engine], evidence: Evidence) -> list[Engine]:
    """Sort engines by their held-out errors. Equals keep their order."""
    return sorted(engines, key=lambda engine: float(evidence.trial(engine).losses.errors.sum()))


def accuracies(engines: Iterable[Engine], evidence: Evidence) -> Floats:
    """Return each engine's smoothed held-out accuracy."""
    losses = [evidence.trial(engine).losses for engine in engines]
    return np.array([smoothed_accuracy(loss.errors.sum(), loss.out_of.sum()) for loss in losses])


def with_stand_ins(chosen: Engine, members: Iterable[Engine], evidence: Evidence) -> list[Engine]:
    """Return `chosen`, then those `members` that hold an engine which it lacks, fitted and best first."""
    used = {engine.name for engine in leaves(chosen)}
    spare = [member for member in members if any(engine.name not in used for engine in leaves(member))]
    return [chosen, *map(evidence.fitted, best_first(spare, evidence))]


def first_answer(engines: Iterable[Engine], items: Batch, run: Run) -> Objects:
    """Ask each engine in turn about the items on which those before it failed."""
    outputs, pending = np.empty(len(items), object), np.arange(len(items))
    for engine in engines:
        outputs[pending] = run.ask(engine, items[pending])
        pending = pending[failed(outputs[pending])]
        if not len(pending):
            break
    return outputs
