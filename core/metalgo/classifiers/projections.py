"""Linear maps, as (columns, directions), that decide which rows count as near."""

import numpy as np

from metalgo.arrays import Floats, Integers

MOST_DIRECTIONS = 192


def plain(rows: Floats, most: int = MOST_DIRECTIONS) -> Floats:
    """Keep distances as they are or, beyond `most` columns, along the main directions."""
    if rows.shape[1] <= most:
        return np.eye(rows.shape[1])
    from sklearn.utils.extmath import randomized_svd

    directions: Floats = randomized_svd(rows - rows.mean(axis=0), most, n_iter=2, random_state=0)[2].T
    return directions


def by_range(rows: Floats) -> Floats:
    """Give each column the same range, so that one which is nearly always the same counts for little."""
    spans = np.ptp(rows, axis=0)
    scales = 1 / np.where(spans > 0, spans, np.inf)
    projection: Floats = scales[:, None] * plain(rows * scales)
    return projection


def within_class(rows: Floats, codes: Integers, shrinkage: float) -> Floats:
    """Whiten the scatter within classes, after adding `shrinkage` times its mean variance."""
    basis = plain(rows)
    residuals = (rows - class_means(rows, codes)[codes]) @ basis
    variances, directions = np.linalg.eigh(residuals.T @ residuals / len(rows))
    projection: Floats = basis @ directions / np.sqrt(np.abs(variances) + shrinkage * variances.mean() + 1e-6)
    return projection


def class_means(rows: Floats, codes: Integers) -> Floats:
    return np.array([rows[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
