"""A classifier that is strong from a hundred rows, and goes on learning without keeping any."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dposv
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metalgo.arrays import Floats
from metalgo.compiled import compiled, vectorised
from metalgo.ensemble.base import ClassifiesByScores
from metalgo.errors import UsageError
from metalgo.stream.fitting import seed_from

_PENALTY = 0.2
_SLOPE = 0.5  # of the linear terms, whose penalty is thus four times as high
_FREQUENCIES = 0.5, 3.0  # radians for a standard deviation
_MOST_LINEAR = 256
_MEMORY = 100_000  # rows, after which earlier ones count 1/e, so that the sums stay bounded
_BLOCK = 4096  # rows expanded at a time


class RunningRidge(ClassifiesByScores, BaseEstimator):  # type: ignore[misc]
    """Ridge regression of the classes on the columns and on `n_waves` random waves of them.

    The waves are random Fourier features (Rahimi and Recht, 2007), with a polynomial for the cosine and a
    bandwidth that is itself drawn at random. Only sums of products are kept, and `partial_fit` accepts new
    classes. Columns are standardised by the first batch in which they vary; far values are drawn in, and
    missing ones count as the mean. Past 256 columns, the linear terms are 256 random projections.

    >>> model = RunningRidge(random_state=0).fit([[0], [1], [2]], ["low", "high", "low"])
    >>> model.partial_fit([[9], [10]], ["far", "far"]).predict([[0], [9]]).tolist()
    ['low', 'far']
    """

    classes_: NDArray[Any]
    centres_: Floats  # NaN for a column that has had no value
    scales_: Floats  # 0 for a column that has not varied
    projection_: Floats  # (columns, terms): the waves, the linear terms, and a place for the intercept
    phases_: Floats
    products_: Floats  # (terms, terms), of which the lower triangle is filled
    targets_: Floats  # (terms, classes)

    def __init__(self, *, n_waves: int = 64, random_state: Any = 0) -> None:
        self.n_waves = n_waves
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Forget everything, and learn one batch."""
        if self.__sklearn_is_fitted__():
            del self.classes_
        return self.partial_fit(X, y)

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn one more batch. `classes` is not needed, and is ignored."""
        first = not self.__sklearn_is_fitted__()
        rows, labels = validate_data(self, X, y, reset=first, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        if first:
            self.start(rows, np.random.default_rng(seed_from(self.random_state)))
        return self.learn(rows, labels)

    def predict_proba(self, X: Any) -> Floats:
        """Return the fitted values, floored at 0.001 and scaled to sum to 1, (rows, classes)."""
        check_is_fitted(self)
        return self.scores(validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan"))

    # An ensemble checks a batch once, and then calls these three for each of its members.

    def start(self, rows: Floats, generator: np.random.Generator) -> Self:
        """Draw the waves for rows like these, and clear the sums."""
        if not isinstance(self.n_waves, Integral) or self.n_waves < 1:
            raise UsageError(f"n_waves must be a whole number of 1 or more, but got {self.n_waves!r}.")
        width = self.n_features_in_ = rows.shape[1]
        linear = np.eye(width) if width <= _MOST_LINEAR else _directions(generator, width, _MOST_LINEAR)
        turns = np.exp(generator.uniform(*np.log(_FREQUENCIES))) / (2 * np.pi)
        waves = turns * _directions(generator, width, self.n_waves)
        self.projection_ = np.hstack([waves, _SLOPE * linear, np.zeros((width, 1))])
        self.phases_ = generator.random(self.n_waves)
        self.centres_, self.scales_ = np.full(width, np.nan), np.zeros(width)
        terms = self.projection_.shape[1]
        self.products_, self.targets_ = np.zeros((terms, terms)), np.zeros((terms, 0))
        return self

    def learn(self, rows: Floats, labels: NDArray[Any]) -> Self:
        """`partial_fit` for checked arrays."""
        indicators = self._indicators(labels)
        _settle(rows, self.centres_, self.scales_)
        for start in range(0, len(rows), _BLOCK):
            terms = self._terms(rows[start : start + _BLOCK])
            kept = 1 - len(terms) / _MEMORY
            self.products_ = dsyrk(1, terms.T, kept, self.products_, lower=True, overwrite_c=True)
            self.targets_ = kept * self.targets_ + terms.T @ indicators[start : start + _BLOCK]
        penalised = self.products_.T.copy()
        penalised.ravel()[:: len(penalised) + 1] += _PENALTY
        self.coefficients_ = dposv(penalised.T, self.targets_, lower=True, overwrite_a=True)[1]
        return self

    def scores(self, rows: Floats) -> Floats:
        """`predict_proba` for a checked array."""
        fitted = np.empty((len(rows), len(self.classes_)))
        for start in range(0, len(rows), _BLOCK):
            fitted[start : start + _BLOCK] = self._terms(rows[start : start + _BLOCK]) @ self.coefficients_
        return _as_shares(fitted)

    def _indicators(self, labels: NDArray[Any]) -> Floats:
        """Return (rows, classes), 1 at each row's class, having made room for new classes."""
        known = getattr(self, "classes_", labels[:0])
        if np.count_nonzero(indicators := known[:, None] == labels) == len(labels):
            return np.asarray(indicators.T, float)
        self.classes_ = np.union1d(known, labels)
        self.targets_ = self.targets_ @ (known[:, None] == self.classes_)
        return np.asarray(labels[:, None] == self.classes_, float)

    def _terms(self, rows: Floats) -> Floats:
        return _bent(_standardised(rows, self.centres_, self.scales_) @ self.projection_, self.phases_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _directions(generator: np.random.Generator, width: int, count: int) -> Floats:
    return generator.normal(scale=width**-0.5, size=(width, count))


@compiled
def _settle(rows: Floats, centres: Floats, scales: Floats) -> None:
    """Set the scale of each column that varies for the first time. Until then it read 0 at any scale."""
    for column in range(len(scales)):
        if scales[column] == 0:
            values = rows[:, column][~np.isnan(rows[:, column])]
            if len(values):
                if np.isnan(centres[column]):
                    centres[column] = values[0] + (values - values[0]).mean()  # exact for a constant
                spread = np.sqrt(((values - centres[column]) ** 2).mean())
                scales[column] = 1 / spread if spread > 0 else 0


@compiled
def _standardised(rows: Floats, centres: Floats, scales: Floats) -> Floats:
    points = np.empty(rows.shape)
    for row in range(len(rows)):
        for column in range(len(scales)):
            score = (rows[row, column] - centres[column]) * scales[column]
            points[row, column] = 0.0 if np.isnan(score) else min(max(score, -100.0), 100.0)
    _draw_in(points.ravel())
    return points


@vectorised
def _draw_in(scores: Floats) -> None:
    """Leave small scores as they are, and let large ones grow as their square root."""
    for place in range(len(scores)):
        scores[place] /= np.sqrt(np.sqrt(np.float32(1 + scores[place] ** 2 / 4)))


@vectorised
def _bent(terms: Floats, phases: Floats) -> Floats:
    """Turn the first columns, in turns, into waves, and the last into the intercept."""
    height = np.sqrt(2 / len(phases))
    for row in range(len(terms)):
        own = terms[row]
        for wave in range(len(phases)):
            turn = own[wave] + phases[wave]
            turn -= np.floor(turn + 0.5)
            own[wave] = height * (2 * (1 - 4 * turn * turn) ** 2 - 1)
        own[-1] = 1
    return terms


@compiled
def _as_shares(fitted: Floats) -> Floats:
    for row in range(len(fitted)):
        total = 0.0
        for code in range(fitted.shape[1]):
            fitted[row, code] = max(fitted[row, code], 1e-3)
            total += fitted[row, code]
        for code in range(fitted.shape[1]):
            fitted[row, code] /= total
    return fitted
