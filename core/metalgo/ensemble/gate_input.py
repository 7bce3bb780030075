"""What the default gate of a mixture sees of a table."""

from typing import Any

from scipy import sparse
from sklearn.preprocessing import StandardScaler

from metalgo.arrays import Floats
from metalgo.ensemble.feature_space import FeatureSpace
from metalgo.errors import UsageError


class GateInput:
    """Standardised numbers, with an axis for each category."""

    def __init__(self, X: Any, weights: Floats) -> None:
        if len(getattr(X, "shape", ())) != 2:
            raise UsageError(
                f"The default gate and specialize need a table; got a {type(X).__name__} of documents. "
                "Give a gate that reads them, such as a pipeline with a vectorizer, or vectorize them first."
            )
        self.space = FeatureSpace(X, standardise=False)
        self.scaler = StandardScaler(with_mean=not sparse.issparse(X))
        self.scaler.fit(self.space.points(X), sample_weight=weights)

    def transform(self, X: Any) -> Any:
        return self.scaler.transform(self.space.points(X))
