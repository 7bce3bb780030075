"""The positions and shapes of weighted clusters, robust to wild values and to few rows."""

import numpy as np

from metalgo.arrays import Floats

VARIANCE_FLOOR = 1e-3  # Features arrive in units of the spread within a class.
POOLING = 5  # With this many rows a feature, half of a cluster's shape is its own.


def damped_offsets(X: Floats, means: Floats, damping: float) -> Floats:
    """Return damped offsets, of shape (n_clusters, n_rows, n_features)."""
    return np.asarray(np.arcsinh(damping * (X - means[:, None])) / damping)


def weighted_sums(offsets: Floats, weights: Floats) -> Floats:
    return np.asarray(np.einsum("crf,rc->cf", offsets, weights))


def scatter_matrices(offsets: Floats, weights: Floats) -> Floats:
    return np.asarray((offsets * weights.T[..., None]).mT @ offsets)


def regularised(covariances: Floats, counts: Floats) -> Floats:
    """Pull each covariance towards the others and a sphere, the more so the fewer its rows a feature."""
    n_features = covariances.shape[1]
    rows_a_feature = counts[:, None, None] / n_features
    common = np.average(covariances, axis=0, weights=counts + 1e-9)
    covariances = covariances + (common - covariances) * POOLING / (POOLING + rows_a_feature)
    sphere = np.trace(covariances, axis1=1, axis2=2)[:, None, None] / n_features * np.eye(n_features)
    shrunk = covariances + (sphere - covariances) / (1 + rows_a_feature)
    return np.asarray(shrunk + VARIANCE_FLOOR * np.eye(n_features))
