"""Changing the size of a label map."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from metalgo.combine.codes import encode
from metalgo.compiled import compiled
from metalgo.errors import InputError
from metalgo_seg.scene import LabelMap
from metalgo_seg.tessellation import whole_numbers


def resize_labels(labels: LabelMap, shape: Sequence[int]) -> LabelMap:
    """Return a 2-D label map at `shape`, with the same type and no new id; itself if it has that shape.

    The old pixels vote for each new one. When shrinking they weigh as much as they overlap it. When
    enlarging they weigh as in cubic interpolation, which rounds the outlines yet keeps the label at the
    centre of every old pixel. A tie goes to the first in scan order, whatever the ids.

    Examples
    --------
    >>> resize_labels(np.array([[7, 0], [0, 0]]), (6, 6))[:4, :4]
    array([[7, 7, 7, 0],
           [7, 7, 7, 0],
           [7, 7, 0, 0],
           [0, 0, 0, 0]])
    """
    if labels.shape == tuple(shape):
        return labels
    if labels.ndim != 2 or len(shape) != 2 or min(*labels.shape, *shape) < 1:
        raise InputError(f"Only 2-D maps with pixels can be resized, not {labels.shape} to {tuple(shape)}.")
    ids, codes = encode(whole_numbers(labels.ravel()))
    rows, columns = (_voters(old, new) for old, new in zip(labels.shape, shape, strict=True))
    return ids.astype(labels.dtype)[_vote(codes.reshape(labels.shape), len(ids), *rows, *columns)]


def _voters(old: int, new: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the old pixels that vote for each new one along an axis, and their weights: (new, voters)."""
    edges = np.arange(new + 1)[:, None] * old / new
    low, high = edges[:-1], edges[1:]
    if new <= old:
        pixels = np.floor(low) + np.arange((np.ceil(high) - np.floor(low)).max())
        weights = np.maximum(np.minimum(high, pixels + 1) - np.maximum(low, pixels), 0)
    else:
        centres = (low + high - 1) / 2
        pixels = np.floor(centres) + np.arange(-1, 3)
        gap = np.abs(pixels - centres)
        weights = np.where(gap < 1, (1.5 * gap - 2.5) * gap**2 + 1, (1 - gap) * (2 - gap) ** 2 / 2)
    return pixels.clip(0, old - 1).astype(np.int64), weights


@compiled
def _vote(
    codes: NDArray[np.int32],
    count: int,
    rows: NDArray[np.int64],
    row_weights: NDArray[np.float64],
    columns: NDArray[np.int64],
    column_weights: NDArray[np.float64],
) -> NDArray[np.int32]:
    result = np.empty((len(rows), len(columns)), np.int32)
    tally = np.zeros(count)
    plain_from = np.empty(codes.shape[1], np.int64)
    for y in range(len(rows)):
        # Away from outlines the voters are unanimous. Find how far back each column's run of one label goes.
        top, bottom = rows[y, 0], rows[y, -1]
        if y == 0 or top != rows[y - 1, 0] or bottom != rows[y - 1, -1]:
            since = 0
            for column in range(codes.shape[1]):
                if codes[top, column] != codes[top, since]:
                    since = column
                plain_from[column] = since
                for row in range(top + 1, bottom + 1):
                    if codes[row, column] != codes[top, column]:
                        since = min(column + 1, codes.shape[1] - 1)
                        plain_from[column] = column + 1
        for x in range(len(columns)):
            winner = codes[top, columns[x, 0]]
            if plain_from[columns[x, -1]] > columns[x, 0]:
                for i in range(rows.shape[1]):
                    for j in range(columns.shape[1]):
                        tally[codes[rows[y, i], columns[x, j]]] += row_weights[y, i] * column_weights[x, j]
                most = 0.0
                for i in range(rows.shape[1]):
                    for j in range(columns.shape[1]):
                        code = codes[rows[y, i], columns[x, j]]
                        if tally[code] > most + 1e-9:
                            winner, most = code, tally[code]
                        tally[code] = 0
            result[y, x] = winner
    return result
