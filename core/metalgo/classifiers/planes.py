"""Nearest local planes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.classifiers.base import Classifier, sample, squared_distances

_MOST_ROWS = 20_000
_NEIGHBOURS = 15
_PENALTY = 0.3
_SHARPNESS = 4.0


@dataclass(frozen=True, eq=False)
class LocalPlanes(Classifier):
    """Prefers the class whose 15 nearest rows can best be blended into the row in hand.

    This is the K-local hyperplane distance of Vincent and Bengio (2002). Our penalty on uneven blends grows
    with the distance to the nearest class, so that no scale needs tuning. At most 20,000 rows are kept.

    >>> rows, codes = np.array([[-4.0, 0], [4, 0], [-1, 3], [1, 3]]), np.array([0, 0, 1, 1])
    >>> planes = LocalPlanes.fit("planes", rows, codes, np.eye(2))
    >>> planes.predict_proba(np.array([[0.0, 0], [0, 2.5]])).argmax(axis=1).tolist()
    [0, 1]
    """

    projection: Floats
    centres: Floats  # in order of class
    counts: Integers

    def logits(self, rows: Floats) -> Floats:
        points = rows @ self.projection
        grams = [_gram(points, own) for own in np.split(self.centres, np.cumsum(self.counts)[:-1])]
        reach = np.min([np.einsum("nii->n", gram) / gram.shape[1] for gram in grams], axis=0) + 1e-6
        closeness = [_closeness(gram, _PENALTY * reach) for gram in grams]
        logits: Floats = _SHARPNESS * np.log(np.column_stack(closeness))
        return logits

    @classmethod
    def fit(cls, name: str, rows: Floats, codes: Integers, projection: Floats) -> Self:
        used = sample(codes, _MOST_ROWS)
        return cls(name, projection, (rows[used] @ projection).astype(np.float32), np.bincount(codes[used]))


def _gram(points: Floats, centres: Floats) -> Floats:
    """For each point, the products of the steps to its nearest centres: (points, nearest, nearest)."""
    count = min(_NEIGHBOURS, len(centres))
    nearest = np.argpartition(squared_distances(points, centres), count - 1, axis=1)[:, :count]
    steps = centres[nearest] - points[:, None]
    gram: Floats = steps @ steps.transpose(0, 2, 1)
    return gram


def _closeness(gram: Floats, penalty: Floats) -> Floats:
    """One over the least penalised squared distance to a blend whose weights sum to 1."""
    penalised = gram + penalty[:, None, None] * np.eye(gram.shape[1])
    closeness: Floats = np.linalg.solve(penalised, np.ones(gram.shape[1])).sum(axis=1)
    return closeness
