"""The core of a class: the given fraction of its rows that lie deepest inside it."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import Delaunay

from metalgo.arrays import Floats, Mask
from metalgo.stream.moving_mixture import MovingMixture

MAX_SHAPE_DIMENSIONS = 5  # A triangulation grows exponentially with them.


def gaussian_core(X: Floats, fraction: float, seed: int) -> Mask:
    """Keep in each cluster the rows with the smallest Mahalanobis distance."""
    mixture = MovingMixture.of_classes(X, np.zeros(len(X), int), seed)
    clusters, distances = mixture.membership(X).argmax(axis=1), mixture.distances(X)
    kept = np.zeros(len(X), bool)
    for cluster in np.unique(clusters):
        rows = np.flatnonzero(clusters == cluster)
        kept[rows[np.argsort(distances[rows, cluster])[: int(np.ceil(fraction * len(rows)))]]] = True
    return kept


def alpha_shape_core(X: Floats, fraction: float, seed: int) -> Mask:
    """Peel the alpha shape from outside, widest simplices first; alpha drops the widest tenth.

    Rows too few or too flat to triangulate get a Gaussian core.
    """
    centred = X - X.mean(axis=0)
    dimensions = min(int(np.linalg.matrix_rank(centred, rtol=1e-6)), MAX_SHAPE_DIMENSIONS)
    if dimensions < 2 or len(X) < 3 * dimensions:
        return gaussian_core(X, fraction, seed)
    points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:dimensions].T
    mesh = Delaunay(points, qhull_options="QJ")
    radii = _circumradii(points[mesh.simplices])
    inside = radii <= np.quantile(radii, 0.9)
    # A row leaves with its last simplex; the fraction left longest is the core.
    lifetime = np.zeros(len(X))
    layer = 0
    while inside.any():
        layer += 1
        outermost = inside & ~np.append(inside, False)[mesh.neighbors].all(axis=1)
        np.maximum.at(lifetime, mesh.simplices[outermost], layer + 1 / (2 + radii[outermost, None]))
        inside &= ~outermost
    kept = np.zeros(len(X), bool)
    kept[np.argsort(-lifetime)[: int(np.ceil(fraction * len(X)))]] = True
    return kept


def _circumradii(simplices: Floats) -> Floats:
    edges = simplices[:, 1:] - simplices[:, :1]
    centres = np.linalg.pinv(edges) @ np.square(edges).sum(axis=2, keepdims=True) / 2
    return np.asarray(np.linalg.norm(centres[..., 0], axis=1))


CORES: dict[str, Callable[[Floats, float, int], Mask]] = {
    "gaussian": gaussian_core,
    "alpha_shape": alpha_shape_core,
}
