"""Exact search for the nearest of a fixed set of points."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from metalgo.arrays import Floats, Integers
from metalgo.compiled import compiled, vectorised
from metalgo.errors import InputError

_ESTIMATES = 2**19  # held at a time, so that they stay in the processor's cache
_FAR = 1e30  # pads the points, which are scaled to within 1 of the origin
_ROUNDING = float(np.finfo(np.float32).eps)


class Neighbours:
    """Finds the `count` points nearest to each query by Euclidean distance, nearest first.

    One float32 matrix product estimates all distances, and only the points that rounding leaves in doubt
    are measured in float64. So the answer is exact, and the same for one row as in a batch. Of equally
    near points the earlier comes first, except among sparse points or many points with few columns, where
    a library's search is used.

    >>> Neighbours(np.array([[0.0], [5], [2], [2]]), 3).nearest(np.array([[3.0]])).tolist()
    [[2, 3, 1]]
    """

    def __init__(self, points: Any, count: int) -> None:
        self.count = min(count, points.shape[0])
        self._search: Any
        if sparse.issparse(points):
            self._search = NearestNeighbors(n_neighbors=self.count).fit(points)
        elif len(points) > max(10_000, 200 * 2 ** points.shape[1]):
            self._search = KDTree(points)
        else:
            self._search = _Scan(np.ascontiguousarray(points, np.float64), self.count)

    def nearest(self, queries: Any) -> Integers:
        """Return the numbers of the nearest points, (queries, count)."""
        found: Integers
        if isinstance(self._search, _Scan):
            if queries.shape[1:] != self._search.centre.shape:  # compiled code checks no bounds
                raise InputError(f"Queries need {len(self._search.centre)} columns; got {queries.shape}.")
            found = self._search.nearest(np.ascontiguousarray(queries, np.float64))
        elif isinstance(self._search, KDTree):
            found = self._search.query(queries, range(1, self.count + 1))[1]
        else:
            found = self._search.kneighbors(queries, return_distance=False)
        return found


class _Scan:
    def __init__(self, points: Floats, count: int) -> None:
        self.numbers = _first_copies(points, count)
        points = points[self.numbers]
        self.points, self.count = points, count
        self.centre = np.median(points, axis=0)
        self.size = float(np.abs(points - self.centre).max()) or 1.0
        self.lanes = 32 * int(max(np.sqrt(len(points)), 2 * count) // 32 + 1)
        scaled = (points - self.centre) / self.size
        # [query, 1] @ planes is the squared distance, less the query's squared length.
        self.planes = np.zeros((points.shape[1] + 1, len(points) + -len(points) % self.lanes), np.float32)
        self.planes[-1] = _FAR
        self.planes[:, : len(points)] = np.vstack([-2 * scaled.T, np.square(scaled).sum(axis=1)])

    def nearest(self, queries: Floats) -> Integers:
        scaled = _scaled(queries, self.centre, self.size)
        found = np.zeros((len(queries), self.count), np.intp)
        size = max(_ESTIMATES // self.planes.shape[1], min(len(self.planes), 256))
        for start in range(0, len(queries), size):
            rows = slice(start, start + size)
            estimates = scaled[rows] @ self.planes
            _refine(estimates, queries[rows], self.points, self.centre, self.size, self.lanes, found[rows])
        return self.numbers.take(found)


def _first_copies(points: Floats, count: int) -> Integers:
    """Only the first `count` copies of a point can be found, and a pool's outputs repeat a great deal."""
    copies: dict[bytes, list[int]] = defaultdict(list)
    for number, point in enumerate(points):
        copies[point.tobytes()].append(number)
    return np.sort([number for numbers in copies.values() for number in numbers[:count]])


@vectorised
def _scaled(queries: Floats, centre: Floats, size: float) -> Floats:
    scaled = np.ones((len(queries), len(centre) + 1), np.float32)
    for row in range(len(queries)):
        for column in range(len(centre)):
            scaled[row, column] = min(max((queries[row, column] - centre[column]) / size, -1e12), 1e12)
    return scaled


@compiled
def _refine(
    estimates: Floats,
    queries: Floats,
    points: Floats,
    centre: Floats,
    size: float,
    lanes: int,
    found: Integers,
) -> None:
    """Deal the points into lanes. The lanes' minima, found by SIMD, rule out all but a few of them."""
    least, best = np.empty(lanes, np.float32), np.empty(found.shape[1])
    doubtful = np.empty(estimates.shape[1], np.int64)
    for row in range(len(queries)):
        _lane_minima(estimates[row], least)
        bound = _ranked(least, len(best))
        length = _squared_distance(queries[row], centre) / size / size
        limit = bound + _ROUNDING * (len(centre) + 5) * (10 * length + 2 * abs(bound)) + 1e-35
        count = 0
        for lane in range(lanes):
            if least[lane] <= limit:
                for point in range(lane, len(points), lanes):
                    doubtful[count] = point
                    count += estimates[row, point] <= limit
        best[:] = np.inf
        for point in doubtful[:count]:
            _insert(_squared_distance(queries[row], points[point]), point, best, found[row])


@vectorised
def _lane_minima(values: Floats, least: Floats) -> None:
    least[:] = np.finfo(np.float32).max
    for start in range(0, len(values), len(least)):
        dealt = values[start:]
        for lane in range(len(least)):
            least[lane] = min(least[lane], dealt[lane])


@vectorised
def _ranked(values: Floats, rank: int) -> float:
    """Return the `rank`th smallest value, from 1, by counting: for so few, that beats sorting."""
    result = np.finfo(np.float32).max
    for value in values:
        if value < result:
            below = np.int32(0)
            for other in range(len(values)):
                below = np.int32(below + (values[other] <= value))
            result = value if below >= rank else result
    return float(result)


@vectorised
def _squared_distance(one: Floats, other: Floats) -> float:
    total = 0.0
    for column in range(len(one)):
        total += (one[column] - other[column]) ** 2
    return total


@compiled
def _insert(distance: float, point: int, best: Floats, found: Integers) -> None:
    place = len(best)
    while place and (
        distance < best[place - 1] or (distance == best[place - 1] and point < found[place - 1])
    ):
        place -= 1
        if place + 1 < len(best):
            best[place + 1], found[place + 1] = best[place], found[place]
    if place < len(best):
        best[place], found[place] = distance, point
