"""What the estimators that learn from held-out outputs share."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import RegressorMixin, is_regressor
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from metalgo.ensemble.base import PoolEstimator
from metalgo.ensemble.held_out import Training, seeded
from metalgo.ensemble.pool import Pool


class CrossFitted(PoolEstimator):
    """Base of the estimators with `cv` and `n_jobs`, whose `fit` takes `sample_weight` and `groups`."""

    cv: Any
    n_jobs: int | None
    pool_: Pool

    @property
    def classes_(self) -> NDArray[Any]:
        if is_regressor(self):
            raise AttributeError("A regressor has no classes_.")
        return self.pool_.classes

    def _default_pool(self) -> Any:
        linear, forest = (
            (Ridge(solver="lsqr", tol=1e-10), ExtraTreesRegressor)
            if isinstance(self, RegressorMixin)  # not by its tags, which come from the pool
            else (LogisticRegression(C=10, max_iter=1000), ExtraTreesClassifier)
        )
        return {"linear": make_pipeline(MaxAbsScaler(), linear), "forest": forest(50, random_state=0)}

    def _training(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Training:
        X, y, weights = self._check_training(X, y, sample_weight)
        return Training(seeded(self._pool()), X, y, weights, groups, is_regressor(self))
