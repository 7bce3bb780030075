"""What is remembered of each class without its rows: their number, their mean, and a pooled scatter."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from metalgo.arrays import Floats

_WIDEST = 256  # wider tables are folded into this many columns, as the scatter grows with the square
_SHRINKAGE = 0.05


class ClassSummary:
    """A streaming linear discriminant (Hayes and Kanan, 2020), to tell apart classes that never met.

    It reads the columns that hold numbers, and takes a missing value for the mean.

    >>> summary = ClassSummary()
    >>> summary.update(np.array([[0.0], [1]]), np.array(["a", "a"]))
    >>> summary.update(np.array([[8.0], [9]]), np.array(["b", "b"]))
    >>> summary.probabilities(np.array([[2.0], [4.5]]), np.array(["a", "b"])).round(2).tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """

    def __init__(self) -> None:
        self.counts: dict[Any, int] = {}
        self.sums: dict[Any, Floats] = {}
        self.values: dict[Any, Floats] = {}  # how many went into each sum
        self.scatter: Any = 0.0

    def update(self, X: Any, y: NDArray[Any]) -> None:
        """Take in a batch."""
        rows = _numbers(X)
        for label in np.unique(y):
            own = rows[y == label]
            old_sum, old_values = self.sums.get(label, 0), self.values.get(label, 0)
            sums, values = np.nansum(own, axis=0), (~np.isnan(own)).sum(axis=0)
            mean, total = sums / np.maximum(values, 1), old_values + values
            spread = np.nan_to_num(own - mean)
            shift = (mean - old_sum / np.maximum(old_values, 1)) * np.sqrt(
                old_values * values / np.maximum(total, 1)
            )
            self.scatter = self.scatter + spread.T @ spread + np.outer(shift, shift)
            self.sums[label], self.values[label] = old_sum + sums, total
            self.counts[label] = self.counts.get(label, 0) + len(own)

    def sizes(self, classes: NDArray[Any]) -> Floats:
        """Return the number of rows seen of each class."""
        return np.array([self.counts.get(label, 0) for label in classes], float)

    def probabilities(self, X: Any, classes: NDArray[Any]) -> Floats:
        """Return each class's probability, (rows, classes), with equal priors; 0 for one never seen."""
        seen = self.sizes(classes) > 0
        sums, values = (
            np.array([each[label] for label in classes[seen]]) for each in (self.sums, self.values)
        )
        centre = sums.sum(axis=0) / np.maximum(values.sum(axis=0), 1)
        means = np.where(values > 0, sums / np.maximum(values, 1), centre)
        covariance = self.scatter / sum(self.counts.values())
        ridge = _SHRINKAGE * (covariance.diagonal() + means.var(axis=0))
        slopes = np.linalg.solve(
            covariance + np.diag(np.where(ridge > 1e-20 * centre**2, ridge, 1 + centre**2)),
            (means - centre).T,
        )
        margins = np.nan_to_num(_numbers(X) - centre) @ slopes - ((means - centre) * slopes.T).sum(axis=1) / 2
        probabilities = np.zeros((len(margins), len(classes)))
        probabilities[:, seen] = softmax(margins, axis=1)
        return probabilities


def _numbers(X: Any) -> Floats:
    """Return the table as floats, with NaN for whatever is not a finite number."""
    if not sparse.issparse(X):
        X = np.asarray(X)
        if X.dtype.kind not in "fiub":
            import pandas as pd

            X = pd.DataFrame(X).apply(pd.to_numeric, errors="coerce").to_numpy(float)
        X = np.where(np.isfinite(X), X, np.nan)
    if (width := X.shape[1]) > _WIDEST:
        X = X @ sparse.csr_array((np.ones(width), (np.arange(width), np.arange(width) % _WIDEST)))
    return np.asarray(X.toarray() if sparse.issparse(X) else X, float)
