"""Cheap measures of each window's signal quality, from which its noise tier is predicted."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from metalgo.arrays import Floats
from metalgo_ecg.conditioning import RATE, Signal
from metalgo_ecg.marks import Marks
from metalgo_ecg.networks import FRAME_RATE, Scan

TIERS = ("low", "medium", "high", "unusable")


def window_quality(
    edges_s: Floats, marks: Marks, correlation: Floats, signal: Signal, survey: Scan
) -> Floats:
    """Return a row for each window, of logarithms that grow with trouble.

    `marks` and `survey` are the quick network's, and `correlation` is each of its beats' with the template.
    """
    starts = np.minimum(np.rint(edges_s).astype(int), len(survey.presence))
    starts[:-1] = np.minimum(starts[:-1], len(survey.presence) - 1)
    lengths = np.maximum(np.diff(starts), 1)

    def mean_by_second(values: Floats) -> Floats:
        sums = np.add.reduceat(values[: max(starts[-1], starts[-2] + 1)], starts[:-1])
        means: Floats = sums / lengths
        return means

    def worst(times: Floats, values: Floats) -> Floats:
        greatest = np.zeros(len(edges_s) + 1)
        np.maximum.at(greatest, np.searchsorted(edges_s, times, side="right"), values)
        return greatest[1:-1]

    beats, intervals = marks.beats, np.diff(marks.beats) + 1e-3
    doubt = worst(marks.times_s, np.minimum(marks.confidence, 1 - marks.confidence))
    haze = mean_by_second(_haze(survey.curve, beats))
    # A quarter of a second without a QRS complex is quiet in a clean lead.
    quarters = signal.reshape(len(signal), -1, 4, RATE // 4)
    background = np.einsum("lsqn,lsqn->lsq", quarters, quarters).min(axis=(0, 2))
    columns = [
        doubt + 0.01,
        maximum_filter1d(doubt, 3) + 0.01,
        haze + 0.002,
        uniform_filter1d(haze, 5) + 0.002,
        mean_by_second(1 - survey.presence) + 1e-3,
        mean_by_second(background) + 0.01,
        worst(beats, 1 - correlation) + 0.02,
        worst(beats[1:-1], np.abs(np.diff(np.log(intervals)))) + 0.05,
        np.clip(mean_by_second(_seconds_to_beat(len(survey.presence), beats)), 0.25, 3),
    ]
    return np.log(np.maximum(np.column_stack(columns), 1e-4))


def _haze(curve: Signal, beats: Floats) -> Floats:
    """For each second, how much of the curve lies away from the beats."""
    stray = curve.copy()
    stray.put(np.rint(beats * FRAME_RATE).astype(int)[:, None] + np.arange(-2, 3), 0, mode="clip")
    haze: Floats = stray.sum(axis=1)
    return haze


def _seconds_to_beat(length_s: int, beats: Floats) -> Floats:
    marks, seconds = np.concatenate([[-1e9], beats, [1e9]]), np.arange(length_s) + 0.5
    after = np.searchsorted(marks, seconds)
    distance: Floats = np.minimum(marks[after] - seconds, seconds - marks[after - 1])
    return distance
