"""Learn++ for rows with missing features."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted, validate_data

from metalgo.arrays import Floats, Integers, Mask
from metalgo.ensemble.members import Unpacked
from metalgo.errors import InputError, UsageError
from metalgo.stream.learnpp import BoostedMember
from metalgo.stream.new_classes import LearnNC
from metalgo.stream.temperature import Temperature

_BLOCK = 1024  # rows whose votes are held at a time
_RESERVE = 5  # every fifth member takes fewer features
_TURNOUTS = np.array([0.1, 0.3, 1, 3, 10, 30])  # edges of the levels, in members of full weight
_BLANKED = np.array([0, 0.15, 0.3, 0.4, 0.5, 0.6, 0.75])  # shares of the values, hidden for calibration


class LearnMF(LearnNC):
    """Learn++.MF (Polikar and others, 2010): each member sees a few features, and votes if it has them all.

    `X` holds numbers, with NaN for a missing value, in training too. A batch adds `members_per_batch` clones
    of `estimator` (None: a decision tree), each on `subspace` features (None: half of them, up to 10). With
    a share p of values missing, (1 - p) ** subspace of the members vote. If none can, the row `abstains`.

    Departures: a feature is drawn as often as it is present and differs from its commonest value. Every fifth
    member takes fewer features and has less weight, so that sparse rows get an answer too. In training, a
    missing value is drawn from the rows of the same class. New classes are handled as in `LearnNC`.
    `temperatures_` has one for each level of turnout, fitted on held-out rows with more values hidden.

    >>> from sklearn.datasets import load_iris
    >>> model = LearnMF(members_per_batch=30, random_state=0).fit(*load_iris(return_X_y=True))
    >>> model.predict([[np.nan, 3.4, 1.4, np.nan]]).tolist()
    [0]
    >>> model.abstains([[np.nan] * 4, [5.0, 3.4, 1.4, 0.2]]).tolist()
    [True, False]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        subspace: int | None = None,
        members_per_batch: int = 1000,
        max_members: int | None = 2000,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            estimator, members_per_batch=members_per_batch, max_members=max_members, random_state=random_state
        )
        self.subspace = subspace

    def abstains(self, X: Any) -> Mask:
        """Mark the rows on which no member can vote. Their probabilities follow the classes' frequencies."""
        check_is_fitted(self)
        return np.concatenate([~self._able(rows).any(axis=1) for rows in _blocks(self._checked_rows(X))])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's likeliest class. A row that `abstains` gets the commonest, with a warning."""
        if count := self.abstains(X).sum():
            warnings.warn(
                f"A member votes only if it has all of its features, and none can on {count} of the rows, "
                "which get the commonest class. Find them with abstains(X).",
                stacklevel=2,
            )
        return super().predict(X)

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities, (rows, classes), calibrated for the number of members that can vote."""
        check_is_fitted(self)
        rows = self._checked_rows(X)
        scores, levels = self._shares(rows), self._levels(rows)
        for level in np.unique(levels):
            scores[levels == level] = self.temperatures_[level].apply(scores[levels == level])
        return scores

    def _default_estimator(self) -> Any:
        return DecisionTreeClassifier()

    def _start(self) -> None:
        if self.subspace is not None:
            self._check_count("subspace")
            if self.subspace > self.n_features_in_:
                raise UsageError(
                    f"subspace cannot exceed the features, but is {self.subspace} with "
                    f"n_features={self.n_features_in_}. Lower it."
                )
        super()._start()
        del self.temperature_
        self.temperatures_: list[Temperature] = [Temperature()] * (len(_TURNOUTS) + 1)

    def _calibrate(self, X: Floats, truth: Integers) -> Floats:
        """Later rows may be far sparser than these, so each is also tried with more values hidden."""
        chosen = self.generator_.permutation(len(X))[:_BLOCK]
        hidden = self.generator_.random((len(_BLANKED), *X[chosen].shape)) < _BLANKED[:, None, None]
        rows, codes = np.concatenate(np.where(hidden, np.nan, X[chosen])), np.tile(truth[chosen], len(hidden))
        shares, levels = self._shares(rows), self._levels(rows)
        self.temperatures_ = [
            temperature.after(shares[levels == level], codes[levels == level])
            for level, temperature in enumerate(self.temperatures_)
        ]
        return self._shares(X)

    def _levels(self, X: Floats) -> Integers:
        """Return each row's place among the `_TURNOUTS`."""
        weights = np.array([member.weight for member in self.members_])
        return np.searchsorted(_TURNOUTS, np.concatenate([self._able(rows) @ weights for rows in _blocks(X)]))

    def _grow(self, X: Floats, y: NDArray[Any], count: int) -> None:
        labels, counts = np.unique(y, return_counts=True)
        chances = np.array([_variety(column) for column in X.T])
        if not chances.any():
            raise InputError("A batch needs at least one value, but all are missing. Leave the batch out.")
        full = self.subspace or min((X.shape[1] + 1) // 2, 10)
        for number in range(1, count + 1):
            size = full if number % _RESERVE else self.generator_.integers(1, full + 1)
            size = min(size, np.count_nonzero(chances))
            columns = self.generator_.choice(len(chances), size, replace=False, p=chances / chances.sum())
            member = Unpacked(self._trained(self._filled(X[:, columns], y), y), columns, labels)
            member.n_features_in_ = X.shape[1]
            self.members_.append(BoostedMember(member, (size / full) ** 3, self.n_batches_, counts=counts))

    def _filled(self, X: Floats, y: NDArray[Any]) -> Floats:
        """Fill each gap in place from a random row of the same class, or if it has none, of any class."""
        missing = np.isnan(X)
        if missing.any():
            codes = np.unique(y, return_inverse=True)[1]
            order = np.argsort(codes, kind="stable")
            for column, gaps in zip(X.T, missing.T, strict=True):
                donors = order[~gaps[order]]
                low, high = (np.searchsorted(codes[donors], codes[gaps] + step) for step in (0, 1))
                none = low == high
                low[none], high[none] = 0, len(donors)
                column[gaps] = column[donors[self.generator_.integers(low, high)]]
        return X

    def _able(self, X: Floats) -> Mask:
        """Mark the (rows, members) where the member has all of its features."""
        needs = np.zeros((X.shape[1], len(self.members_)), np.float32)
        for place, member in enumerate(self.members_):
            needs[member.estimator.columns, place] = 1
        able: Mask = np.isnan(X).astype(np.float32) @ needs == 0
        constant = self._knowledge().sum(axis=1) == 1  # they read nothing, so they vote whenever any does
        able[:, constant] = able.any(axis=1, keepdims=True)
        return able

    def _shares(self, X: Floats) -> Floats:
        """One more, undecided member is counted, so that a few voters cannot be certain."""
        weights, sizes = self._weights(), self.summary_.sizes(self.classes_)
        shares = []
        for rows in _blocks(X):
            able = self._able(rows)
            votes: Integers = np.where(able, self._pool().votes(np.nan_to_num(rows)), -1)
            squares = np.maximum(able @ weights**2, 1e-300)
            turnout = ((able @ weights) ** 2 / squares)[:, None]  # in equal voters
            prior = np.where(turnout > 0, 1 / len(sizes), sizes / sizes.sum())
            shares.append((turnout * self._tally(rows, votes) + prior) / (turnout + 1))
        return np.concatenate(shares)

    def _checked_rows(self, X: Any, *, reset: bool = False) -> Any:
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = True, False
        return tags


def _variety(column: Floats) -> float:
    """Return how many values differ from the commonest: for a constant, next to 0, and 0 if it has none."""
    counts = np.unique(column[~np.isnan(column)], return_counts=True)[1]
    return float(counts.sum() - counts.max() + 1e-6) if len(counts) else 0.0


def _blocks(X: Floats) -> list[Floats]:
    return [X[start : start + _BLOCK] for start in range(0, len(X), _BLOCK)]
