"""Voting where every item has weights of its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Floats, Integers
from metalgo.compiled import compiled


@compiled
def class_shares(votes: Integers, weights: NDArray[Any], classes: int) -> Floats:
    """Return each class's share of an item's weight, (items, classes); 0 where there is no weight.

    `votes` and `weights` are (items, engines). A vote outside 0 to `classes - 1` abstains.

    >>> class_shares(np.array([[0, 2, 2], [0, 2, -1]]), np.array([[2, 1, 1], [0, 5, 5]]), 3).tolist()
    [[0.5, 0.0, 0.5], [0.0, 0.0, 1.0]]
    """
    if votes.shape != weights.shape:
        raise ValueError("Every vote needs one weight, but the shapes differ.")
    shares = np.zeros((len(votes), classes))
    for item in range(len(votes)):
        total = 0.0
        for engine in range(votes.shape[1]):
            code = np.uint32(votes[item, engine])
            if code < classes:
                shares[item, code] += weights[item, engine]
                total += weights[item, engine]
        if total:
            for label in range(classes):
                shares[item, label] /= total
    return shares
