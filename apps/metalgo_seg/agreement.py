"""How far some maps agree with a result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats
from metalgo_seg.scene import LabelMap
from metalgo_seg.tessellation import Tessellation, tessellate


class Agreement(NamedTuple):
    """Overlaps (intersection over union) with the maps' segments, averaged over the maps.

    `by_label` is for each id of the result, with the segment that overlaps it most. `by_piece` is for each of
    the `pieces`, between the two segments that hold it.
    """

    ids: LabelMap
    by_label: Floats
    pieces: Tessellation
    by_piece: Floats

    def disagreement(self) -> Floats:
        pixels: Floats = np.r_[0, 1 - self.by_piece].astype(np.float32)[self.pieces.labels]
        return pixels


def agreement(labels: LabelMap, maps: Sequence[LabelMap], *, background: bool) -> Agreement:
    """With `background`, 0 is no segment: it agrees fully with 0, and not at all with anything else."""
    pieces = tessellate([labels, *maps])
    own = pieces.values[:, 0].astype(np.int64)
    by_label, by_piece = np.zeros(len(pieces.ids[0])), np.zeros(pieces.count)
    for ids, other in zip(pieces.ids[1:], pieces.values.T[1:], strict=True):
        pair = np.unique(own * len(ids) + other, return_inverse=True)[1]
        shared, mine, theirs = (np.bincount(codes, pieces.sizes)[codes] for codes in (pair, own, other))
        overlap = shared / (mine + theirs - shared)
        if background:
            empty = pieces.ids[0][own] == 0, ids[other] == 0
            overlap = np.where(empty[0] | empty[1], empty[0] & empty[1], overlap)
        np.maximum.at(best := np.zeros(len(by_label)), own, overlap)
        by_label, by_piece = by_label + best, by_piece + overlap
    return Agreement(pieces.ids[0], by_label / len(maps), pieces, by_piece / len(maps))
