"""Tessellation and Recombination. The task cuts outputs into atoms, and these patterns score the joins."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats
from metalgo.patterns.base import Fusion, learns
from metalgo.patterns.decisioner import Decisioner, expert_scores
from metalgo.patterns.voting import WeightedVoting

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.task import Scorer, Slots


@dataclass(frozen=True, eq=False)
class TessellationRecombination(WeightedVoting):
    """Join atoms where the share of members that keep them together is over `threshold` (Simske, 2015).

    An atom is a piece that no member splits. We leave what that means to the task, so where outputs are
    labels this is a vote. Ties are as for `Voting`. With the default equal weights it runs without fitting.

    >>> from metalgo import Run
    >>> Run(["Anna"]).result(TessellationRecombination([str.upper, str.lower, str.casefold]))
    ['anna']
    """

    _: KW_ONLY
    name: str = "tessellation-recombination"
    scheme: str = "equal"

    @property
    def member_weights(self) -> Floats:
        equal = self.weights is None and self.scheme == "equal"
        return np.ones(len(self.members)) if equal else super().member_weights


@dataclass(frozen=True, eq=False)
class TessellationWithExpert(Fusion):
    """Let an expert rate the unions of atoms, of which the task keeps the best cover (Simske, 2015).

    `expert` and `vote_weight` are as for `ExpertDecisioner`. Without an expert, we fit a `Decisioner` to be
    one. Ties go to the greater summed confidence, then to class order.

    >>> from metalgo import Run
    >>> def dictionary(slots):
    ...     return [word == "Anna" for word in slots.candidates]
    >>> Run(["ANNA"]).result(TessellationWithExpert([str.lower, str.casefold, str.title], expert=dictionary))
    ['Anna']
    """

    _: KW_ONLY
    name: str = "tessellation-with-expert"
    expert: Scorer | None = None
    vote_weight: float = 0.5
    expert_: Decisioner | None = None

    def score(self, slots: Slots) -> Floats:
        return expert_scores(slots, self.expert or self._learned(self.expert_).score, self.vote_weight)

    def fit(self, evidence: Evidence) -> Self:
        learned = None if self.expert else Decisioner(self.members).fit(evidence)
        return replace(super().fit(evidence), expert_=learned)

    @property
    def learns(self) -> bool:
        return not (self.expert or self.expert_) or any(map(learns, self.members))
