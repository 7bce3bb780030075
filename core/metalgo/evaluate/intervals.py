"""Uncertainty of error rates, where cases of one group (a patient, a book) are not independent."""

from collections.abc import Iterator

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.task import Losses

_RESAMPLES = 2000
_MAX_UNITS = 2000  # more groups than this are pooled at random, which leaves the variance as it is


def standard_error(values: Floats, groups: Integers) -> float:
    """Return the standard error of the sum of `values`. A lone group counts item by item."""
    sums = _group_sums(values[None], groups)[0]
    units = sums if len(sums) > 1 else values
    return float(np.sqrt(len(units) * units.var())) if len(units) else 0.0


def beyond_noise(saved: Floats, groups: Integers) -> bool:
    """Whether the errors `saved` on each item add up to more than one standard error.

    Groups may agree by chance, so the error is at least what McNemar's test gives: one item never decides.
    """
    return bool(saved.sum() > max(standard_error(saved, groups), float(np.linalg.norm(saved))) + 1e-9)


def resampled_rates(errors: Floats, out_of: Floats, groups: Integers) -> Floats:
    """Bootstrap whole groups. From (systems, items), return each system's error in each resample.

    All systems get the same resamples, so their differences are paired. With one group, all is NaN.
    """
    sums = _group_sums(np.concatenate([errors, out_of]), groups)
    rng = np.random.default_rng(0)
    if sums.shape[1] > _MAX_UNITS:
        sums = _group_sums(sums, rng.permutation(sums.shape[1]) % _MAX_UNITS)
    units = sums.shape[1]
    if units < 2:
        return np.full((len(errors), _RESAMPLES), np.nan)
    wrong, total = np.split(sums @ rng.multinomial(units, np.full(units, 1 / units), _RESAMPLES).T, 2)
    rates: Floats = wrong / np.where(total > 0, total, np.nan)
    return rates


def resampled_cases(groups: Integers, resamples: int) -> Iterator[Integers]:
    """Bootstrap whole groups, and yield each resample's cases: the same at each call, none with one group."""
    names, group = np.unique(groups, return_inverse=True)
    rng = np.random.default_rng(0)
    for _ in range(resamples if len(names) > 1 else 0):
        draws = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        yield np.repeat(np.arange(len(groups)), draws[group])


def interval(resampled: Floats) -> tuple[float, float]:
    """Return the central 95% of the resampled values."""
    known = resampled[~np.isnan(resampled)]
    low, high = np.quantile(known, [0.025, 0.975]) if len(known) else (np.nan, np.nan)
    return float(low), float(high)


def error_interval(
    resampled: Floats, losses: Losses, weights: Floats | None, *, is_share: bool
) -> tuple[float, float]:
    """Return the `interval` of an error, or the exact binomial one if no trial or every trial is wrong.

    Resampling finds no spread there. The exact interval (Clopper and Pearson, 1934) takes the trials as
    independent; weighted ones count by Kish's effective number.
    """
    low, high = interval(resampled)
    if not is_share or low != high or losses.rate not in (0, 1):
        return low, high
    trials = losses.out_of.sum() ** 2 / (losses.out_of * (1 if weights is None else weights)).sum()
    reach = float(1 - 0.025 ** (1 / trials))
    return (0.0, reach) if losses.rate == 0 else (1 - reach, 1.0)


def _group_sums(rows: Floats, groups: Integers) -> Floats:
    present = np.bincount(groups) > 0
    return np.array([np.bincount(groups, row)[present] for row in rows])
