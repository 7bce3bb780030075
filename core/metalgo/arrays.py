"""The kinds of array that the core passes around."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Objects = NDArray[np.object_]
T = TypeVar("T")


def objects(values: Iterable[Any]) -> Objects:
    """Return a one-dimensional array with one cell for each value, even if the values are arrays."""
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return values.astype(object, copy=False)
    return np.fromiter(values, dtype=object)


def by_owner(values: Iterable[T], owner: Callable[[T], Any] | None = None) -> Iterator[tuple[slice, list[T]]]:
    """Yield each stretch of neighbours with an equal `owner`, such as a page's lines, and where it lies.

    >>> list(by_owner(["ant", "ape", "bee"], lambda word: word[0]))
    [(slice(0, 2, None), ['ant', 'ape']), (slice(2, 3, None), ['bee'])]
    """
    first = 0
    for _, members in groupby(values, owner):
        stretch = list(members)
        yield slice(first, first := first + len(stretch)), stretch
