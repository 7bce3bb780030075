"""The Confusion Matrix patterns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats
from metalgo.combine.votes import vote_share
from metalgo.combine.weights import smoothed_accuracy, voting_weights
from metalgo.errors import UsageError
from metalgo.patterns.base import Fusion

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.task import Slots

_PRIOR_CASES = 2
_FOR, _AGAINST = "for", "against"


@dataclass(frozen=True, eq=False)
class ConfusionMatrix(Fusion):
    """Score a candidate by how often it was right when each member said what it now says (Simske, 2015).

    The task names each pairing of a member's output with a candidate (`Slots.confusions`): for labels a cell
    of the confusion matrix, for text an edit such as "rn to m". A rare pairing is drawn towards how often the
    member is right when it agrees, or disagrees, at all. The members' chances are averaged with weights by
    `scheme`.
    """

    _: KW_ONLY
    name: str = "confusion-matrix"
    scheme: str = "equal"
    accuracy_: Floats | None = None
    chances_: Sequence[Mapping[str, float]] | None = None

    def score(self, slots: Slots) -> Floats:
        columns = zip(self._learned(self.chances_), _confusions(slots), slots.votes.T, strict=True)
        chances = [
            [
                table.get(key, table[_FOR if vote > 0.5 else _AGAINST])
                for key, vote in zip(keys, votes, strict=True)
            ]
            for table, keys, votes in columns
        ]
        weights = voting_weights(self._learned(self.accuracy_), self.scheme)
        return vote_share(np.where(np.isnan(slots.votes), np.nan, np.transpose(chances)), weights)

    def fit(self, evidence: Evidence) -> Self:
        trials, task = [evidence.trial(member) for member in self.members], evidence.run.task
        slots = task.align(evidence.items, [trial.outputs for trial in trials])
        targets = task.targets(evidence.items, slots, evidence.truths)
        chances = [
            _chances(keys, votes, targets)
            for keys, votes in zip(_confusions(slots), slots.votes.T, strict=True)
        ]
        accuracy = [
            smoothed_accuracy(trial.losses.errors.sum(), trial.losses.out_of.sum()) for trial in trials
        ]
        return replace(super().fit(evidence), accuracy_=np.array(accuracy), chances_=chances)


def _confusions(slots: Slots) -> Sequence[Sequence[str]]:
    if slots.confusions is None:
        raise UsageError("This task does not say how outputs are confused; choose another pattern.")
    return slots.confusions()


def _chances(keys: Sequence[str], votes: Floats, targets: Floats) -> dict[str, float]:
    known = ~np.isnan(votes + targets)
    sides = {_FOR: known & (votes > 0.5), _AGAINST: known & (votes <= 0.5)}
    chances = {side: smoothed_accuracy((1 - targets[rows]).sum(), rows.sum()) for side, rows in sides.items()}
    for side, rows in sides.items():
        seen, right = Counter[str](), Counter[str]()
        for row in np.flatnonzero(rows).tolist():
            seen[keys[row]] += 1
            right[keys[row]] += targets[row]
        chances |= {
            key: (right[key] + _PRIOR_CASES * chances[side]) / (count + _PRIOR_CASES)
            for key, count in seen.items()
        }
    return chances
