"""The parts of a portable model other than trees. Their names and fields are part of the profile format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.inference import session

_BLOCK = 2048  # rows run at a time: nearest neighbours holds a distance for each pair of rows


@dataclass(frozen=True, eq=False)
class Imputation:
    """Replaces NaN by `fills`, keeps the `kept` columns, and appends a 0/1 column for each `flagged` one."""

    fills: Floats
    kept: Integers
    flagged: Integers

    def __call__(self, table: Floats) -> Floats:
        missing = np.isnan(table)
        return np.hstack([np.where(missing, self.fills, table)[:, self.kept], missing[:, self.flagged]])


@dataclass(frozen=True, eq=False)
class OnnxTransformer:
    """A step of a pipeline, whose input has the NumPy type named by `precision`."""

    onnx: bytes
    precision: str

    def __call__(self, table: Floats) -> Floats:
        return np.asarray(_run(self.onnx, table.astype(self.precision))[0], float)


@dataclass(frozen=True, eq=False)
class OnnxClassifier:
    """A classifier of class numbers. Its second output counts only if it `has_probabilities`."""

    onnx: bytes
    precision: str
    has_probabilities: bool

    def __call__(self, table: Floats, classes: int) -> tuple[Integers, Floats]:
        labels, scores = _run(self.onnx, table.astype(self.precision))
        votes = labels.ravel()
        return votes, scores.astype(float) if self.has_probabilities else np.eye(classes)[votes]


def _run(onnx: bytes, table: Floats) -> list[Any]:
    blocks = [session(onnx).run(None, {"X": table[at : at + _BLOCK]}) for at in range(0, len(table), _BLOCK)]
    return [np.concatenate(output) for output in zip(*blocks, strict=True)]
