"""Constrained Substitute."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

from metalgo.arrays import Objects
from metalgo.engines import Engine
from metalgo.patterns.base import Pattern, first_answer

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class ConstrainedSubstitute(Pattern):
    """Run the cheapest member that is nearly as good as the first, the reference (Simske, 2015).

    `tolerance` is the error rate that a substitute may add. If none qualifies the reference stays, and it
    also answers wherever the substitute fails.
    """

    _: KW_ONLY
    name: str = "constrained-substitute"
    tolerance: float = 0.0
    chosen_: Engine | None = None

    def __call__(self, items: Batch, run: Run) -> Objects:
        return first_answer([self._learned(self.chosen_), self.members[0]], items, run)

    def fit(self, evidence: Evidence) -> Self:
        reference = self.members[0]
        losses = evidence.trial(reference).losses
        allowed = losses.errors.sum() + self.tolerance * losses.out_of.sum() + 1e-9
        good = [member for member in self.members if evidence.trial(member).losses.errors.sum() <= allowed]
        cheapest = min(good, key=lambda member: evidence.trial(member).seconds.sum(), default=reference)
        chosen = evidence.fitted(cheapest)
        members = [chosen] if cheapest is reference else [evidence.fitted(reference), chosen]
        return replace(self, members=members, chosen_=chosen)
