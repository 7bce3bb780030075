"""The learners with which COMPOSE labels a batch, and the rule that chooses among them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import KNeighborsClassifier

from metalgo.arrays import Floats, Integers, Mask
from metalgo.stream.fitting import fitted_copy
from metalgo.stream.moving_mixture import MovingMixture
from metalgo.stream.unlabelled import Learner

FOLDS = 4


class MixtureLearner:
    """Follows each cluster of each class, starting from the middle of its retained rows."""

    def __init__(self, X: Floats, codes: Integers, seed: int) -> None:
        self.mixture = MovingMixture.of_classes(X, codes, seed)

    def adapt(self, retained: Floats, codes: Integers, batch: Floats) -> None:
        self.mixture = self.mixture.follow(batch, self.mixture.centred_on(retained, codes).means).split(batch)

    def predict(self, X: Floats) -> Integers:
        return self.mixture.predict(X)


class ClusterAndLabel:
    """Runs k-means on old and new rows together; each cluster takes its old rows' commonest class."""

    def __init__(self, X: Floats, codes: Integers, n_clusters: int, seed: int) -> None:
        self.n_clusters, self.seed = n_clusters, seed
        self.adapt(X, codes, X[:0])

    def adapt(self, retained: Floats, codes: Integers, batch: Floats) -> None:
        rows = np.vstack([retained, batch])
        size = min(self.n_clusters, len(np.unique(rows, axis=0)))
        clusters = KMeans(size, n_init=3, random_state=self.seed).fit(rows)
        votes = np.zeros((size, codes.max() + 1))
        np.add.at(votes, (clusters.labels_[: len(retained)], codes), 1)
        self.centres = clusters.cluster_centers_
        nearest = codes[pairwise_distances_argmin(self.centres, retained)]
        self.owners: Integers = np.where(votes.any(axis=1), votes.argmax(axis=1), nearest)

    def predict(self, X: Floats) -> Integers:
        return np.asarray(self.owners[pairwise_distances_argmin(X, self.centres)])


class SelfTraining:
    """Refits any classifier to the old rows and to its own labels for the new ones."""

    def __init__(self, X: Floats, codes: Integers, estimator: Any, seed: int) -> None:
        self.estimator, self.seed = estimator, seed
        self.model = fitted_copy(estimator, X, codes, seed)

    def adapt(self, retained: Floats, codes: Integers, batch: Floats) -> None:
        self.model = fitted_copy(self.estimator, retained, codes, self.seed)
        rows, labels = np.vstack([retained, batch]), np.hstack([codes, self.predict(batch)])
        self.model = fitted_copy(self.estimator, rows, labels, self.seed)

    def predict(self, X: Floats) -> Integers:
        return np.asarray(self.model.predict(X))


def held_out_hits(build: Callable[[Floats, Integers], Learner], X: Floats, codes: Integers) -> Mask:
    """Tell for each row whether a learner built without its fold labels it correctly."""
    folds = np.argsort(np.argsort(codes, kind="stable")) % FOLDS
    hits = np.zeros(len(X), bool)
    for fold in range(FOLDS if len(X) >= FOLDS else 0):
        held = folds == fold
        hits[held] = build(X[~held], codes[~held]).predict(X[held]) == codes[held]
    return hits


def choose_learner(X: Floats, codes: Integers, seed: int) -> Learner:
    """Return the mixture, unless the nearest neighbour is three standard errors better on held-out rows.

    The margin is wide because a mixture corrects its mistakes at each batch, and a neighbour inherits them.
    """

    def mixture(X: Floats, codes: Integers) -> Learner:
        return MixtureLearner(X, codes, seed)

    def neighbour(X: Floats, codes: Integers) -> Learner:
        return SelfTraining(X, codes, KNeighborsClassifier(1), seed)

    gains = held_out_hits(neighbour, X, codes).astype(int) - held_out_hits(mixture, X, codes)
    return (neighbour if gains.sum() > 3 * np.sqrt(np.count_nonzero(gains)) else mixture)(X, codes)
