"""Whether one system's gain over another is more than chance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metalgo.arrays import Floats


class McNemar(NamedTuple):
    """How often a system did better than the baseline, how often worse, and the two-sided p-value."""

    better: int
    worse: int
    p: float


def mcnemar(errors: ArrayLike, baseline: ArrayLike, groups: ArrayLike | None = None) -> McNemar:
    """McNemar's exact test on two systems' errors for each case. With graded errors it is the sign test.

    The test assumes independent cases, so errors are first summed within `groups`, and each group counts
    once. A lone group counts case by case.

    >>> mcnemar([0, 0, 0, 0, 1], [1, 1, 1, 1, 1])
    McNemar(better=4, worse=0, p=0.125)
    """
    from scipy.stats import binom

    saved = np.asarray(baseline, float) - np.asarray(errors, float)
    if groups is not None:
        names, group = np.unique(np.asarray(groups), return_inverse=True)
        saved = np.bincount(group, saved) if len(names) > 1 else saved
    better, worse = int((saved > 1e-9).sum()), int((saved < -1e-9).sum())
    return McNemar(better, worse, min(1.0, 2 * float(binom.cdf(min(better, worse), better + worse, 0.5))))


def holm(p: ArrayLike) -> Floats:
    """Correct p-values for their number, by Holm's step-down method.

    >>> holm([0.04, 0.01, 0.03]).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    values = np.asarray(p, float)
    order, corrected = np.argsort(values), np.empty(len(values))
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return corrected.clip(max=1)
