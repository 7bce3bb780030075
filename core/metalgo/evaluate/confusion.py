"""Which labels are taken for which."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from metalgo.arrays import Floats, Integers, objects
from metalgo.tasks.labels import encode


class Confusion(NamedTuple):
    """`counts` has a row for each true label and a column for each label said, then one for failures."""

    labels: list[Any]
    counts: Floats | Integers


def confusion(said: Iterable[Any], truths: Iterable[Any], weights: Floats | None = None) -> Confusion:
    """Count each pair of a truth and what was said, with the labels in class order.

    >>> confusion("abb", "aab").counts.tolist()
    [[1, 1, 0], [0, 1, 0]]
    """
    (column, row), labels = encode(np.stack([objects(said), objects(truths)]))
    width = len(labels) + 1
    counts = np.bincount(row * width + column % width, weights, len(labels) * width)
    return Confusion(list(labels), counts.reshape(len(labels), width))
