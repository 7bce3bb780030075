"""The learned decisioner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Objects
from metalgo.combine.votes import vote_share
from metalgo.engines import failed
from metalgo.models import BoostedTrees
from metalgo.patterns.base import Fusion

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.task import Slots


@dataclass(frozen=True, eq=False)
class Decisioner(Fusion):
    """Score candidates with boosted trees, from the members' confidences and the task's features.

    This is the expert decisioner of Simske (2015), learned instead of written. The trees learn from the
    candidates that come up while the task assembles a vote. Where assembling makes new candidates, each of
    several `rounds` adds those that come up under the trees so far. Where a member has failed, which the
    trees may never have seen, the others' mean confidence decides.
    """

    _: KW_ONLY
    name: str = "decisioner"
    trees: int = 150
    leaves: int = 15
    rounds: int = 1
    model_: BoostedTrees | None = None

    def score(self, slots: Slots) -> Floats:
        scores = self._learned(self.model_)(_table(slots))
        if (incomplete := np.isnan(slots.votes).any(axis=1)).any():
            scores[incomplete] = _mean_confidence(slots)[incomplete]
        return scores

    def fit(self, evidence: Evidence) -> Self:
        said = [evidence.trial(member).outputs for member in self.members]
        answered = ~np.all([failed(column) for column in said], axis=0)
        usable, said = evidence[answered], [column[answered] for column in said]
        lessons: list[tuple[Floats, Floats]] = []
        model = None
        for _ in range(self.rounds):
            lessons += _lessons(usable, said, model)
            table, targets = (np.concatenate(column) for column in zip(*lessons, strict=True))
            model = BoostedTrees.fit(table, targets, trees=self.trees, leaves=self.leaves)
        return replace(super().fit(evidence), model_=model)


def _lessons(
    evidence: Evidence, said: Sequence[Objects], model: BoostedTrees | None
) -> list[tuple[Floats, Floats]]:
    """Assemble the cases with `model`, or by vote, and note each candidate's features and target."""
    task, lessons = evidence.run.task, []

    def score(slots: Slots) -> Floats:
        table, targets = _table(slots), task.targets(evidence.items, slots, evidence.truths)
        known = ~np.isnan(targets)
        lessons.append((table[known], targets[known]))
        return _mean_confidence(slots) if model is None else model(table)

    list(task.assemble(evidence.items, task.align(evidence.items, said), score))
    return lessons


def _mean_confidence(slots: Slots) -> Floats:
    return vote_share(slots.confidence, np.ones(slots.confidence.shape[1]))


def _table(slots: Slots) -> Floats:
    columns = [_mean_confidence(slots), slots.confidence, *([slots.features()] if slots.features else [])]
    return np.column_stack(columns).astype(np.float32)
