"""Episodes that follow from the beats' times and types by rule."""

import re
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metalgo.arrays import Floats
from metalgo_ecg.marks import runs

PAUSE_S, SLOW_BPM, FAST_BPM = 2.0, 50, 100
_SUSTAINED = 8  # intervals
_PATTERNS = {"bigeminy": re.compile(r"(?:[NSQF]V){3,}(?!V)"), "ventricular-run": re.compile(r"V{3,}")}


class Episode(NamedTuple):
    kind: str
    start_s: float
    end_s: float


def beat_episodes(times_s: Floats, intervals_s: Floats, types: NDArray[np.str_]) -> list[Episode]:
    """`intervals_s` is NaN between beats that may not be neighbours, and no episode crosses there.

    >>> beat_episodes(np.array([0.0, 1, 4, 5]), np.array([1.0, 3, 1]), np.array(list("NNNN")))
    [Episode(kind='pause', start_s=1.0, end_s=4.0)]
    """
    spans = [("pause", first, first + 1) for first in np.flatnonzero(intervals_s >= PAUSE_S)]
    if len(intervals_s) >= _SUSTAINED:
        windows = sliding_window_view(intervals_s, _SUSTAINED)
        # Both must agree: the mean alone would follow one pause, and the median alone bigeminy.
        mean, median = 60 / windows.mean(axis=1), 60 / np.median(windows, axis=1)
        rates = {"slow": np.maximum(mean, median) < SLOW_BPM, "fast": np.minimum(mean, median) > FAST_BPM}
        for kind, sustained in rates.items():
            covered = np.convolve(sustained, np.ones(_SUSTAINED)) > 0
            spans += [(kind, first, last) for first, last in runs(covered)]
    for first, stop in runs(~np.isnan(intervals_s)):
        letters = "".join(types[first : stop + 1])
        for kind, pattern in _PATTERNS.items():
            spans += [
                (kind, first + found.start(), first + found.end() - 1) for found in pattern.finditer(letters)
            ]
    return [Episode(kind, float(times_s[first]), float(times_s[last])) for kind, first, last in spans]
