"""What these classifiers share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from metalgo.arrays import Floats, Integers

if TYPE_CHECKING:
    from metalgo.run import Batch, Run

_BLOCK = 256  # rows at a time, whose distances to the stored rows stay near the processor


@dataclass(frozen=True, eq=False)
class Classifier(ABC):
    """An engine from rows of finite numbers to class probabilities.

    `fit` takes such rows and their class codes, which run from 0 without a gap. Names and fields of the
    subclasses are part of the profile format.
    """

    name: str

    @abstractmethod
    def logits(self, rows: Floats) -> Floats:
        """Return (rows, classes): log probabilities, up to a constant for each row."""

    def predict_proba(self, rows: Floats) -> Floats:
        logits = np.concatenate([self.logits(block) for block in blocks(np.asarray(rows, float))])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities

    def __call__(self, items: Batch, run: Run) -> Floats:
        return self.predict_proba(items.values())


def blocks(rows: Floats) -> list[Floats]:
    return np.array_split(rows, len(rows) // _BLOCK + 1)


def sample(codes: Integers, most: int) -> Integers:
    """Return up to `most` row numbers, in order of class. Each class keeps about its share, and one row."""
    order = np.lexsort([np.random.default_rng(0).random(len(codes)), codes])
    if len(codes) <= most:
        return order
    firsts = np.unique(codes[order], return_index=True)[1]
    spaced = np.linspace(0, len(codes) - 1, max(most - len(firsts), 0)).astype(int)
    return order[np.union1d(firsts, spaced)]


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """Return (rows, others). They are worked out in double precision, as near rows cancel."""
    rows, others = np.asarray(rows, float), np.asarray(others, float)
    distances = (-2 * rows) @ others.T
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    squares: Floats = np.abs(distances, dtype=np.float32)
    return squares
