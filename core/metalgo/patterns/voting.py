"""Voting and Weighted Voting."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Objects
from metalgo.combine.votes import vote_share
from metalgo.combine.weights import checked_weights, voting_weights
from metalgo.patterns.base import Fusion, accuracies

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run
    from metalgo.task import Slots


@dataclass(frozen=True, eq=False)
class Voting(Fusion):
    """Each member has one vote, and the candidate with the most wins (Simske, 2015).

    A candidate with less than `quorum` of the votes cast is rejected. With `soft`, members vote with their
    confidence. Ties go to the greater summed confidence, then to the best member, then to class order.
    It runs without fitting, which only tells it which member is best.
    """

    _: KW_ONLY
    name: str = "voting"
    quorum: float = 0.0
    soft: bool = False
    accuracy_: Floats | None = None

    def score(self, slots: Slots) -> Floats:
        share = vote_share(slots.confidence if self.soft else slots.votes, self.member_weights)
        return np.where(share < self.quorum, np.nan, share)

    def fit(self, evidence: Evidence) -> Self:
        return replace(super().fit(evidence), accuracy_=accuracies(self.members, evidence))

    @property
    def member_weights(self) -> Floats:
        return np.ones(len(self.members))

    def _align(self, items: Batch, run: Run, said: Sequence[Objects]) -> Slots:
        return replace(run.task.align(items, said), merit=self.accuracy_)


@dataclass(frozen=True, eq=False)
class WeightedVoting(Voting):
    """Voting in which better members count for more (Simske, 2015).

    Give the `weights`, or fit them from held-out accuracy by a `scheme` of `metalgo.combine.weights`, for
    which `classes` is the number of labels that a wrong member could choose from, plus one.

    >>> from metalgo import Run, engine
    >>> members = [engine(lambda _, label=label: label, name=str(n)) for n, label in enumerate("ABB")]
    >>> Run([None]).result(WeightedVoting(members, weights=[3, 1, 1]))
    ['A']
    """

    _: KW_ONLY
    name: str = "weighted-voting"
    weights: Sequence[float] | None = None
    scheme: str = "log-odds"
    classes: int = 2

    @property
    def member_weights(self) -> Floats:
        if self.weights is None:
            return voting_weights(self._learned(self.accuracy_), self.scheme, classes=self.classes)
        return checked_weights(self.weights, len(self.members))
