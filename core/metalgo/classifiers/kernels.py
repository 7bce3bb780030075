"""Kernel machines: ridge regression on the classes, and support vectors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.classifiers.base import Classifier, blocks, sample, squared_distances

Solver = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From the kernel matrix, which it may overwrite, and (rows, classes) of 0 and 1, to weights and a bias."""

_MOST_ROWS = 4600  # in one solution, whose time grows as their cube
_MOST_SOLUTIONS = 4
_SLOPE_ROWS = 600
_SHARPNESS = 6.0  # from an output between 0 and 1 to a logit that is about calibrated


@dataclass(frozen=True, eq=False)
class KernelMachine(Classifier):
    """Scores a class by a weighted sum of a row's likeness to the `centres`, after a `projection`.

    Likeness is exp(-decay * distance ** power): Laplacian for a `power` of 1, and Gaussian for 2. Many rows
    are dealt into parts whose machines are averaged (Zhang, Duchi and Wainwright, 2015), and those beyond
    18,400 are not used.

    >>> rows, codes = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]]), np.array([0, 0, 1, 1])
    >>> machine = KernelMachine.fit("kernel", rows, codes, np.eye(2), solver=ridge(0.01))
    >>> machine.predict_proba(np.array([[0.9, 0.9], [0.1, 0.9]])).argmax(axis=1).tolist()
    [0, 1]
    """

    projection: Floats
    centres: Floats
    weights: Floats
    bias: Floats
    decay: float
    power: int

    def logits(self, rows: Floats) -> Floats:
        distances = _distances(rows @ self.projection, self.centres, self.power)
        outputs: Floats = np.exp(-self.decay * distances) @ self.weights + self.bias
        return _SHARPNESS * outputs

    @classmethod
    def fit(
        cls,
        name: str,
        rows: Floats,
        codes: Integers,
        projection: Floats,
        *,
        solver: Solver,
        power: int = 1,
        narrowness: float = 1.0,
    ) -> Self:
        """Likeness falls to exp(-`narrowness`) at the mean distance between rows."""
        used = sample(codes, _MOST_ROWS * _MOST_SOLUTIONS)
        centres, targets = (rows[used] @ projection).astype(np.float32), np.eye(codes.max() + 1)[codes[used]]
        some = centres[sample(codes[used], _SLOPE_ROWS)]
        decay = narrowness / max(float(_distances(some, some, power).mean()), 1e-6)
        count = -(-len(used) // _MOST_ROWS)
        weights, bias = np.empty_like(targets), np.zeros(targets.shape[1])
        for part in (slice(start, None, count) for start in range(count)):
            weights[part], own_bias = solver(_likeness(centres[part], decay, power), targets[part])
            bias += own_bias
        kept = weights.any(axis=1)
        return cls(name, projection, centres[kept], weights[kept] / count, bias / count, decay, power)

    def telling_projection(self) -> Floats:
        """Return a projection that stretches the directions in which this Laplacian machine's scores change.

        This is one step of the recursive feature machine (Radhakrishnan and others, 2024).
        """
        points = self.centres[:: len(self.centres) // _SLOPE_ROWS + 1]
        distances = _distances(points, self.centres, 1)
        apart = distances > 1e-3 / self.decay  # the kernel has no slope at its peak
        pull = np.exp(-self.decay * distances) / np.where(apart, distances, np.inf)
        spread = np.zeros((points.shape[1], points.shape[1]))
        for weights in self.weights.T.astype(np.float32):
            slopes = pull @ (weights[:, None] * self.centres) - (pull @ weights)[:, None] * points
            spread += slopes.T @ slopes
        strengths, directions = np.linalg.eigh(spread)
        stretch = np.sqrt(np.abs(strengths) / max(strengths.max(), 1e-30) + 1e-4)
        projection: Floats = self.projection @ directions * stretch
        return projection


def ridge(penalty: float) -> Solver:
    """Least squares, with `penalty` added to the kernel's diagonal."""

    def solve(kernel: Floats, targets: Floats) -> tuple[Floats, Floats]:
        from scipy.linalg import cho_factor, cho_solve

        kernel[np.diag_indices_from(kernel)] += penalty
        factor, bias = cho_factor(kernel.T, overwrite_a=True, check_finite=False), targets.mean(axis=0)
        return cho_solve(factor, (targets - bias).astype(kernel.dtype), check_finite=False), bias

    return solve


def support_vectors(cost: float) -> Solver:
    """A support vector machine for each class against the rest. `cost` is its C."""

    def solve(kernel: Floats, targets: Floats) -> tuple[Floats, Floats]:
        from sklearn.svm import SVC

        kernel, weights, bias = kernel.astype(float), np.zeros_like(targets), targets.mean(axis=0)
        for code in np.flatnonzero(targets.std(axis=0) > 0):
            if code == 1 and len(bias) == 2:
                weights[:, 1], bias[1] = -weights[:, 0], 1 - bias[0]
                break
            machine = SVC(C=cost, kernel="precomputed").fit(kernel, targets[:, code])
            weights[machine.support_, code] = machine.dual_coef_[0] / 4
            bias[code] = 0.5 + machine.intercept_[0] / 4
        return weights, bias

    return solve


def _distances(rows: Floats, centres: Floats, power: int) -> Floats:
    squares = squared_distances(rows, centres)
    return squares if power == 2 else np.sqrt(squares, out=squares)


def _likeness(centres: Floats, decay: float, power: int) -> Floats:
    kernel, start = np.empty((len(centres), len(centres)), np.float32), 0
    for block in blocks(centres):
        # Numbers too small for single precision would slow the solver a hundredfold.
        exponents = np.maximum(-decay * _distances(block, centres, power), -18)
        np.exp(exponents, out=kernel[start : start + len(block)])
        start += len(block)
    return kernel
