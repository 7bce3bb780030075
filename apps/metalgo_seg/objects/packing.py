"""Choosing candidates that do not overlap."""

import numpy as np

from metalgo.arrays import Floats, Integers, Mask
from metalgo.compiled import compiled
from metalgo_seg.objects.candidates import Pool, Sets, overlaps
from metalgo_seg.scene import LabelMap

_MOST_TAKEN = 0.3  # neighbours from different maps disagree along their border; rivals share far more
_ALIKE = 0.6  # the IoU over which two candidates are outlines of one object
_SHARPNESS = 15  # a score that is lower by 0.05 about halves an outline's say


def pack(pool: Pool, scores: Floats) -> LabelMap:
    """Place the candidates scored over a half, best first, each on the primitives that are still free.

    Equal scores go to the candidate that overlaps the maps' objects best, and then to the earlier map's. Each
    object then takes the mean outline of the accepted candidates like it, in which the best weigh most.
    """
    order = np.lexsort((-pool.confidence.sum(axis=1).round(9), -scores, pool.last_resort))
    accepted = order[scores[order] > 0.5]
    sets = pool.sets[accepted]
    _, placed = _claim(sets.indptr, sets.indices, pool.sizes)
    if placed.any():
        sets = _mean_outlines(sets[np.flatnonzero(placed)], sets, scores[accepted], pool.sizes)
    owner, _ = _claim(sets.indptr, sets.indices, pool.sizes)
    labels: LabelMap = owner.astype(np.min_scalar_type(owner.max()))[pool.primitives]
    return labels if pool.unanimous is None else pool.unanimous * (labels > 0)


def _mean_outlines(placed: Sets, accepted: Sets, scores: Floats, sizes: Floats) -> Sets:
    says = overlaps(placed, accepted, sizes)
    says.data = (says.data > _ALIKE) * np.exp(_SHARPNESS * scores[says.col])
    says.data /= np.bincount(says.row, says.data)[says.row]
    return (says.tocsr() @ accepted + 1e-9 * placed) > 0.5 + 1e-10  # a tie keeps the outline that was placed


@compiled
def _claim(starts: Integers, parts: Integers, sizes: Floats) -> tuple[Integers, Mask]:
    """Place the rows of a sparse array in order. Return each primitive's object, and which rows fit."""
    owner, placed, count = np.zeros(len(sizes), np.int32), np.zeros(len(starts) - 1, np.bool_), 0
    for row in range(len(placed)):
        wanted = parts[starts[row] : starts[row + 1]]
        free = wanted[owner[wanted] == 0]
        if len(free) and sizes[free].sum() >= (1 - _MOST_TAKEN) * sizes[wanted].sum():
            count += 1
            owner[free], placed[row] = count, True
    return owner, placed
