"""Constrained Substitute."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

from metalgo.arrays import Objects
from metalgo.engines import Engine, as_engine, failed
from metalgo.patterns.base import Pattern, first_answer

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class ConstrainedSubstitute(Pattern):
    """Run the cheapest member that is nearly as good as the first, the reference (Simske, 2015).

    `tolerance` is the error rate that a substitute may add. If none qualifies the reference stays, and it
    also answers wherever the substitute fails, which counts as the substitute's time.
    """

    _: KW_ONLY
    name: str = "constrained-substitute"
    tolerance: float = 0.0
    chosen_: Engine | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.chosen_ is not None:
            object.__setattr__(self, "chosen_", as_engine(self.chosen_))

    def __call__(self, items: Batch, run: Run) -> Objects:
        chosen, reference = self._learned(self.chosen_), self.members[0]
        return first_answer([chosen] if chosen is reference else [chosen, reference], items, run)

    def fit(self, evidence: Evidence) -> Self:
        reference = self.members[0]
        losses = evidence.trial(reference).losses
        allowed = losses.errors.sum() + self.tolerance * losses.out_of.sum() + 1e-9
        good = [member for member in self.members if evidence.trial(member).losses.errors.sum() <= allowed]

        def seconds(member: Engine) -> float:
            trial = evidence.trial(member)
            passed_on = evidence.trial(reference).seconds[failed(trial.outputs)]
            return float(trial.seconds.sum() + (member is not reference) * passed_on.sum())

        cheapest = min(good, key=seconds, default=reference)
        chosen = evidence.fitted(cheapest)
        members = [chosen] if cheapest is reference else [evidence.fitted(reference), chosen]
        return replace(self, members=members, chosen_=chosen)
