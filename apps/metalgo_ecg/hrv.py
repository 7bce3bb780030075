"""Heart-rate variability, from normal-to-normal intervals only.

The indices are NeuroKit2's, computed here because it is slow to import. Powers are in ms².
"""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import median_filter

from metalgo.arrays import Floats
from metalgo_ecg.marks import covered
from metalgo_kit.tables import Cell, Table

INDICES = ("mean_nn_ms", "sdnn_ms", "rmssd_ms", "pnn50_pct", "lf_ms2", "hf_ms2", "lf_hf")
WINDOW_S = 300
_PLAUSIBLE_MS = (250, 2500)
_PLAUSIBLE_RATIO = (0.6, 1.6)  # to the median of the normal intervals nearby
_BANDS_HZ = ((0.04, 0.15), (0.15, 0.4))
_SPECTRUM_S = 120  # the least that resolves the low band
_LONGEST_HOLE_S = 5  # that a spectrum may interpolate over
_LEAST_COVER = 0.7
_GRID_HZ = 4


@dataclass(frozen=True, eq=False)
class Intervals:
    """Normal-to-normal intervals.

    Attributes
    ----------
    ends_s
        The time of the beat that ends each.
    ms
        The length of each.
    follows
        Whether each begins at the beat that ends the one before.
    stretch
        The number of the usable stretch that each lies in.
    """

    ends_s: Floats
    ms: Floats
    follows: NDArray[np.bool_]
    stretch: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.ms)

    def between(self, start_s: float, stop_s: float) -> "Intervals":
        """Those that end from `start_s` to before `stop_s`."""
        part = slice(*np.searchsorted(self.ends_s, [start_s, stop_s]))
        follows = self.follows[part].copy()
        follows[:1] = False
        return Intervals(self.ends_s[part], self.ms[part], follows, self.stretch[part])


def normal_intervals(times_s: ArrayLike, types: ArrayLike, unusable: ArrayLike) -> Intervals:
    """The intervals between two beats of AAMI type N that touch no `unusable` span, (n, 2) in seconds.

    An interval outside 250 to 2,500 ms, or 0.6 to 1.6 times the median of the 11 around it, is put down to a
    missed or false beat. A short one takes its neighbours with it, since either of its beats may be false.
    """
    times, normal = np.asarray(times_s, float), np.asarray(types, str) == "N"
    if times.shape != normal.shape:
        raise ValueError(f"each beat needs one type, but got {times.size} beats and {normal.size} types")
    starts, stops = np.sort(np.asarray(unusable, float).reshape(-1, 2), axis=0).T
    ends, ms = times[1:], 1000 * np.diff(times)
    stretch = np.searchsorted(starts, ends)
    keep = normal[:-1] & normal[1:] & (stretch == np.searchsorted(stops, times[:-1], side="right"))
    if keep.any():
        usual = np.full(len(ms), np.nan)
        usual[keep] = median_filter(ms[keep], 11, mode="mirror")
        short = keep & (ms < np.maximum(_PLAUSIBLE_MS[0], _PLAUSIBLE_RATIO[0] * usual))
        keep &= ms <= np.minimum(_PLAUSIBLE_MS[1], _PLAUSIBLE_RATIO[1] * usual)
        keep &= ~(short | np.r_[short[1:], False] | np.r_[False, short[:-1]])
    follows = np.diff(np.flatnonzero(keep), prepend=-2) == 1
    return Intervals(ends[keep], ms[keep], follows, stretch[keep])


def indices(intervals: Intervals) -> dict[str, float]:
    """The standard indices, NaN where there is too little.

    Successive differences never span a left-out beat, and pNN50 is a share of those differences (NeuroKit2
    divides by the number of intervals). Powers are means over unbroken pieces of two to five minutes.
    """
    ms = intervals.ms
    steps = np.diff(ms)[intervals.follows[1:]]
    low, high = _powers(intervals)
    values = (
        ms.mean() if len(ms) else np.nan,
        ms.std(ddof=1) if len(ms) > 1 else np.nan,
        np.sqrt(np.mean(steps**2)) if len(steps) else np.nan,
        100 * np.mean(np.abs(steps) > 50 + 1e-6) if len(steps) else np.nan,
        low,
        high,
        low / high if high > 1e-9 else np.nan,
    )
    return dict(zip(INDICES, map(float, values), strict=True))


def windows(
    intervals: Intervals, start_s: float, stop_s: float, clock: datetime | None, af: ArrayLike = ()
) -> Table:
    """A row for each five minutes. `clock` is the time at second 0 of the recording.

    `af` is (n, 2), in seconds. The indices of a window with AF say nothing of the sinus node.
    """
    rows: list[list[Cell]] = []
    starts = np.arange(start_s, stop_s, WINDOW_S, dtype=float)
    in_af = covered(np.r_[starts, stop_s], np.reshape(np.asarray(af, float), (-1, 2))).round(1)
    for start, af_s in zip(starts.tolist(), in_af.tolist(), strict=True):
        part = intervals.between(start, min(start + WINDOW_S, stop_s))
        found = indices(part)
        time = (clock + timedelta(seconds=start)).isoformat(" ", "seconds") if clock else None
        rows.append(
            [start, time, float(part.ms.sum() / 1000), 60_000 / found["mean_nn_ms"], *found.values(), af_s]
        )
    columns = ["start_s", "clock", "covered_s", "heart_rate_bpm", *INDICES, "af_s"]
    formats = dict.fromkeys(columns, ".1f") | {"lf_hf": ".2f"}
    return Table(columns, rows, "Heart-rate variability by five minutes", formats)


def kubios_text(intervals: Intervals) -> str:
    """Kubios's two-column RR text: the time of each interval's end and its length, both in seconds."""
    pairs = zip(intervals.ends_s, intervals.ms / 1000, strict=True)
    return "".join(f"{end:.4f}\t{length:.4f}\n" for end, length in pairs)


def _powers(intervals: Intervals) -> tuple[float, float]:
    holes_s = np.diff(intervals.ends_s) - intervals.ms[1:] / 1000
    breaks = np.flatnonzero((holes_s > _LONGEST_HOLE_S) | (np.diff(intervals.stretch) > 0)) + 1
    powers, lengths = [], []
    for run in np.split(np.stack([intervals.ends_s, intervals.ms]), breaks, axis=1):
        if not run.size or (run_s := np.ptp(run[0])) < _SPECTRUM_S:
            continue
        for ends, ms in np.array_split(run, math.ceil(run_s / WINDOW_S), axis=1):
            if ms.sum() / 1000 >= _LEAST_COVER * np.ptp(ends):
                powers.append(_band_powers(ends, ms))
                lengths.append(np.ptp(ends))
    low, high = np.average(powers, axis=0, weights=lengths) if powers else (np.nan, np.nan)
    return float(low), float(high)


def _band_powers(ends_s: Floats, ms: Floats) -> list[float]:
    """Welch's method, with Hann windows of half the piece, on a cubic spline through the intervals."""
    from scipy.interpolate import CubicSpline  # slow to import

    even = CubicSpline(ends_s, ms)(np.arange(ends_s[0], ends_s[-1], 1 / _GRID_HZ))
    size = len(even) // 4 * 2
    halves = np.lib.stride_tricks.sliding_window_view(even, size)[:: size // 2]
    taper = np.hanning(size)
    spectra = np.abs(np.fft.rfft((halves - halves.mean(axis=1, keepdims=True)) * taper)) ** 2
    power = 2 * spectra.mean(axis=0) / (size * np.sum(taper**2))
    hertz = np.fft.rfftfreq(size, 1 / _GRID_HZ)
    return [float(power[(hertz >= low) & (hertz < high)].sum()) for low, high in _BANDS_HZ]
