"""The learned decisioner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Integers, Objects
from metalgo.combine.votes import vote_share
from metalgo.engines import failed
from metalgo.errors import UsageError
from metalgo.models import BoostedTrees
from metalgo.patterns.base import Fusion

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.task import Scorer, Slots


@dataclass(frozen=True, eq=False)
class Decisioner(Fusion):
    """Score candidates with boosted trees, from the members' confidences and the task's features.

    This is the expert decisioner of Simske (2015), learned instead of written. The trees learn from the
    candidates that come up while the task assembles a vote. Where assembling makes new candidates, each of
    several `rounds` adds those that come up under the trees so far. Where a member has failed, which the
    trees may never have seen, the others' mean confidence decides.

    An `anonymous` decisioner sees only how the confidences are spread, so it can be given other members.
    """

    _: KW_ONLY
    name: str = "decisioner"
    trees: int = 150
    leaves: int = 15
    rounds: int = 1
    anonymous: bool = False
    model_: BoostedTrees | None = None

    def score(self, slots: Slots) -> Floats:
        scores = self._learned(self.model_)(self._table(slots))
        if not self.anonymous and (incomplete := np.isnan(slots.votes).any(axis=1)).any():
            scores[incomplete] = _mean_confidence(slots)[incomplete]
        return scores

    def fit(self, evidence: Evidence) -> Self:
        said = [evidence.trial(member).outputs for member in self.members]
        answered = ~np.all([failed(column) for column in said], axis=0)
        usable, said = evidence[answered], [column[answered] for column in said]
        lessons: list[tuple[Floats, Floats, Integers]] = []
        model = None
        for _ in range(self.rounds):
            lessons += self._lessons(usable, said, model)
            table, targets, cases = (np.concatenate(column) for column in zip(*lessons, strict=True))
            weights = None if usable.weights is None else usable.weights[cases]
            model = BoostedTrees.fit(table, targets, trees=self.trees, leaves=self.leaves, weights=weights)
        return replace(super().fit(evidence), model_=model)

    def _lessons(
        self, evidence: Evidence, said: Sequence[Objects], model: BoostedTrees | None
    ) -> list[tuple[Floats, Floats, Integers]]:
        """Assemble the cases with `model`, or by vote; note each candidate's features, target and case."""
        task, lessons = evidence.run.task, []

        def score(slots: Slots) -> Floats:
            table, targets = self._table(slots), task.targets(evidence.items, slots, evidence.truths)
            known = ~np.isnan(targets)
            lessons.append((table[known], targets[known], slots.item[known]))
            return _mean_confidence(slots) if model is None else model(table)

        list(task.assemble(evidence.items, task.align(evidence.items, said), score))
        return lessons

    def _table(self, slots: Slots) -> Floats:
        confidence = slots.confidence
        if self.anonymous:
            confidence = np.column_stack(
                [np.fmin.reduce(confidence, axis=1), np.fmax.reduce(confidence, axis=1)]
            )
        columns = [_mean_confidence(slots), confidence, *([slots.features()] if slots.features else [])]
        return np.column_stack(columns).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ExpertDecisioner(Fusion):
    """Let a rule of the domain score the candidates (Simske, 2015).

    `expert(slots)` rates each candidate from 0 to 1, where 0 rules it out. The score is that rating mixed
    with the members' mean confidence, which has the share `vote_weight`.
    """

    _: KW_ONLY
    expert: Scorer
    name: str = "expert"
    vote_weight: float = 0.5

    def score(self, slots: Slots) -> Floats:
        return expert_scores(slots, self.expert, self.vote_weight)


def expert_scores(slots: Slots, expert: Scorer, vote_weight: float) -> Floats:
    """Mix an expert's ratings with the members' mean confidence. A rating of 0 rules a candidate out."""
    rating = np.asarray(expert(slots), float)
    if rating.shape != (len(slots),) or ((rating < 0) | (rating > 1)).any():
        raise UsageError(
            f"An expert gives each of the {len(slots)} candidates a rating from 0 to 1; got {rating}."
        )
    mixed = vote_weight * _mean_confidence(slots) + (1 - vote_weight) * rating
    return np.where(rating > 0, mixed, np.nan)


def _mean_confidence(slots: Slots) -> Floats:
    return vote_share(slots.confidence, np.ones(slots.confidence.shape[1]))
