import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from metalgo.ensemble.neighbours import Neighbours

RANDOM = np.random.default_rng(0)
CLOUD = RANDOM.normal(size=(700, 6))
POINTS = {
    "plain": CLOUD,
    "repeated": RANDOM.integers(2, size=(700, 4)).astype(float),
    "far from the origin": CLOUD + 1e9,
    "beyond float32": CLOUD * 1e-4 + 1e3 * RANDOM.integers(2, size=(700, 1)),
    "outlier": np.vstack([CLOUD, np.full(6, 1e30)]),
    "fewer than asked": CLOUD[:44],
    "many": RANDOM.normal(size=(11_000, 2)),
}


def plain_search(points, queries, count):
    return cdist(queries, points, "sqeuclidean").argsort(axis=1, kind="stable")[:, :count]


@pytest.mark.parametrize("count", [1, 7, 70])
@pytest.mark.parametrize("kind", POINTS)
def test_the_search_is_exact_and_ties_go_to_the_earlier_point(kind, count):
    queries, points = POINTS[kind][:40], POINTS[kind][40:]
    assert np.array_equal(Neighbours(points, count).nearest(queries), plain_search(points, queries, count))


def test_sparse_points_are_searched_too():
    found = Neighbours(sparse.csr_array(CLOUD[9:]), 3).nearest(sparse.csr_array(CLOUD[:9]))
    assert np.array_equal(found, plain_search(CLOUD[9:], CLOUD[:9], 3))
