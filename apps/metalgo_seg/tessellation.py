"""Overlaying label maps: the primitives that no map splits.

After Simske, *Meta-Algorithmics* (2013), Tessellation and Recombination.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.arrays import Integers, Mask
from metalgo.combine.codes import encode
from metalgo.compiled import compiled
from metalgo.errors import InputError

_BLOCK = 1 << 16  # pixels compared at a time: few enough to stay in the processor's cache
_MOST_PIXELS = 2**31 - 2

Grouping = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, eq=False)
class Tessellation:
    """The primitives of some maps. Row `i` of each table describes the piece labelled `i + 1`.

    Attributes
    ----------
    labels
        Each pixel's piece, numbered from 1 in scan order.
    sizes
        (count,) pixels in each piece.
    values
        (count, maps) each piece's label in each map, as codes from 0 in the order of the ids.
    ids
        For each map, the original id of each code.
    foreground
        (count,) whether any map gives the piece an id other than 0.
    """

    labels: NDArray[np.int32]
    sizes: NDArray[np.int64]
    values: NDArray[np.int32]
    ids: tuple[Integers, ...]
    foreground: Mask

    @property
    def count(self) -> int:
        """The number of pieces."""
        return len(self.sizes)

    def recombinations(self) -> Iterator[Grouping]:
        """Yield every way to group the pieces, adjacent or not. Ten pieces already have 115,975.

        >>> list(tessellate([[[1, 2]]]).recombinations())
        [((1, 2),), ((1,), (2,))]
        """
        return _groupings(self.count)


def tessellate(maps: Iterable[ArrayLike]) -> Tessellation:
    """Return the face-connected pieces that no map splits.

    Parameters
    ----------
    maps
        2-D or 3-D label maps of one shape, in any mixture of integers, booleans and whole-number floats.
        Here 0 is an id like any other.

    Raises
    ------
    InputError
        If there is no map, the shapes differ or a map holds anything but whole numbers.

    Examples
    --------
    {A+B},{C} over {A},{B+C} gives {B}, which neither map has:

    >>> pieces = tessellate([[[7, 7, 9]], [[0, 4, 4]]])
    >>> pieces.labels.tolist(), pieces.values.tolist()
    ([[1, 2, 3]], [[0, 0], [0, 1], [1, 1]])
    """
    arrays = matching_maps(maps)
    shape = arrays[0].shape
    if prod(shape) > _MOST_PIXELS:
        raise InputError(f"A label map may have {_MOST_PIXELS:,} pixels, not {prod(shape):,}; crop it.")
    flats = [array.ravel() for array in arrays]
    labels, firsts, sizes = _label(_cuts(flats, shape), shape[-1], shape[-1] * shape[-2])
    # One pixel speaks for its piece, so nothing below grows with the image.
    originals = [whole_numbers(flat[firsts]) for flat in flats]
    ids, codes = zip(*map(encode, originals), strict=True)
    foreground = np.logical_or.reduce([original != 0 for original in originals])
    return Tessellation(labels.reshape(shape), sizes, np.stack(codes, axis=1), ids, foreground)


def matching_maps(maps: Iterable[ArrayLike]) -> list[NDArray[Any]]:
    """Return the maps as arrays, having checked that they are numeric, 2-D or 3-D and of one shape."""
    arrays = [np.asarray(labels) for labels in maps]
    if not arrays:
        raise InputError("There are no label maps; give at least one.")
    for array in arrays:
        if array.dtype.kind not in "biuf":
            raise InputError(f"A label map must hold whole numbers, not {array.dtype}.")
        if array.shape != arrays[0].shape:
            raise InputError(
                f"Label maps must have one shape, but these have {arrays[0].shape} and {array.shape}; "
                "save them at the size of the same image."
            )
    if arrays[0].ndim not in (2, 3) or not arrays[0].size:
        raise InputError(f"A label map must be 2-D or 3-D and not empty, but its shape is {arrays[0].shape}.")
    return arrays


def whole_numbers(ids: NDArray[Any]) -> Integers:
    """Return boolean, integer or floating ids as integers, refusing any that this would change."""
    if ids.dtype.kind == "b":
        return ids.astype(np.uint8)
    if ids.dtype.kind != "f":
        return ids
    whole = (ids == np.rint(ids)) & (np.abs(ids) < np.float64(2**63))
    if not whole.all():
        raise InputError(
            f"A label map must hold whole numbers that fit 64 bits, not {ids[~whole][0]:g}; "
            "threshold a probability map first."
        )
    return ids.astype(np.int64)


def _cuts(flats: Sequence[NDArray[Any]], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """Mark where a piece cannot continue: bit 0 from the previous column, 1 the row, 2 the plane.

    NumPy compares each map in its own type, which is exact and leaves the compiled loop one signature.
    """
    strides = [prod(shape[axis + 1 :]) for axis in reversed(range(len(shape)))]
    cuts = np.full(prod(shape), 0b100 if len(shape) == 2 else 0, np.uint8)
    for block in range(0, len(cuts), _BLOCK):
        stop = min(block + _BLOCK, len(cuts))
        for bit, stride in enumerate(strides):
            start = max(block, stride)
            if start < stop:
                differ = np.zeros(stop - start, bool)
                for flat in flats:
                    differ |= flat[start:stop] != flat[start - stride : stop - stride]
                cuts[start:stop] |= differ.view(np.uint8) * np.uint8(1 << bit)
    for bit in range(len(shape)):  # nothing continues across the image's edge
        cuts.reshape(shape).swapaxes(0, -1 - bit)[0] |= 1 << bit
    return cuts


@compiled
def _label(
    cuts: NDArray[np.uint8], row: int, plane: int
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64]]:
    """Return each pixel's piece, and each piece's first pixel and size, by union-find in two passes."""
    labels = np.empty(len(cuts), np.int32)
    # By provisional label, with room for the worst case: pages that are never touched cost nothing.
    parent, first, size = np.empty_like(labels), np.empty_like(labels), np.empty_like(labels)
    made = label = counted = 0
    previous = 0b111
    size[0] = 0
    for pixel in range(len(cuts)):
        cut = int(cuts[pixel])
        # Most pixels continue a run, and touch nothing that the pixel before them did not.
        if cut & 1 or previous & ~cut & 0b110:
            size[label] += pixel - counted
            counted = pixel
            if cut == 0b111:
                label = made
                parent[label], first[label], size[label] = label, pixel, 0
                made += 1
            elif cut & 1:
                label = labels[pixel - (plane if cut & 0b010 else row)]
            if not cut & 0b010 and labels[pixel - row] != label:
                label = _join(parent, label, labels[pixel - row])
            if not cut & 0b100 and labels[pixel - plane] != label:
                label = _join(parent, label, labels[pixel - plane])
        labels[pixel] = label
        previous = cut
    size[label] += len(cuts) - counted

    # A parent precedes its children, so one sweep turns `parent` into the final numbers.
    count = 0
    for label in range(made):
        if parent[label] == label:
            first[count], size[count] = first[label], size[label]
            count += 1
            parent[label] = count
        else:
            parent[label] = parent[parent[label]]
            size[parent[label] - 1] += size[label]
    for pixel in range(len(labels)):
        labels[pixel] = parent[np.uint32(labels[pixel])]  # unsigned, to skip the test for a negative index
    return labels, first[:count].copy(), size[:count].astype(np.int64)


@compiled
def _join(parent: NDArray[np.int32], one: int, other: int) -> int:
    """Unite two sets under the earlier of their roots, and return it."""
    while parent[one] != one:
        parent[one] = parent[parent[one]]
        one = parent[one]
    while parent[other] != other:
        parent[other] = parent[parent[other]]
        other = parent[other]
    parent[max(one, other)] = min(one, other)
    return min(one, other)


def _groupings(last: int) -> Iterator[Grouping]:
    if last == 0:
        yield ()
        return
    for groups in _groupings(last - 1):
        for index, group in enumerate(groups):
            yield (*groups[:index], (*group, last), *groups[index + 1 :])
        yield (*groups, (last,))
