"""Correcting a system by rules that are learned from its own mistakes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol, Self, runtime_checkable

from metalgo.arrays import Objects, objects
from metalgo.engines import failed
from metalgo.errors import UsageError
from metalgo.patterns.base import Pattern, first_answer

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@runtime_checkable
class Correctable(Protocol):
    """A task that can put mistakes into rules, as plain values. It is never given a failure."""

    def rules(self, items: Batch, outputs: Objects, truths: Objects) -> Mapping[str, Any]: ...

    def correct(self, items: Batch, outputs: Objects, rules: Mapping[str, Any]) -> Iterable[Any]: ...


@dataclass(frozen=True, eq=False)
class Corrected(Pattern):
    """The first member that answers, with the mistakes that it is known to make put right.

    This is the half of Expert Feedback that updates rules. The members stay as they are, so a few corrections
    can improve a system that was fitted on far more cases. The task must be `Correctable`.
    """

    _: KW_ONLY
    name: str = "corrected"
    rules_: Mapping[str, Any] | None = None

    def __call__(self, items: Batch, run: Run) -> Objects:
        rules, outputs = self._learned(self.rules_), first_answer(self.members, items, run)
        answered = ~failed(outputs)
        outputs[answered] = objects(_task(run).correct(items[answered], outputs[answered], rules))
        return outputs

    def fit(self, evidence: Evidence) -> Self:
        outputs = evidence.trial(self.members[0]).outputs
        answered = ~failed(outputs)
        rules = _task(evidence.run).rules(
            evidence.items[answered], outputs[answered], evidence.truths[answered]
        )
        return replace(super().fit(evidence), rules_=rules)


def _task(run: Run) -> Correctable:
    if not isinstance(run.task, Correctable):
        raise UsageError("Corrected needs a task with rules and correct methods; choose another pattern.")
    return run.task
