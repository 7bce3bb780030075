"""Cutting a large image into overlapping tiles, and joining the objects that were found in them."""

from itertools import pairwise, product
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Floats, Integers, Mask
from metalgo_seg.scene import LabelMap

Window = tuple[slice, slice]
WHOLE: Window = slice(None), slice(None)

_LEAST_NEW = 0.4  # two views of one object leave a sliver of it free; a pair seen as one leaves about half


class Tile(NamedTuple):
    """A `window` of an image. The tiles' cores, each given within its window, cover every pixel once."""

    window: Window = WHOLE
    core: Window = WHOLE


def tiles(shape: tuple[int, ...], side: int, margin: int = 0) -> list[Tile]:
    """Return tiles in scan order, with cores of equal size, at most `side`, and a `margin` round each.

    >>> [(tile.window[1], tile.core[1]) for tile in tiles((5, 12), side=8, margin=2)]
    [(slice(0, 8, None), slice(0, 6, None)), (slice(4, 12, None), slice(2, 8, None))]
    """
    if max(shape[:2]) <= side + margin:
        return [Tile()]
    rows, columns = (_spans(extent, side, margin) for extent in shape[:2])
    return [Tile((down[0], across[0]), (down[1], across[1])) for down, across in product(rows, columns)]


def _spans(extent: int, side: int, margin: int) -> list[tuple[slice, slice]]:
    spans = []
    for start, stop in pairwise(np.linspace(0, extent, ceil(extent / side) + 1).round().astype(int).tolist()):
        first = max(start - margin, 0)
        spans.append((slice(first, min(stop + margin, extent)), slice(start - first, stop - first)))
    return spans


class Mosaic:
    """Joins the tiles' objects in `labels`, a map of zeros, so that none is lost, doubled or cut at a seam.

    A tile gives the objects that reach into its core, whole. So one on a seam is given by both tiles, and
    the second is dropped for lying on the first. One that is too long for the margin is cut short by the
    window, and is continued by the next tile's object that covers it.
    """

    def __init__(self, labels: NDArray[np.int32], first: int = 1) -> None:
        self._labels, self._first = labels, first
        self._cut_short = np.zeros(1, bool)  # by label
        self._values: list[Floats] = [np.zeros(1)]
        self._continuations: list[Integers] = [np.empty((2, 0), int)]

    def add(self, tile: Tile, found: LabelMap, values: Floats) -> None:
        """Place a tile's objects, which are numbered from 1. `values` is indexed by those numbers."""
        if tile == Tile():
            self._labels[:] = found
            self._values.append(values[1:])
            return
        canvas, count = self._labels[tile.window], len(values)
        new, old = self._continued(found, canvas)
        areas, free = (np.bincount(part, minlength=count) for part in (found.ravel(), found[canvas == 0]))
        kept = free >= _LEAST_NEW * areas
        kept[new] = True
        kept &= np.bincount(found[tile.core].ravel(), minlength=count) > 0
        kept[0] = False
        numbers = ((np.cumsum(kept) + len(self._cut_short) - 1) * kept).astype(np.int32)
        np.copyto(canvas, numbers[found], where=canvas == 0)
        self._continuations.append(np.array([numbers[new], old])[:, kept[new]])
        self._cut_short = np.append(self._cut_short, self._at_inner_edge(tile, found, count)[kept])
        self._values.append(values[kept])

    def finish(self) -> Floats:
        """Number the objects from `first` without gaps, and return their values in that order."""
        values, (new, old) = np.concatenate(self._values), np.concatenate(self._continuations, axis=1)
        whole = np.arange(len(values))
        if len(new):
            from scipy import sparse

            links = sparse.coo_array((np.ones(len(new)), (new, old)), shape=(len(values),) * 2)
            whole = sparse.csgraph.connected_components(links, directed=False)[1]
        if len(new) or self._first != 1:
            numbers = np.where(whole, whole + self._first - 1, 0)
            for row in self._labels:
                row[:] = numbers[row]
        return (np.bincount(whole, values) / np.bincount(whole))[1:]

    def _continued(self, found: LabelMap, canvas: LabelMap) -> tuple[Integers, Integers]:
        """Pair each label that was cut short with the object that covers most of it here, if one does."""
        open_ends = self._cut_short[canvas]
        old = canvas[open_ends]
        (covering, covered), shared = np.unique([found[open_ends], old], axis=1, return_counts=True)
        most = 2 * shared > np.bincount(old)[covered]
        return covering[most], covered[most]

    def _at_inner_edge(self, tile: Tile, found: LabelMap, count: int) -> Mask:
        touches = np.zeros(count, bool)
        for span, extent, lines in zip(tile.window, self._labels.shape, (found, found.T), strict=True):
            touches[lines[0]] |= span.start > 0
            touches[lines[-1]] |= span.stop < extent
        return touches
