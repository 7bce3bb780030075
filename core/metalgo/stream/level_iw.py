"""LEVEL-IW: drift followed by weighting the last batch towards the next."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils.validation import has_fit_parameter

from metalgo.arrays import Floats, Integers
from metalgo.errors import UsageError
from metalgo.stream.fitting import fitted_copy
from metalgo.stream.semi_supervised import held_out_hits
from metalgo.stream.unlabelled import Learner, UnlabelledDriftClassifier

MAX_CENTRES = 100
WIDTHS = np.array([1.0, 0.7, 0.5, 0.35, 0.25, 0.15])  # Times the root of the number of features.


class ImportanceWeighted:
    """Least squares over Gaussian kernels on the new rows, with old rows weighted by their importance."""

    def __init__(
        self, X: Floats, codes: Integers, *, sigma: float, ridge: float, seed: int, estimator: Any = None
    ) -> None:
        self.sigma, self.ridge, self.seed, self.estimator = sigma, ridge, seed, estimator
        self.random = np.random.default_rng(seed)
        self.adapt(X, codes, X)

    def adapt(self, retained: Floats, codes: Integers, batch: Floats) -> None:
        self.centres = self.random.permutation(batch)[:MAX_CENTRES]
        old, new = np.exp(self._log_kernels(retained)), np.exp(self._log_kernels(batch))
        penalty = self.ridge * np.eye(len(self.centres))
        blend = np.linalg.solve(old.T @ old / len(old) + penalty, new.mean(axis=0))
        importance = np.maximum(old @ np.maximum(blend, 0), 1e-12)
        if self.estimator is None:
            weighted = old.T * importance / len(old)
            targets = np.eye(codes.max() + 1)[codes]
            self.coefficients = np.linalg.solve(weighted @ old + penalty, weighted @ targets)
        else:
            weights = importance / importance.mean()
            self.model = fitted_copy(self.estimator, retained, codes, self.seed, sample_weight=weights)

    def predict(self, X: Floats) -> Integers:
        if self.estimator is not None:
            return np.asarray(self.model.predict(X))
        logs = self._log_kernels(X)
        # Scaling by the nearest kernel leaves the winner as it is, and keeps far rows from underflow.
        return np.asarray((np.exp(logs - logs.max(axis=1, keepdims=True)) @ self.coefficients).argmax(axis=1))

    def _log_kernels(self, X: Floats) -> Floats:
        return np.asarray(cdist(X, self.centres, "sqeuclidean") / (-2 * self.sigma**2))


class LevelIW(UnlabelledDriftClassifier):
    """Follow slow drift without labels, by treating each batch as a covariate shift from the last.

    After Umer, Polikar and Frederickson (2017). We depart in dividing features by their spread within
    a class, and in choosing the kernel width on the labelled batch. Ties go to the first of `classes_`.
    It loses classes that move along each other's path; `FastCompose` does not.

    Parameters
    ----------
    estimator : classifier that takes `sample_weight`, optional
        Fitted to the weighted rows in place of the least-squares classifier.
    sigma : float, optional
        Kernel width, in standard deviations within a class. By default, the widest whose held-out
        accuracy is within a standard error of the best.
    ridge : float, default=0.1
        The penalty in both least-squares problems.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The labels given to the latest batch.
    sigma_ : float
        The kernel width in use.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.r_[0:1:20j, 4:5:20j][:, None], np.repeat(["low", "high"], 20)
    >>> model = LevelIW().fit(X, y)
    >>> for shift in np.r_[0:4:20j]:
    ...     model = model.partial_fit(X + shift)
    >>> bool((model.labels_ == y).all())
    True
    """

    def __init__(
        self, estimator: Any = None, *, sigma: float | None = None, ridge: float = 0.1, random_state: Any = 0
    ) -> None:
        self.estimator = estimator
        self.sigma = sigma
        self.ridge = ridge
        self.random_state = random_state

    def _learner(self, X: Floats, codes: Integers) -> Learner:
        for name, value in {"ridge": self.ridge, "sigma": 1 if self.sigma is None else self.sigma}.items():
            if not isinstance(value, Real) or not 0 < value < np.inf:
                raise UsageError(f"{name} must be a positive number, not {value!r}")
        if self.estimator is not None and not has_fit_parameter(self.estimator, "sample_weight"):
            raise UsageError(
                f"LevelIW needs an estimator that takes sample_weight, and {type(self.estimator).__name__} "
                "does not; give it to FastCompose instead"
            )
        build = partial(ImportanceWeighted, ridge=self.ridge, seed=self._seed)
        if self.sigma is None:
            widths = WIDTHS * np.sqrt(X.shape[1])
            errors = np.array([np.sum(~held_out_hits(partial(build, sigma=w), X, codes)) for w in widths])
            self.sigma_ = float(widths[np.argmax(errors <= errors.min() + np.sqrt(errors.min()))])
        else:
            self.sigma_ = self.sigma
        return build(X, codes, sigma=self.sigma_, estimator=self.estimator)
