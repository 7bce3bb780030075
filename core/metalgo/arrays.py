"""The kinds of array that the core passes around."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Objects = NDArray[np.object_]


def objects(values: Iterable[Any]) -> Objects:
    """Return a one-dimensional array with one cell for each value, even if the values are arrays."""
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return values.astype(object, copy=False)
    return np.fromiter(values, dtype=object)
