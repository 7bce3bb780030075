"""From arbitrary integer ids to dense codes that can index an array."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Integers


def encode(values: Integers) -> tuple[Integers, NDArray[np.int32]]:
    """Return the distinct ids in order, and each value's position among them.

    This is `np.unique(values, return_inverse=True)`, without the sort where the ids are small.

    >>> ids, codes = encode(np.array([70, -3, 70]))
    >>> ids.tolist(), codes.tolist()
    ([-3, 70], [1, 0, 1])
    """
    if values.size and values.min() >= 0 and (top := int(values.max())) < 4 * values.size + 1024:
        present = np.zeros(top + 1, bool)
        present[values] = True
        code_of = np.cumsum(present, dtype=np.int32) - 1
        return np.flatnonzero(present).astype(values.dtype), code_of[values]
    ids, codes = np.unique(values, return_inverse=True)
    return ids, codes.astype(np.int32)


def distinct_rows(columns: Sequence[Integers]) -> tuple[Integers, NDArray[np.int32]]:
    """Return the distinct rows of a table of codes in order, and each row's position among them.

    This is `np.unique(table, axis=0, return_inverse=True)`, for a table that is given by columns.

    >>> rows, codes = distinct_rows([np.array([1, 0, 1]), np.array([2, 5, 2])])
    >>> rows.tolist(), codes.tolist()
    ([[0, 5], [1, 2]], [1, 0, 1])
    """
    codes = np.zeros(len(columns[0]), np.int32)
    for column in columns:  # encoding at each step keeps the key within 64 bits
        keys, codes = encode(codes * np.int64(int(column.max(initial=0)) + 1) + column)
    example = np.empty(len(keys), np.intp)
    example[codes] = np.arange(len(codes))
    return np.stack([column[example] for column in columns], axis=1), codes
