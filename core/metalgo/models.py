"""The small models that patterns learn. They are fitted by scikit-learn, and stored and run without it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from metalgo.arrays import Floats, Mask
from metalgo.combine.weights import smoothed_accuracy
from metalgo.inference import session


@dataclass(frozen=True, eq=False)
class Logistic:
    """Logistic regression: rows of features to probabilities."""

    weights: Floats
    bias: float

    def __call__(self, table: Floats) -> Floats:
        probability: Floats = 0.5 + 0.5 * np.tanh((table @ self.weights + self.bias) / 2)
        return probability

    @classmethod
    def fit(cls, table: Floats, targets: Floats) -> Logistic:
        """Fit to `targets` from 0 to 1, with a mild penalty on the weights of standardised features."""
        from sklearn.linear_model import LogisticRegression

        if not _has_both_classes(targets):
            return cls(np.zeros(table.shape[1]), float(logit(np.array(_base_rate(targets)))))
        centre, spread = table.mean(axis=0), table.std(axis=0) + 1e-9
        rows, labels, weights = _as_classes((table - centre) / spread, targets)
        model = LogisticRegression(max_iter=1000).fit(rows, labels, sample_weight=weights)
        slopes = model.coef_[0] / spread
        return cls(slopes, float(model.intercept_[0] - centre @ slopes))


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """Gradient-boosted trees, as ONNX: rows of features, which may hold NaN, to probabilities.

    Where there was only one class to learn from there are no trees, and every row gets the `base_rate`.
    """

    onnx: bytes | None
    base_rate: float

    def __call__(self, table: Floats) -> Floats:
        if self.onnx is None or not len(table):
            return np.full(len(table), self.base_rate)
        (probabilities,) = session(self.onnx).run(
            ["probabilities"], {"X": table.astype(np.float32, copy=False)}
        )
        positive: Floats = probabilities[:, 1].astype(float)
        return positive

    @classmethod
    def fit(
        cls, table: Floats, targets: Floats, *, trees: int, leaves: int, weights: Floats | None = None
    ) -> BoostedTrees:
        from skl2onnx import to_onnx
        from sklearn.ensemble import HistGradientBoostingClassifier
        from threadpoolctl import threadpool_limits

        if not _has_both_classes(targets):
            return cls(None, _base_rate(targets))
        rows, labels, weights = _as_classes(table.astype(np.float32), targets, weights)
        rows[:, np.isnan(rows).all(axis=0)] = 0  # scikit-learn cannot bin a column with no values
        model = HistGradientBoostingClassifier(
            max_iter=trees,
            learning_rate=min(0.3, 10 / trees),
            max_leaf_nodes=leaves,
            min_samples_leaf=int(np.clip(len(rows) // 100, 2, 40)),
            l2_regularization=5,
            max_features=0.4,
            early_stopping=False,
            random_state=0,
        )
        # Threads meet at every node of every tree, which on a busy machine is many times slower than one.
        with threadpool_limits(1, "openmp"):
            model.fit(rows, labels, sample_weight=weights)
        graph = to_onnx(model, rows[:1], name="trees", options={"zipmap": False})
        return cls(graph.SerializeToString(), _base_rate(targets))


def logit(probability: Floats) -> Floats:
    """Return the log-odds, kept finite at 0 and 1."""
    kept = np.clip(probability, 1e-4, 1 - 1e-4)
    odds: Floats = np.log(kept / (1 - kept))
    return odds


def _has_both_classes(targets: Floats) -> bool:
    return bool((targets > 0).any() and (targets < 1).any())


def _base_rate(targets: Floats) -> float:
    return smoothed_accuracy(float((1 - targets).sum()), len(targets))


def _as_classes(
    table: Floats, targets: Floats, weights: Floats | None = None
) -> tuple[Floats, Mask, Floats | None]:
    """A classifier takes a target of 0.7 as a yes of weight 0.7 and a no of weight 0.3."""
    yes, no = targets > 0, targets < 1
    if not (yes & no).any():
        return table, yes, weights
    labels, whole = np.repeat([True, False], [yes.sum(), no.sum()]), 1 if weights is None else weights
    shares = np.concatenate([(targets * whole)[yes], ((1 - targets) * whole)[no]])
    return np.concatenate([table[yes], table[no]]), labels, shares
