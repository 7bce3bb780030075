"""From windows to episodes."""

import numpy as np

from metalgo.arrays import Floats, Mask
from metalgo_ecg.marks import runs

_IRREGULAR = 0.05  # the change from one interval to the next that speaks neither for nor against AF


def af_spans(edges_s: Floats, af: Mask, times_s: Floats) -> Floats:
    """Return each run of AF windows, its ends moved to where the irregularity starts and stops."""
    intervals = np.diff(times_s)
    change = np.abs(np.diff(intervals)) / np.maximum(intervals[1:], 1e-3)
    evidence, at = np.minimum(change, 2 * _IRREGULAR) - _IRREGULAR, times_s[1:-1]

    def moved(edge: int, sign: int) -> float:
        if edge in (0, len(af)):
            return float(edges_s[edge])
        first, stop = np.searchsorted(
            at, edges_s[edge] + 0.49 * (edges_s[[edge - 1, edge + 1]] - edges_s[edge])
        )
        if first == stop:
            return float(edges_s[edge])
        return float(at[first + np.argmin(sign * np.cumsum(evidence[first:stop]))])

    return np.array([(moved(first, 1), moved(stop, -1)) for first, stop in runs(af)]).reshape(-1, 2)
