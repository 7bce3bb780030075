"""Fixed rules for combining class scores (Kittler and others, 1998), and the Borda count.

The last axis of `scores` is the engines, with scores from 0 to 1, and NaN where an engine abstains.
"""

from collections.abc import Callable, Sequence

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.combine.votes import vote_share

_LEAST_SCORE = 1e-6


def probability_matrix(scores: Sequence[Floats]) -> Floats:
    """Stack each engine's (items, classes) into output probability matrices: (items, classes, engines).

    >>> sum_rule(probability_matrix([np.array([[0.9, 0.1]]), np.array([[0.3, 0.7]])])).tolist()
    [[0.6, 0.4]]
    """
    return np.ascontiguousarray(np.moveaxis(np.array(scores), 0, -1))


def sum_rule(scores: Floats, weights: Floats | None = None) -> Floats:
    """Return the weighted mean, which orders classes as the sum does."""
    return vote_share(scores, np.ones(scores.shape[-1]) if weights is None else weights)


def product_rule(scores: Floats, weights: Floats | None = None) -> Floats:
    """Return the weighted geometric mean, which orders classes as the product does and cannot underflow.

    A score counts as at least a millionth, so where every class has a veto, the least vetoed one wins.
    """
    return np.exp(sum_rule(np.log(np.maximum(scores, _LEAST_SCORE)), weights))


def min_rule(scores: Floats) -> Floats:
    """Return the lowest score."""
    lowest: Floats = np.fmin.reduce(scores, axis=-1)
    return lowest


def max_rule(scores: Floats) -> Floats:
    """Return the highest score."""
    highest: Floats = np.fmax.reduce(scores, axis=-1)
    return highest


def median_rule(scores: Floats) -> Floats:
    """Return the middle score, or the mean of the middle two."""
    cast = (~np.isnan(scores)).sum(axis=-1, keepdims=True)
    middle = np.concatenate([(cast - 1) // 2, cast // 2], axis=-1)
    median: Floats = np.take_along_axis(np.sort(scores), middle, axis=-1).mean(axis=-1)
    return median


def borda_points(scores: Floats, slot: Integers) -> Floats:
    """Return the share of its slot's other candidates that each one beats, for each engine. A draw is half.

    `scores` is (candidates, engines). The Borda count is the sum rule over these points.

    >>> borda_points(np.array([[0.6], [0.2], [0.2]]), np.zeros(3, int)).ravel().tolist()
    [1.0, 0.25, 0.25]
    """
    sizes = np.bincount(slot)
    earlier, rivals = (np.cumsum(sizes) - sizes)[slot], sizes[slot] - 1
    points = np.empty(scores.shape)
    for engine, column in enumerate(np.nan_to_num(scores).T):
        keys = 2 * slot + column  # one sort ranks every slot
        ordered = np.sort(keys)
        place = (np.searchsorted(ordered, keys) + np.searchsorted(ordered, keys, "right") - 1) / 2
        points[:, engine] = np.where(rivals > 0, (place - earlier) / np.maximum(rivals, 1), 1)
    return np.where(np.isnan(scores), np.nan, points)


def sharpened(scores: Floats, power: float, slot: Integers | None = None) -> Floats:
    """Raise one engine's scores to `power`, and scale each slot's to sum to 1 again.

    Without `slot`, each candidate's only rival is its own denial.

    >>> sharpened(np.array([0.25, 0.75]), 2, np.zeros(2, int)).tolist()
    [0.1, 0.9]
    """
    raised = scores**power
    totals = raised + (1 - scores) ** power if slot is None else np.bincount(slot, raised)[slot]
    shares: Floats = raised / np.maximum(totals, 1e-300)
    return shares


WEIGHTED_RULES: dict[str, Callable[[Floats, Floats | None], Floats]] = {
    "sum": sum_rule,
    "product": product_rule,
    "borda": sum_rule,  # of `borda_points`
}
ORDER_RULES: dict[str, Callable[[Floats], Floats]] = {"min": min_rule, "max": max_rule, "median": median_rule}
RULES = (*WEIGHTED_RULES, *ORDER_RULES)
