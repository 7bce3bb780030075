"""Any table as points, so that distances between its rows have a meaning."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from metalgo.arrays import Floats

_CATEGORIES = 32  # the commonest of a column get an axis each; the rest share one


class FeatureSpace:
    """Learns from a table how to place rows. A number that is missing takes its column's mean.

    A column that does not hold numbers gets an axis for each category. With `standardise` None, numbers
    are divided by their standard deviation only if the table has gaps or such columns.

    >>> table = pd.DataFrame({"mass": [100, 300], "kind": ["cat", "dog"]})
    >>> FeatureSpace(table, standardise=None).points(pd.DataFrame({"mass": [np.nan], "kind": ["dog"]}))
    array([[2., 0., 1.]])
    """

    def __init__(self, X: Any, *, standardise: bool | None) -> None:
        self.is_sparse = sparse.issparse(X)
        self.encoder: Any = None
        if self.is_sparse:
            self.scale = StandardScaler(with_mean=False).fit(X).scale_ if standardise else np.ones(X.shape[1])
            return
        table = pd.DataFrame(X).infer_objects()
        self.numeric = np.array([pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes])
        if not self.numeric.all():
            encoder = OneHotEncoder(max_categories=_CATEGORIES, handle_unknown="ignore", sparse_output=False)
            self.encoder = encoder.fit(self._categories(table))
        numbers = np.ma.masked_invalid(self._numbers(table))
        if standardise is None:
            standardise = self.encoder is not None or np.ma.is_masked(numbers)
        self.mean, spread = numbers.mean(axis=0).filled(0), numbers.std(axis=0).filled(0)
        self.scale = np.where((spread > 1e-12 * abs(self.mean)) & standardise, spread, 1)

    def points(self, X: Any) -> Any:
        """Return the rows as finite float64 points, (rows, axes); sparse if the first table was."""
        if self.is_sparse:
            scaled = sparse.csr_array(sparse.csr_array(X) / self.scale)
            scaled.data = np.nan_to_num(scaled.data)
            return scaled
        numbers = self._numbers(X)
        points = np.where(np.isfinite(numbers), numbers, self.mean) / self.scale
        if self.encoder is None:
            return points
        return np.hstack([points, self.encoder.transform(self._categories(X))])

    def _numbers(self, X: Any) -> Floats:
        if isinstance(X, np.ndarray) and X.dtype.kind in "fiub" and self.encoder is None:
            return X.astype(np.float64, copy=False)
        table = pd.DataFrame(X.toarray() if sparse.issparse(X) else X)
        table = table if self.encoder is None else table.iloc[:, self.numeric]
        return np.asarray(table.to_numpy(np.float64, na_value=np.nan))

    def _categories(self, X: Any) -> Any:
        cells = pd.DataFrame(X).iloc[:, ~self.numeric].to_numpy(object, na_value="")
        return np.frompyfunc(str, 1, 1)(cells)
