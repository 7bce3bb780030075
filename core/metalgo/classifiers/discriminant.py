"""Quadratic discriminants that hold up with few rows and with stray values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.classifiers.base import Classifier
from metalgo.classifiers.projections import class_means, plain

_FREEDOM = 8  # of Student's distribution
_POOLED = 0.1
_MOST_DIRECTIONS = 96


@dataclass(frozen=True, eq=False)
class Discriminant(Classifier):
    """A Student's distribution for each class, whose scatter is drawn towards that of all (Friedman, 1989).

    Unlike scikit-learn's, it has heavy tails, and takes a class of one row and columns that are copies.

    >>> rows, codes = np.array([[-0.1], [0.1], [-5], [5]]), np.array([0, 0, 1, 1])
    >>> Discriminant.fit("d", rows, codes).predict_proba(np.array([[0.0], [6]])).argmax(axis=1).tolist()
    [0, 1]
    """

    projection: Floats
    means: Floats  # (classes, directions)
    whiteners: Floats  # (classes, directions, directions)
    offsets: Floats

    def logits(self, rows: Floats) -> Floats:
        whitened = (rows @ self.projection - self.means[:, None]) @ self.whiteners
        tails = (_FREEDOM + self.means.shape[1]) / 2 * np.log1p((whitened**2).sum(axis=2).T / _FREEDOM)
        logits: Floats = self.offsets - tails
        return logits

    @classmethod
    def fit(cls, name: str, rows: Floats, codes: Integers, *, floor: float = 0.003) -> Self:
        """`floor` is added to the variance in every direction, so columns should be standardised."""
        projection = plain(rows, _MOST_DIRECTIONS)
        points, counts = rows @ projection, np.bincount(codes)
        means = class_means(points, codes)
        residuals = [points[codes == code] - mean for code, mean in enumerate(means)]
        scatters = np.array([own.T @ own for own in residuals])
        mixed = (1 - _POOLED) * scatters / counts[:, None, None] + _POOLED * scatters.sum(axis=0) / len(rows)
        variances, directions = np.linalg.eigh(mixed)
        spreads = np.sqrt(np.abs(variances) + floor)
        offsets = np.log(counts) - np.log(spreads).sum(axis=1)
        return cls(name, projection, means, directions / spreads[:, None], offsets)
