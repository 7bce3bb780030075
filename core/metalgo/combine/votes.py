"""Counting votes."""

import numpy as np

from metalgo.arrays import Floats


def vote_share(votes: Floats, weights: Floats) -> Floats:
    """Return each candidate's weighted share of the votes cast.

    `votes` is (candidates, engines), from 0 to 1. An engine that abstains, with NaN, leaves its weight to
    the others; if those have none, they count equally. With no votes cast the share is 0.

    >>> vote_share(np.array([[1, 0, 0], [1, np.nan, 0]]), np.array([2.0, 1, 1])).round(2).tolist()
    [0.5, 0.67]
    """
    weights = np.maximum(weights, 1e-12 * max(weights.max(), 1e-100))
    cast = ~np.isnan(votes)
    share: Floats = np.where(cast, votes, 0) @ weights / np.maximum(cast @ weights, 1e-300)
    return share.round(10)  # so that an even split is exactly a half, in any order of engines
