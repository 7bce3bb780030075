"""Learn++: boosting from batch to batch."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import ExtraTreeClassifier

from metalgo.arrays import Floats, Integers, Mask
from metalgo.ensemble.members import rows_of
from metalgo.stream.base import IncrementalEnsemble, Member

_DRAWS = 3  # for one member, before one that is mostly wrong is kept with no weight
_LEAST_ROWS = 5  # of each class in a sample, where the batch has them
_SMALL_BATCH = 40  # rows; fewer have none to spare for calibration
_EVEN = 0.5  # the part of a sample that is drawn evenly


@dataclass(eq=False)
class BoostedMember(Member):
    """A member that also records how many rows of each of its classes its batch had."""

    counts: Integers = field(kw_only=True)


class LearnPP(IncrementalEnsemble):
    """Learn++ (Polikar and others, 2001): learn from each batch in turn, keeping none of its rows.

    A batch adds `members_per_batch` clones of `estimator` (None: an extremely randomised tree), each trained
    on a sample that favours the rows which the whole ensemble still gets wrong. A member with weighted error
    e, clipped to [0.01, 0.5], votes with weight ln((1 - e) / e); a tie goes to the first class. Old members
    outvote a class that arrives late, so use `LearnNC` where that can happen.

    Departures: half of a sample is drawn evenly, so that noisy labels cannot take it over, and it has rows
    of every class in the batch. Beyond `max_members`, every batch's members are thinned, but the last member
    that knows a class always stays. A quarter of each batch is held back from half its members; the vote
    on those rows, `held_out_shares_` (rows, classes; NaN for the others), calibrates `predict_proba`.

    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = LearnPP(members_per_batch=10, random_state=0)
    >>> for start in range(3):
    ...     model = model.partial_fit(X[start::4], y[start::4])
    >>> model.score(X[3::4], y[3::4]) > 0.9
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        members_per_batch: int = 50,
        max_members: int | None = 300,
        random_state: Any = 0,
    ) -> None:
        super().__init__(estimator, max_members=max_members, random_state=random_state)
        self.members_per_batch = members_per_batch

    def _default_estimator(self) -> Any:
        return ExtraTreeClassifier(max_features=0.3)

    def _start(self) -> None:
        self._check_count("members_per_batch")
        super()._start()

    def _learn(self, X: Any, y: NDArray[Any]) -> None:
        truth = np.searchsorted(self.classes_, y)
        if self.members_ and len(y) < _SMALL_BATCH and (fair := self._nameable(truth)).any():
            self._calibrate(rows_of(X, fair), truth[fair])
        count = self.members_per_batch if np.ptp(truth) else 1
        held = self._held_out(truth) if count > 1 else np.zeros(len(y), bool)
        self.held_out_shares_ = np.full((len(y), len(self.classes_)), np.nan)
        if held.any():
            self._grow(rows_of(X, ~held), y[~held], count // 2)
            self.held_out_shares_[held] = self._calibrate(rows_of(X, held), truth[held])
            count -= count // 2
        self._grow(X, y, count)

    def _calibrate(self, X: Any, truth: Integers) -> Floats:
        """Fit the temperature on rows that no member has seen, and return the vote on them."""
        shares = self._shares(X)
        self.temperature_ = self.temperature_.after(shares, truth)
        return shares

    def _held_out(self, truth: Integers) -> Mask:
        """Mark every fourth row of each class. Sources that share their rows then hold out the same."""
        held = np.zeros(len(truth), bool)
        for code in np.unique(truth) if len(truth) >= _SMALL_BATCH else ():
            held[np.flatnonzero(truth == code)[3::4]] = True
        return held

    def _grow(self, X: Any, y: NDArray[Any], count: int) -> None:
        """Add `count` members, each leaning towards the rows that the ensemble so far gets wrong."""
        truth, counts = np.searchsorted(self.classes_, y), np.unique(y, return_counts=True)[1]
        votes = self._pool().votes(X) if self.members_ else np.empty((len(y), 0), np.int32)
        emphasis = np.full(len(y), 1 / len(y))
        for _ in range(count):
            if self.members_:
                right = self._tally(X, votes).argmax(axis=1) == truth
                emphasis[right] *= error_odds(emphasis[~right].sum())
                emphasis /= emphasis.sum()
            chances = _EVEN / len(y) + (1 - _EVEN) * emphasis
            for _ in range(_DRAWS):
                rows = self._sample(chances, truth)
                estimator = self._trained(rows_of(X, rows), y[rows])
                said = np.searchsorted(self.classes_, np.ravel(estimator.predict(X)))
                if (error := chances[said != truth].sum()) < 0.5:
                    break
            votes = np.column_stack([votes, said.astype(np.int32)])
            weight = -np.log(error_odds(error))
            self.members_.append(BoostedMember(estimator, weight, self.n_batches_, counts=counts))

    def _sample(self, chances: Floats, truth: Integers) -> Integers:
        rows = self.generator_.choice(len(truth), len(truth), p=chances)
        drawn = np.bincount(truth[np.unique(rows)], minlength=truth.max() + 1)
        scarce = np.flatnonzero(drawn < np.minimum(np.bincount(truth), _LEAST_ROWS))
        extra = [self.generator_.permutation(np.flatnonzero(truth == code))[:_LEAST_ROWS] for code in scarce]
        return np.concatenate([rows, *extra])

    def _counts(self) -> Floats:
        """Return the rows of each class in each member's batch, (members, classes)."""
        counts = np.zeros((len(self.members_), len(self.classes_)))
        counts[self._knowledge()] = np.concatenate([member.counts for member in self.members_])
        return counts

    def _worth(self) -> Floats:
        """Thin every batch's members alike, sparing large batches and rare classes."""
        counts, batches = self._counts(), np.array([member.batch for member in self.members_])
        from_last = np.searchsorted(batches, batches, side="right") - np.arange(len(batches))
        worth: Floats = (counts / np.maximum(counts.sum(axis=0), 1)).sum(axis=1) / from_last
        return worth


def error_odds(error: float) -> float:
    """Return e / (1 - e), with the error e clipped to [0.01, 0.5]."""
    error = min(max(error, 0.01), 0.5)
    return error / (1 - error)
