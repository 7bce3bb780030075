"""The candidate objects of one image, each a set of primitives, and how the maps vote on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage, sparse

from metalgo.arrays import Floats, Integers, Mask
from metalgo_seg.scene import LabelMap
from metalgo_seg.tessellation import tessellate

Sets = Any
"""A sparse array of ones, with a row for each object and a column for each primitive."""
Box = tuple[slice, ...]


@dataclass(frozen=True, eq=False)
class Pool:
    """Candidates over `primitives`, a map numbered from 0, whose pieces have `sizes`.

    `votes` and `confidence` have a column for each map. A map with a matching object (IoU over a half)
    votes 1, one that sees foreground there but divides it otherwise votes a half, and one that sees
    background votes 0; its confidence is the best IoU. A binary mask says only how much is foreground.
    """

    primitives: LabelMap
    sizes: Floats
    sets: Sets
    votes: Floats
    confidence: Floats
    last_resort: Mask  # drawn from binary masks, which cannot tell touching objects apart
    unanimous: LabelMap | None  # the map, if all are the same

    def __len__(self) -> int:
        return len(self.votes)

    @cached_property
    def areas(self) -> Floats:
        return np.asarray(self.sets @ self.sizes)

    def overlap_with(self, labels: LabelMap) -> Floats:
        """Return each candidate's best IoU with an object of another map, which may cut primitives."""
        inside = labels != 0
        _, owner, areas = np.unique(labels[inside], return_inverse=True, return_counts=True)
        entries = np.ones(len(owner)), (self.primitives[inside], owner)
        shared = (self.sets @ sparse.csr_array(entries, shape=(len(self.sizes), len(areas)))).tocoo()
        shared.data /= self.areas[shared.row] + areas[shared.col] - shared.data
        return _best(shared)

    def masks(self) -> Iterator[tuple[Box, Mask]]:
        boxes = ndimage.find_objects(self.primitives + 1)
        starts = np.array([[side.start for side in box] for box in boxes])
        stops = np.array([[side.stop for side in box] for box in boxes])
        chosen = np.zeros(len(self.sizes), bool)
        for row in range(len(self)):
            parts = self.sets.indices[self.sets.indptr[row] : self.sets.indptr[row + 1]]
            box = tuple(map(slice, starts[parts].min(axis=0).tolist(), stops[parts].max(axis=0).tolist()))
            chosen[parts] = True
            yield box, chosen[self.primitives[box]]
            chosen[parts] = False


@dataclass(frozen=True, eq=False)
class Candidates:
    """The pools of a batch of images, whose rows follow one another in the slots."""

    pools: Sequence[Pool]

    def masks(self) -> Iterator[tuple[Box, Mask]]:
        """Yield each candidate's bounding box in its image, as slices, and its mask within that box."""
        for pool in self.pools:
            yield from pool.masks()


def gather(maps: Sequence[LabelMap]) -> Pool:
    """Pool the objects of `maps` with the consensus shapes of those that match. Each shape is there once."""
    pieces = tessellate(maps)
    primitives, sizes = pieces.labels - 1, pieces.sizes.astype(float)
    values = [ids[codes] for ids, codes in zip(pieces.ids, pieces.values.T, strict=True)]
    binary = np.array([_is_binary(*pair) for pair in zip(maps, values, strict=True)])
    foreground = np.array([ids != 0 for ids in values])
    by_map = [_objects(values[column]) for column in np.flatnonzero(~binary)]
    clumps = _clumps(primitives, foreground[binary])

    drawn = sparse.vstack([*by_map, clumps[:0]], format="csr")
    sets = sparse.vstack([drawn, _consensus(drawn, sizes), clumps], format="csr")
    rows = _distinct(sets)
    last_resort, sets = rows >= sets.shape[0] - clumps.shape[0], sets[rows]

    cover = sets @ (foreground * sizes).T / (sets @ sizes)[:, None]
    confidence = cover.copy()
    for column, objects in zip(np.flatnonzero(~binary), by_map, strict=True):
        confidence[:, column] = _best(overlaps(sets, objects, sizes))
    votes = np.where(confidence > 0.5, 1, 0.5 * (cover > 0.5))
    same = all(np.array_equal(ids, values[0]) for ids in values[1:])
    return Pool(primitives, sizes, sets, votes, confidence, last_resort, maps[0] if same else None)


def overlaps(first: Sets, second: Sets, sizes: Floats) -> Any:
    """Return the IoU of every pair of objects that meet, as a sparse array of coordinates."""
    shared = (first @ (second * sizes).T).tocoo()
    shared.data /= (first @ sizes)[shared.row] + (second @ sizes)[shared.col] - shared.data
    return shared


def _best(pairs: Any) -> Floats:
    best = np.zeros(pairs.shape[0])
    np.maximum.at(best, pairs.row, pairs.data)
    return best


def _is_binary(labels: LabelMap, ids: Integers) -> bool:
    """A single id marks a mask, unless it is an ordinary label on a single object."""
    used = ids[ids != 0]
    if not len(used) or (used != used[0]).any():
        return False
    return bool(labels.dtype.kind == "b" or used[0] in (255, 65535) or ndimage.label(labels)[1] > 1)


def _objects(ids: Integers) -> Sets:
    parts = np.flatnonzero(ids)
    distinct, owner = np.unique(ids[parts], return_inverse=True)
    entries = np.ones(len(parts), np.float32), (owner.astype(np.int32), parts.astype(np.int32))
    return sparse.csr_array(entries, shape=(len(distinct), len(ids)))


def _clumps(primitives: LabelMap, masks: Mask) -> Sets:
    """The connected pieces of what most of the binary masks cover."""
    ids = np.zeros(masks.shape[1], np.int32)
    if len(masks):
        ids[primitives] = ndimage.label((masks.mean(axis=0) > 0.5)[primitives])[0]
    return _objects(ids)


def _consensus(objects: Sets, sizes: Floats) -> Sets:
    """For each object, the primitives that lie in most of those that match it: a shape no map may have."""
    matches = (overlaps(objects, objects, sizes).tocsr() > 0.5).astype(np.float32)
    matches = matches[_distinct(matches)]
    support = matches @ objects
    voters = np.repeat(np.diff(matches.indptr), np.diff(support.indptr))
    support.data = (2 * support.data > voters).astype(np.float32)
    support.eliminate_zeros()
    return support[np.flatnonzero(np.diff(support.indptr))]


def _distinct(sets: Sets) -> Integers:
    """The first row of each kind, told apart by sums of random 64-bit keys."""
    keys = np.random.default_rng(0).integers(2**64, size=sets.shape[1], dtype=np.uint64)
    sums = np.add.reduceat(keys[sets.indices], sets.indptr[:-1])
    return np.sort(np.unique(sums, return_index=True)[1])
