"""COMPOSE and FAST COMPOSE: drift followed by labelling each batch from the one before."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from metalgo.arrays import Floats, Integers, Mask
from metalgo.errors import UsageError
from metalgo.stream.cores import CORES
from metalgo.stream.semi_supervised import ClusterAndLabel, SelfTraining, choose_learner
from metalgo.stream.unlabelled import Learner, UnlabelledDriftClassifier


class FastCompose(UnlabelledDriftClassifier):
    """Follow gradual drift without labels, seeding each batch with the whole batch before it.

    After Umer, Frederickson and Polikar (2016). We depart in the default learner: in place of k-means
    with a k to tune, a mixture sized on the labelled batch follows each cluster and its velocity.
    Features are divided by their spread within a class. Ties go to the first of `classes_`.

    Parameters
    ----------
    estimator : classifier, optional
        Label each batch by self-training this classifier, on the scaled features.
    n_clusters : int, optional
        Label each batch as published, by k-means with this many clusters, or one a class if that is more.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The labels given to the latest batch.
    learner_ : object
        The semi-supervised learner in use.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.r_[0:1:20j, 4:5:20j][:, None], np.repeat(["low", "high"], 20)
    >>> model = FastCompose().fit(X, y)
    >>> for shift in range(1, 9):
    ...     model = model.partial_fit(X + shift)
    >>> bool((model.labels_ == y).all())
    True
    """

    def __init__(
        self, estimator: Any = None, *, n_clusters: int | None = None, random_state: Any = 0
    ) -> None:
        self.estimator = estimator
        self.n_clusters = n_clusters
        self.random_state = random_state

    def _learner(self, X: Floats, codes: Integers) -> Learner:
        if self.n_clusters is None:
            if self.estimator is None:
                return choose_learner(X, codes, self._seed)
            return SelfTraining(X, codes, self.estimator, self._seed)
        if self.estimator is not None:
            raise UsageError("estimator and n_clusters each choose the learner, and both are set; drop one")
        if not isinstance(self.n_clusters, Integral) or self.n_clusters < 1:
            raise UsageError(f"n_clusters must be a positive whole number or None, not {self.n_clusters!r}")
        return ClusterAndLabel(X, codes, max(int(self.n_clusters), len(self.classes_)), self._seed)


class Compose(FastCompose):
    """Follow gradual drift without labels, seeding each batch with the core of each class.

    After Dyer, Capo and Polikar (2014). The learner, the attributes and the other parameters are those
    of `FastCompose`. We depart in taking a Gaussian core from each cluster, so that none is dropped.

    Parameters
    ----------
    core : {"gaussian", "alpha_shape"}, default="gaussian"
        Keep the rows nearest to their cluster by Mahalanobis distance, or those left by peeling an
        alpha shape (in the five leading principal components, if there are more features).
    core_fraction : float, default=0.35
        The share of each class to keep, above 0 and at most 1.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.r_[0:1:20j, 4:5:20j][:, None], np.repeat(["low", "high"], 20)
    >>> Compose().fit(X, y).partial_fit(X + 1).partial_fit(X + 2).predict([[2.9]]).tolist()
    ['low']
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_clusters: int | None = None,
        core: str = "gaussian",
        core_fraction: float = 0.35,
        random_state: Any = 0,
    ) -> None:
        super().__init__(estimator, n_clusters=n_clusters, random_state=random_state)
        self.core = core
        self.core_fraction = core_fraction

    def _learner(self, X: Floats, codes: Integers) -> Learner:
        if self.core not in CORES:
            raise UsageError(f"core must be one of {', '.join(CORES)}, not {self.core!r}")
        if not isinstance(self.core_fraction, Real) or not 0 < self.core_fraction <= 1:
            raise UsageError(f"core_fraction must be above 0 and at most 1, not {self.core_fraction!r}")
        return super()._learner(X, codes)

    def _retain(self, X: Floats, codes: Integers) -> Mask:
        kept = np.zeros(len(X), bool)
        for code in np.unique(codes):
            kept[codes == code] = CORES[self.core](X[codes == code], self.core_fraction, self._seed)
        return kept
