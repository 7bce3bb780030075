"""Regions and their borders as a graph whose statistics add up, so that merging never goes back to pixels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from metalgo.arrays import Floats, Integers, Mask
from metalgo_seg.scene import LabelMap

# Sure merges come first, so that doubtful borders are judged between larger regions.
LEVELS = (0.95, 0.9, 0.83, 0.75, 0.68, 0.62, 0.57, 0.53, 0.5)


@dataclass(frozen=True, eq=False)
class Graph:
    """`owner` maps each of the `pieces` (numbered from 1) to its region.

    `regions` has a row of sums for each region, the first being its area. `borders` has one for each of the
    `pairs` of regions that touch, the first being the border's length.
    """

    pieces: LabelMap
    owner: Integers
    regions: Floats
    pairs: Integers
    borders: Floats

    @classmethod
    def of(
        cls,
        pieces: LabelMap,
        sums: Floats | None = None,
        along: Callable[[Integers, Integers], Floats] | None = None,
    ) -> "Graph":
        """`sums` adds columns for each piece, and `along` for each face, from its pixels' flat indices."""
        area = np.bincount(pieces.ravel())[1:]
        near, far = _faces(pieces)
        ends = np.column_stack([pieces.ravel()[near], pieces.ravel()[far]]).astype(np.int64) - 1
        values = np.column_stack([np.ones(len(near), np.float32), *([along(near, far)] if along else [])])
        pairs, borders, _ = _pooled(ends, values, len(area))
        regions = np.column_stack([area, *([] if sums is None else [sums])]).astype(float)
        return cls(pieces, np.arange(len(area)), regions, pairs, borders)

    @property
    def area(self) -> Floats:
        return self.regions[:, 0]

    def labels(self) -> LabelMap:
        table = np.r_[0, self.owner + 1].astype(np.min_scalar_type(len(self.regions)))
        labels: LabelMap = table[self.pieces]
        return labels

    def merged(self, chosen: Mask | Integers) -> tuple["Graph", Integers]:
        """Dissolve the `chosen` borders. Also return each new border's old index, or -1 if a side grew."""
        count, ends = len(self.regions), self.pairs[chosen]
        links = csr_array((np.ones(len(ends)), tuple(ends.T)), (count, count))
        _, group = connected_components(links, directed=False)
        graph, source = self.regrouped(group)
        return graph, np.where((np.bincount(group) > 1)[graph.pairs].any(axis=1), -1, source)

    def regrouped(self, group: Integers) -> tuple["Graph", Integers]:
        """Put each region in a `group`, numbered from 0. Also return an old border for each new one."""
        count, moved = int(group.max()) + 1, group[self.pairs].astype(np.int64)
        kept = np.flatnonzero(moved[:, 0] != moved[:, 1])
        pairs, borders, first = _pooled(moved[kept], self.borders[kept], count)
        return Graph(
            self.pieces, group[self.owner], summed(group, self.regions, count), pairs, borders
        ), kept[first]

    def best_moves(self, scores: Floats, eligible: Mask, largest: float = np.inf) -> Integers:
        """Let each region that is the smaller side of its best `eligible` border join the other side.

        A region that others join stays where it is for now, so one round never strings a chain together.
        After its best newcomer it takes only those that keep its area within `largest`.
        """
        rows = np.flatnonzero(eligible)
        rows = rows[np.lexsort((-self.borders[rows, 0], -scores[rows]))]
        movers, place = np.unique(self.pairs[rows].ravel(), return_index=True)
        best, hosts = rows[place // 2], self.pairs[rows].ravel()[place ^ 1]
        smaller = _is_smaller(self.area, movers, hosts)
        moving = np.zeros(len(self.regions), bool)
        moving[movers[smaller]] = True
        chosen = np.flatnonzero(smaller & ~moving[hosts])
        if largest < np.inf:
            chosen = chosen[np.lexsort((place[chosen], hosts[chosen]))]
            first = np.searchsorted(hosts[chosen], hosts[chosen])
            added = np.r_[0, np.cumsum(self.area[movers[chosen]])]
            grown = self.area[hosts[chosen]] + added[1:] - added[first]
            chosen = chosen[(grown <= largest) | (first == np.arange(len(chosen)))]
        moves: Integers = best[chosen]
        return moves


Rater = Callable[[Graph, Integers], Floats]
"""Rates some borders of a graph: the chance that the two sides belong together."""


def agglomerate(
    graph: Graph, rate: Rater, levels: Sequence[float] = LEVELS, *, largest: float = np.inf
) -> Graph:
    """Merge regions, best first, and rate their borders anew, until none is over the last level."""
    scores = rate(graph, np.arange(len(graph.pairs))) if len(graph.pairs) else np.empty(0)
    for level in levels:
        while (eligible := scores > level).any():
            graph, origin = graph.merged(graph.best_moves(scores, eligible, largest))
            scores = scores[origin]
            if len(changed := np.flatnonzero(origin < 0)):
                scores[changed] = rate(graph, changed)
    return graph


def absorb_small(graph: Graph, rate: Rater, least_area: float, *, largest: float = np.inf) -> Graph:
    """Join each region under `least_area` to its best-rated neighbour, unless every rating is 0."""
    while len(rows := np.flatnonzero(graph.area[graph.pairs].min(axis=1) < least_area)):
        scores = np.zeros(len(graph.pairs))
        scores[rows] = rate(graph, rows)
        if not (scores > 0).any():
            break
        graph, _ = graph.merged(graph.best_moves(scores, scores > 0, largest))
    return graph


def summed(group: Integers, values: Floats | csr_array, count: int) -> Floats:
    """Add up the rows of `values`, dense or sparse, that share a `group`."""
    members = csr_array(
        (np.ones(len(group), values.dtype), group, np.arange(len(group) + 1)), (len(group), count)
    )
    sums: Floats = members.T @ values
    return sums


def _is_smaller(area: Floats, these: Integers, those: Integers) -> Mask:
    smaller: Mask = (area[these] < area[those]) | ((area[these] == area[those]) & (these < those))
    return smaller


def _faces(pieces: LabelMap) -> tuple[Integers, Integers]:
    """Return the flat indices of the two pixels of every face between different pieces."""
    near, far, flat = [], [], pieces.ravel()
    for axis, length in enumerate(pieces.shape):
        step = int(np.prod(pieces.shape[axis + 1 :]))
        differing = np.flatnonzero(flat[step:] != flat[: len(flat) - step])
        near.append(differing[differing // step % length != length - 1])
        far.append(near[-1] + step)
    return np.concatenate(near), np.concatenate(far)


def _pooled(ends: Integers, values: Floats, count: int) -> tuple[Integers, Floats, Integers]:
    """Add up the rows that have the same two ends. Also return one source row for each."""
    low, high = np.minimum(ends[:, 0], ends[:, 1]), np.maximum(ends[:, 0], ends[:, 1])
    keys, first, pair = np.unique(low * count + high, return_index=True, return_inverse=True)
    return np.column_stack(np.divmod(keys, count)), summed(pair, values, len(keys)), first
