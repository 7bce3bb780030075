"""Choosing candidates that do not overlap."""

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.compiled import compiled
from metalgo_seg.objects.candidates import Pool
from metalgo_seg.scene import LabelMap

_MOST_TAKEN = 0.3  # neighbours from different maps disagree along their border; rivals share far more


def pack(pool: Pool, scores: Floats) -> LabelMap:
    """Place the candidates scored over a half, best first, each on the primitives that are still free.

    Equal scores go to the candidate that overlaps the maps' objects best, and then to the earlier map's.
    """
    order = np.lexsort((-pool.confidence.sum(axis=1).round(9), -scores, pool.last_resort))
    owner = _claim(order[scores[order] > 0.5], pool.sets.indptr, pool.sets.indices, pool.sizes)
    labels: LabelMap = owner.astype(np.min_scalar_type(owner.max()))[pool.primitives]
    return labels if pool.unanimous is None else pool.unanimous * (labels > 0)


@compiled
def _claim(order: Integers, starts: Integers, parts: Integers, sizes: Floats) -> Integers:
    owner, placed = np.zeros(len(sizes), np.int32), 0
    for row in order:
        wanted = parts[starts[row] : starts[row + 1]]
        free = wanted[owner[wanted] == 0]
        if sizes[free].sum() >= (1 - _MOST_TAKEN) * sizes[wanted].sum():
            placed += 1
            owner[free] = placed
    return owner
