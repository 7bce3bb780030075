"""How differently two engines err."""

from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Diversity(NamedTuple):
    """A measure that is undefined, as `q` is when an engine never errs, is NaN.

    Attributes
    ----------
    q
        Yule's Q: 1 if the two err together, 0 if independently, -1 if never together.
    disagreement
        The share of cases on which just one is right.
    double_fault
        The share on which both are wrong.
    kappa
        Cohen's kappa on being right or wrong.
    """

    q: float
    disagreement: float
    double_fault: float
    kappa: float


def diversity(first: ArrayLike, second: ArrayLike, weights: ArrayLike | None = None) -> Diversity:
    """Measure a pair of engines, from whether each is wrong on each case.

    >>> diversity([1, 1, 0, 0], [1, 0, 1, 0])
    Diversity(q=0.0, disagreement=0.5, double_fault=0.25, kappa=0.0)
    """
    cells = 2 * np.asarray(first, bool) + np.asarray(second, bool)
    counts = np.bincount(cells, None if weights is None else np.asarray(weights, float), 4)
    neither, only_second, only_first, both = counts.tolist()
    together, apart, total = neither * both, only_first * only_second, float(counts.sum())
    margins = (both + only_first) * (neither + only_first) + (both + only_second) * (neither + only_second)
    return Diversity(
        q=_ratio(together - apart, together + apart),
        disagreement=_ratio(only_first + only_second, total),
        double_fault=_ratio(both, total),
        kappa=_ratio(2 * (together - apart), margins),
    )


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else nan
