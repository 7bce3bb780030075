"""Scoring detections against labels."""

from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Mask
from metalgo_ecg.io import Annotations
from metalgo_ecg.marks import within

TOLERANCE_S = 0.15


class Verdicts(NamedTuple):
    false: Mask  # for each detection
    scored: Floats  # the times of the true beats that count
    missed: Mask  # for each of those


def match(found: Floats, true: Floats, tolerance_s: float = TOLERANCE_S) -> tuple[Mask, Mask]:
    """Pair as many sorted detections and true beats as possible, one to one. Mark those of each that pair."""
    first = np.searchsorted(found, true - tolerance_s - 1e-9)
    stop = np.searchsorted(found, true + tolerance_s + 1e-9, side="right")
    # Each true beat takes the earliest free detection in its reach, which is optimal on a line.
    taken = first.copy()
    while True:
        free_from = np.maximum(first, np.r_[0, (taken + (taken < stop))[:-1]][: len(true)])
        if (free_from == taken).all():
            break
        taken = free_from
    paired = np.zeros(len(found), bool)
    paired[taken[taken < stop]] = True
    return paired, taken < stop


def judge(found: Floats, labels: Annotations, tolerance_s: float = TOLERANCE_S) -> Verdicts:
    """Find the false and the missed beats, outside the stretches that the labels leave unscored."""
    scored = labels.times_s[~within(labels.times_s, labels.unscored)]
    counts = ~within(found, labels.unscored)
    paired, detected = match(found[counts], scored, tolerance_s)
    false = counts.copy()
    false[counts] = ~paired
    return Verdicts(false, scored, ~detected)
