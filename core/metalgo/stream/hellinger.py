"""Drift detection without labels, by the Hellinger distance between histograms."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from metalgo.arrays import Floats, Integers
from metalgo.errors import UsageError
from metalgo.stream.fitting import seed_from

MIN_RATE = 1e-4
SHUFFLES_AT_ONCE = 400


class HellingerDetector(BaseEstimator):  # type: ignore[misc]
    """Signal when a batch's features are no longer distributed like those since the last alarm.

    After HDDDM (Ditzler and Polikar, 2011). We depart in the threshold: it comes from shuffling rows
    between batch and reference, so the rate of false alarms holds from the second batch on, for
    independent rows of any distribution. Bins are of equal frequency, with one more for missing values,
    and features are pooled by root mean square. Changes confined to labels or correlations go unseen.

    Parameters
    ----------
    false_alarm_rate : float, default=0.005
        The chance of an alarm on a batch of stationary data, from 0.0001 to 0.5.
    max_rows : int, default=2000
        The reference is a uniform sample of at most this many rows; larger batches are sampled too.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    distance_, threshold_ : float
        The latest batch's distance, from 0 to √2, and the value that it must exceed. NaN at first.
    feature_distances_ : ndarray of shape (n_features,)
        The distance of each feature, to show which have moved.
    reference_ : ndarray of shape (n_rows, n_features)

    Examples
    --------
    >>> import numpy as np
    >>> batches = np.random.default_rng(0).normal(size=(4, 100, 3))
    >>> batches[2:] += 1
    >>> detector = HellingerDetector()
    >>> [detector.update(batch) for batch in batches]
    [False, False, True, False]
    """

    def __init__(
        self, *, false_alarm_rate: float = 0.005, max_rows: int = 2000, random_state: Any = 0
    ) -> None:
        self.false_alarm_rate = false_alarm_rate
        self.max_rows = max_rows
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def update(self, X: ArrayLike) -> bool:
        """Take a batch of shape (n_rows, n_features), with NaN for gaps, and tell whether it has drifted.

        On drift the batch becomes the reference; otherwise it joins the reference.
        """
        self._check_options()
        first = not hasattr(self, "reference_")
        batch = validate_data(self, X, dtype=np.float64, ensure_all_finite=False, reset=first)
        if first:
            self._random = np.random.default_rng(seed_from(self.random_state))
            self.distance_ = self.threshold_ = float("nan")
            self.feature_distances_ = np.full(batch.shape[1], np.nan)
        # The rows with the smallest random keys are a uniform sample, however many have passed.
        batch, keys = self._sample(batch, self._random.random(len(batch)))
        if not first:
            self._compare(batch)
        drifted = self.distance_ > self.threshold_
        if not (first or drifted):
            batch, keys = self._sample(np.vstack([self.reference_, batch]), np.hstack([self._keys, keys]))
        self.reference_: Floats = batch
        self._keys: Floats = keys
        return drifted

    def _check_options(self) -> None:
        if not isinstance(self.false_alarm_rate, Real) or not MIN_RATE <= self.false_alarm_rate <= 0.5:
            raise UsageError(
                f"false_alarm_rate must be from {MIN_RATE} to 0.5, not {self.false_alarm_rate!r}"
            )
        if not isinstance(self.max_rows, Integral) or self.max_rows < 10:
            raise UsageError(f"max_rows must be a whole number of at least 10, not {self.max_rows!r}")

    def _sample(self, rows: Floats, keys: Floats) -> tuple[Floats, Floats]:
        kept = np.argsort(keys)[: self.max_rows]
        return rows[kept], keys[kept]

    def _compare(self, batch: Floats) -> None:
        smaller, larger = sorted([batch, self.reference_], key=len)
        rows, size = np.vstack([smaller, larger]), len(smaller)
        cells = _bin_indicators(rows, max(4, round(size ** (1 / 3))))
        observed = _squared_distances(cells, np.arange(size)[None], rows.shape[1])[0]
        # A stationary batch is one shuffle among the others: it ranks in the top two of n with chance 2/n.
        shuffles = int(np.ceil(2 / self.false_alarm_rate)) - 1
        by_chance = []
        for done in range(0, shuffles, SHUFFLES_AT_ONCE):
            count = min(SHUFFLES_AT_ONCE, shuffles - done)
            groups = np.stack([self._random.choice(len(rows), size, replace=False) for _ in range(count)])
            by_chance.append(_squared_distances(cells, groups, rows.shape[1]).mean(axis=1))
        self.feature_distances_ = np.sqrt(observed)
        self.distance_ = float(np.sqrt(observed.mean()))
        # The margin keeps rounding from breaking a tie in favour of an alarm.
        self.threshold_ = float(np.sqrt(np.sort(np.hstack(by_chance))[-2])) + 1e-9


def _bin_indicators(rows: Floats, n_bins: int) -> Any:
    """Return a sparse (n_rows, n_features * (n_bins + 1)) table of the bins that each row falls in."""
    ranks = rankdata(rows, axis=0, nan_policy="omit") - 0.5
    present = np.maximum(np.isfinite(ranks).sum(axis=0), 1)
    bins = np.nan_to_num(ranks * n_bins / present, nan=n_bins).astype(int)
    n_rows, n_features = rows.shape
    columns = (bins + (n_bins + 1) * np.arange(n_features)).ravel()
    starts = np.arange(n_rows + 1) * n_features
    return csr_array((np.ones(rows.size), columns, starts), shape=(n_rows, n_features * (n_bins + 1)))


def _squared_distances(cells: Any, groups: Integers, n_features: int) -> Floats:
    """Return each feature's squared Hellinger distance between each group of rows and the other rows."""
    n_rows, (n_groups, size) = cells.shape[0], groups.shape
    chosen = np.zeros((n_rows, n_groups))
    chosen[groups, np.arange(n_groups)[:, None]] = 1
    inside = (cells.T @ chosen).T
    outside = cells.sum(axis=0) - inside
    gaps = np.sqrt(inside / size) - np.sqrt(outside / (n_rows - size))
    return np.asarray(np.square(gaps).reshape(n_groups, n_features, -1).sum(axis=2))
