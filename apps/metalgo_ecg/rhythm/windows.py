"""Cutting a recording into windows, and reading them a part at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from metalgo.arrays import Floats
from metalgo.models import BoostedTrees
from metalgo_ecg.conditioning import RATE, Signal, condition, live_leads
from metalgo_ecg.detection import Beats
from metalgo_ecg.io import Recording
from metalgo_ecg.rhythm.features import describe
from metalgo_ecg.rhythm.ventricular import HOP_S, ventricular_spans

WINDOW_S = 30
WHOLE_S = 65  # a record up to this long is judged in one piece, as the training records were
_WINDOWS_A_PART = 60
_OVERLAP_S = 20


class Part:
    """Some windows of a recording. `signal` is conditioned, and begins at `origin_s`, ahead of them."""

    def __init__(self, recording: Recording, edges_s: Floats) -> None:
        # The origin lies on the record's own grid of frames, wherever the part begins.
        self.origin_s = max(edges_s[0] - _OVERLAP_S, 0) // HOP_S * HOP_S
        self.edges_s, fs = edges_s, recording.fs
        raw = recording.read(round(self.origin_s * fs), round((edges_s[-1] + _OVERLAP_S) * fs))
        self.signal: Signal = condition(live_leads(raw), fs)

    def ventricular(self, trees: BoostedTrees) -> Floats:
        """Return (n, 2), the ventricular flutter or fibrillation in these windows. Spans may be empty."""
        spans = ventricular_spans(self.signal, trees) + self.origin_s
        return np.asarray(np.clip(spans, self.edges_s[0], self.edges_s[-1]))

    def features(self, beats: Beats, edges_s: Floats | None = None) -> Floats:
        """Return a row for each window, or for the stretches between other edges."""
        times, intervals, rows = beats.times_s, beats.intervals_s, []
        for start, stop in pairwise(self.edges_s if edges_s is None else edges_s):
            first, last = np.searchsorted(times, [start, stop])
            begin, end = (round((edge - self.origin_s) * RATE) for edge in (start, stop))
            piece, between = self.signal[:, begin : max(end, begin + 1)], intervals[first : max(last - 1, 0)]
            rows.append(describe(piece, times[first:last] - start, between, beats.confidence[first:last]))
        return np.array(rows)


def window_edges(duration_s: float) -> Floats:
    return np.linspace(0, duration_s, max(round(duration_s / WINDOW_S), 1) + 1)


def parts(recording: Recording) -> Iterator[Part]:
    edges = window_edges(recording.duration_s)
    count = min(_WINDOWS_A_PART, int(recording.seconds_at_once // WINDOW_S))
    for first in range(0, len(edges) - 1, count):
        yield Part(recording, edges[first : first + count + 1])


def record_edges(duration_s: float) -> Floats:
    """A short record is one window."""
    return np.array([0, duration_s]) if duration_s <= WHOLE_S else window_edges(duration_s)


def record_features(recording: Recording, beats: Beats) -> Floats:
    """Return one row for a short record, and a row a window for a long one."""
    whole = record_edges(recording.duration_s) if recording.duration_s <= WHOLE_S else None
    return np.concatenate([part.features(beats, whole) for part in parts(recording)])
