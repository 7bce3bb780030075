"""The engines that learn from a table. They differ in kind, so that they differ in their mistakes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.classifiers import projections
from metalgo.classifiers.base import Classifier, sample
from metalgo.classifiers.discriminant import Discriminant
from metalgo.classifiers.kernels import KernelMachine, ridge, support_vectors
from metalgo.classifiers.planes import LocalPlanes
from metalgo.engines import Engine
from metalgo.ensemble.portable import portable
from metalgo.errors import UsageError


@dataclass(frozen=True)
class Learner:
    """`train(rows, codes, seed)` returns a fitted classifier. Rows are encoded, unless it `reads_frame`."""

    name: str
    description: str
    train: Callable[[Any, Any, int], Any]
    reads_frame: bool = False

    @classmethod
    def of(cls, name: str, estimator: Any) -> Learner:
        """Make a learner of an unfitted scikit-learn classifier."""
        from sklearn.base import is_classifier
        from sklearn.compose import ColumnTransformer

        if not is_classifier(estimator):
            raise UsageError(f"The engine {name!r} must be a classifier; got {estimator!r:.80}.")
        picks_columns = any(isinstance(part, ColumnTransformer) for part in estimator.get_params().values())
        return cls(name, type(estimator).__name__, partial(_seeded_copy, estimator), picks_columns)

    def storable(self, model: Any, rows: Floats) -> Engine:
        return model if isinstance(model, Classifier) else portable(model, rows).engine(self.name)


def _seeded_copy(estimator: Any, rows: Any, codes: Any, seed: int) -> Any:
    from sklearn.base import clone

    unset = [
        key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed)).fit(rows, codes)


def _extra_trees(rows: Floats, codes: Integers, seed: int) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier

    # Each leaf stores a share for each class: larger leaves keep the profile of a large table small.
    leaf = ceil(len(rows) * (codes.max() + 9) / 200_000)
    tried = ceil(min(0.3 * rows.shape[1], 2 * rows.shape[1] ** 0.5))
    forest = ExtraTreesClassifier(100, max_features=tried, min_samples_leaf=leaf, random_state=seed)
    return forest.fit(rows, codes)


def _boosted_trees(rows: Floats, codes: Integers, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    classes, is_large = codes.max() + 1, len(rows) > 8000
    rounds = (100 if classes == 2 else int(np.clip(1000 // classes, 10, 50))) * (2 if is_large else 1)
    return HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=0.08 if classes == 2 else 0.16,
        max_leaf_nodes=31 if is_large else 16,
        max_features=0.3,
        min_samples_leaf=int(np.clip(len(rows) // 20, 1, 10)),
        max_bins=255 if is_large else 63,
        l2_regularization=0.5,
        early_stopping=False,
        random_state=seed,
    ).fit(rows, codes)


def _network(rows: Floats, codes: Integers, seed: int) -> Any:
    from sklearn.neural_network import MLPClassifier

    batch = min(128, len(rows))
    passes = int(np.clip(6000 * batch // len(rows), 5, 40))
    network = MLPClassifier(
        (128,), alpha=0.03, learning_rate_init=0.01, max_iter=passes, batch_size=batch, random_state=seed
    )
    return network.fit(rows, codes)


def _logistic(rows: Floats, codes: Integers, seed: int) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression().fit(rows, codes)


def _svm(rows: Floats, codes: Integers, seed: int) -> Classifier:
    return KernelMachine.fit("svm", rows, codes, projections.plain(rows), solver=support_vectors(5), power=2)


def _laplacian(rows: Floats, codes: Integers, seed: int) -> KernelMachine:
    return KernelMachine.fit("laplacian", rows, codes, projections.plain(rows), solver=ridge(0.02))


def _learned_metric(rows: Floats, codes: Integers, seed: int) -> Classifier:
    some = sample(codes, 3000)
    projection = _laplacian(rows[some], codes[some], seed).telling_projection()
    return KernelMachine.fit("learned-metric", rows, codes, projection, solver=ridge(0.02))


def _whitened(rows: Floats, codes: Integers, seed: int) -> Classifier:
    projection = projections.within_class(rows, codes, 0.05)
    return KernelMachine.fit("whitened-kernel", rows, codes, projection, solver=ridge(0.03), power=2)


def _gaussian(rows: Floats, codes: Integers, seed: int) -> Classifier:
    projection = projections.by_range(rows)
    return KernelMachine.fit("gaussian", rows, codes, projection, solver=ridge(0.03), power=2, narrowness=2)


def _local_planes(rows: Floats, codes: Integers, seed: int) -> Classifier:
    return LocalPlanes.fit("local-planes", rows, codes, projections.plain(rows))


def _quadratic(rows: Floats, codes: Integers, seed: int) -> Classifier:
    return Discriminant.fit("quadratic", rows, codes)


LEARNERS = {
    learner.name: learner
    for learner in (
        Learner("boosted-trees", "gradient-boosted trees", _boosted_trees),
        Learner("extra-trees", "a forest of extremely randomised trees", _extra_trees),
        Learner("network", "a small neural network", _network),
        Learner("svm", "support vector machines with a Gaussian kernel", _svm),
        Learner("laplacian", "kernel ridge regression with a Laplacian kernel", _laplacian),
        Learner("learned-metric", "the same, along the directions that tell classes apart", _learned_metric),
        Learner("gaussian", "kernel ridge regression with a Gaussian kernel", _gaussian),
        Learner("whitened-kernel", "the same, with columns decorrelated in each class", _whitened),
        Learner("local-planes", "the class whose nearest rows blend best into this one", _local_planes),
        Learner("quadratic", "a regularised quadratic discriminant with heavy tails", _quadratic),
        Learner("logistic", "logistic regression", _logistic),
    )
}
ENGINES = {name: learner.description for name, learner in LEARNERS.items()}
