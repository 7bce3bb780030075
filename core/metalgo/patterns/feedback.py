"""Feedback."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats
from metalgo.combine.votes import vote_share
from metalgo.errors import UsageError
from metalgo.patterns.base import Fusion

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.task import Slots


@dataclass(frozen=True, eq=False)
class Feedback(Fusion):
    """A weighted vote that is adjusted as the truth comes in.

    Simske (2015) only names this pattern; the rule is our choice. Weights start equal. Each update multiplies
    a member's weight by exp(-`rate` * its error rate), normalises, and spreads `share` of the whole evenly,
    so that a member that recovers can return. `fit` is one update from equal weights.

    >>> from metalgo import GroundTruth
    >>> vote = Feedback([str.lower, str.upper])
    >>> vote.updated(GroundTruth().adding([("a", "A")]).evidence([vote])).weights_.round(2).tolist()
    [0.03, 0.97]
    """

    _: KW_ONLY
    name: str = "feedback"
    rate: float = 5.0
    share: float = 0.05
    weights_: Floats | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 <= self.rate < np.inf and 0 < self.share <= 1):
            raise UsageError(
                f"Feedback needs a rate of 0 or more and a share in (0, 1]; got {self.rate} and {self.share}."
            )

    @property
    def member_weights(self) -> Floats:
        return np.full(len(self.members), 1 / len(self.members)) if self.weights_ is None else self.weights_

    def score(self, slots: Slots) -> Floats:
        return vote_share(slots.votes, self.member_weights)

    def fit(self, evidence: Evidence) -> Self:
        return replace(self, weights_=None).updated(evidence)

    def updated(self, evidence: Evidence) -> Self:
        """Return a copy adjusted to the newly labelled cases in `evidence`."""
        errors = np.nan_to_num([evidence.trial(member).losses.rate for member in self.members])
        weights = self.member_weights * np.exp(-self.rate * (errors - errors.min()))
        mixed = (1 - self.share) * weights / weights.sum() + self.share / len(weights)
        return replace(super().fit(evidence), weights_=mixed)
