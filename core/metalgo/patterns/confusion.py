"""The Confusion Matrix patterns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import repeat
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Mask, objects
from metalgo.combine.votes import vote_share
from metalgo.combine.weights import smoothed_accuracy, voting_weights
from metalgo.errors import UsageError
from metalgo.patterns.base import Fusion, accuracies, case_weights
from metalgo.tasks.labels import encode

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.task import Slots

_PRIOR_CASES = 2
_FOR, _AGAINST = "for", "against"


@dataclass(frozen=True, eq=False)
class ConfusionMatrix(Fusion):
    """Add up the members' beliefs in each candidate: the output probability matrix (Simske, 2015).

    Where the task has real scores, as `Scores` does, those are the beliefs. Otherwise a belief is how often
    the candidate was right when the member said what it now says.

    The task names each pairing of a member's output with a candidate (`Slots.confusions`): for labels a cell
    of the confusion matrix, for text an edit such as "rn to m". A rare pairing is drawn towards how often the
    member is right when it agrees, or disagrees, at all. Beliefs are averaged with weights by `scheme`.
    Ties go to the greater summed confidence, then to class order.

    >>> from metalgo import Run, engine, fit
    >>> liar, ones = engine(lambda n: 1 - n % 2, name="liar"), engine(lambda n: 1, name="ones")
    >>> zeros = engine(lambda n: 0, name="zeros")
    >>> Run([6, 7]).result(fit(ConfusionMatrix([liar, ones, zeros]), [(n, n % 2) for n in range(20)]))
    [0, 1]
    """

    _: KW_ONLY
    name: str = "confusion-matrix"
    scheme: str = "equal"
    accuracy_: Floats | None = None
    chances_: Sequence[Mapping[str, float]] | None = None

    def score(self, slots: Slots) -> Floats:
        return vote_share(self.beliefs(slots), self.member_weights)

    def beliefs(self, slots: Slots) -> Floats:
        """Return each member's belief in each candidate, as (candidates, members), or NaN if it abstains."""
        tables, beliefs = self._learned(self.chances_), slots.confidence.astype(float)
        if (unscored := _unscored(slots)).any():
            for member, (table, keys) in enumerate(zip(tables, _confusions(slots), strict=True)):
                chances = np.fromiter(map(table.get, keys, repeat(np.nan)), float, len(slots))
                usual = np.where(slots.votes[:, member] > 0.5, table[_FOR], table[_AGAINST])
                np.copyto(
                    beliefs[:, member], np.where(np.isnan(chances), usual, chances), where=unscored[:, member]
                )
        return np.where(np.isnan(slots.votes), np.nan, beliefs)

    @property
    def member_weights(self) -> Floats:
        return voting_weights(self._learned(self.accuracy_), self.scheme)

    def fit(self, evidence: Evidence) -> Self:
        task = evidence.run.task
        slots = task.align(evidence.items, [evidence.trial(member).outputs for member in self.members])
        weighed = replace(super().fit(evidence), accuracy_=accuracies(self.members, evidence))
        targets = task.targets(evidence.items, slots, evidence.truths)
        return weighed._taught(slots, targets, case_weights(evidence)[slots.item])

    def _taught(self, slots: Slots, targets: Floats, counts: Floats) -> Self:
        """Return a copy that has learned from candidates, each of which is worth `counts` cases."""
        if not _unscored(slots).any() and slots.scored is not None:  # a bare label will count as it stands
            return replace(self, chances_=[{_FOR: 1.0, _AGAINST: 0.0}] * len(self.members))
        columns = zip(_confusions(slots), slots.votes.T, strict=True)
        return replace(self, chances_=[_chances(keys, votes, targets, counts) for keys, votes in columns])


@dataclass(frozen=True, eq=False)
class WeightedConfusionMatrix(ConfusionMatrix):
    """`ConfusionMatrix` in which better members count for more, by default as 1 / error (Simske, 2015).

    >>> from metalgo import engine, fit
    >>> members = [engine(lambda n: 0, name="zero"), engine(lambda n: n % 2, name="parity")]
    >>> fit(WeightedConfusionMatrix(members), [(n, n % 2) for n in range(6)]).member_weights.tolist()
    [0.2, 0.8]
    """

    _: KW_ONLY
    name: str = "weighted-confusion-matrix"
    scheme: str = "inverse-error"


def _unscored(slots: Slots) -> Mask:
    """Mark the votes that come without a real score."""
    cast = ~np.isnan(slots.votes)
    return cast if slots.scored is None else cast & ~slots.scored


def _confusions(slots: Slots) -> Sequence[Sequence[str]]:
    if slots.confusions is None:
        raise UsageError("This task does not say how outputs are confused; choose another pattern.")
    return slots.confusions()


def _chances(keys: Sequence[str], votes: Floats, targets: Floats, counts: Floats) -> dict[str, float]:
    known = ~np.isnan(votes + targets)
    sides = {_FOR: known & (votes > 0.5), _AGAINST: known & (votes <= 0.5)}
    chances = {
        side: smoothed_accuracy(float((1 - targets[rows]) @ counts[rows]), counts[rows].sum())
        for side, rows in sides.items()
    }
    codes, names = encode(objects(keys))
    for side, rows in sides.items():
        seen, right = (np.bincount(codes[rows], values[rows]) for values in (counts, counts * targets))
        smoothed = (right + _PRIOR_CASES * chances[side]) / (seen + _PRIOR_CASES)
        chances |= {names[code]: float(smoothed[code]) for code in np.flatnonzero(seen)}
    return chances
