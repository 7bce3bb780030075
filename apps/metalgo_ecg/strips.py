"""Strips and windows.

A strip is up to about half an hour of a recording, conditioned and surveyed once for all engines. Its windows
are the items that patterns route.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from metalgo.arrays import Floats
from metalgo.inference import session
from metalgo_ecg.conditioning import RATE, Signal, condition, live_leads
from metalgo_ecg.io import Recording
from metalgo_ecg.marks import NO_MARKS, Marks, nearest, within
from metalgo_ecg.networks import SHIPPED, Scan, curve_peaks, scan
from metalgo_ecg.quality import window_quality
from metalgo_ecg.template import Likeness, Template
from metalgo_ecg.usability import STEPS, step_swings, unusable_spans

WINDOW_S = 5
MARGIN_S = 2  # an engine's output for a window also holds its marks this far outside
_PEAK_SEEN_S = 0.02  # a mark nearer to the end than this is a guess from the rhythm
_OTHER_WAVE_S = (0.025, 0.12)  # the distances from which to which two leads mark different waves of one beat
_LONGEST_STRIP_S = 2000
_OVERLAP_S = 30  # more than conditioning and the networks can see


class Window(NamedTuple):
    start_s: float
    stop_s: float
    strip: Strip
    number: int  # among its strip's windows


class Stretch(NamedTuple):
    """The neighbouring windows of a strip from `first` to before `stop`."""

    strip: Strip
    first: int
    stop: int

    @property
    def edges_s(self) -> Floats:
        return self.strip.edges_s[self.first : self.stop + 1]

    def seconds(self, margin_s: float) -> tuple[int, int]:
        """The whole seconds of the strip's signal that cover the stretch and a margin."""
        start, stop = self.edges_s[[0, -1]] - self.strip.origin_s
        return max(math.floor(start - margin_s), 0), min(math.ceil(stop + margin_s), self.strip.length_s)


@dataclass(frozen=True, eq=False)
class Strip:
    """`signal` is conditioned, and begins at `origin_s`, ahead of the first window. `survey` is the quick
    network's scan of it, and `swings` are in the recording's own unit. Times count from the start of the
    recording.
    """

    recording: Recording
    networks: Path
    origin_s: float
    edges_s: Floats
    signal: Signal
    survey: Scan
    swings: Signal
    unusable: Floats
    seconds: float  # that it took to make
    outside_marks: dict[str, Marks] = field(default_factory=dict)

    @classmethod
    def of(cls, recording: Recording, start_s: float, stop_s: float, networks: Path = SHIPPED) -> Strip:
        stop_s, fs = min(stop_s, recording.duration_s), recording.fs
        first = round(max(start_s - _OVERLAP_S, 0) * fs)
        raw = recording.read(first, round((stop_s + _OVERLAP_S) * fs))
        session(networks / "quick.onnx")
        started = perf_counter()
        raw = live_leads(raw)
        signal = condition(raw, fs)
        survey = scan(networks / "quick.onnx", signal, 0, signal.shape[1] // RATE)
        swings = step_swings(raw, fs)
        unusable = unusable_spans(swings, raw.shape[1] / fs, signal, survey.presence, networks) + first / fs
        # A last window of under a second joins the one before it.
        edges = np.concatenate([[start_s], np.arange(start_s + WINDOW_S, stop_s - 1, WINDOW_S), [stop_s]])
        return cls(
            recording, networks, first / fs, edges, signal, survey, swings, unusable, perf_counter() - started
        )

    @property
    def length_s(self) -> int:
        return len(self.survey.presence)

    @property
    def windows(self) -> list[Window]:
        edges = self.edges_s.tolist()
        return [Window(edges[n], edges[n + 1], self, n) for n in range(len(edges) - 1)]

    def usable(self, marks: Marks) -> Marks:
        last_s = self.recording.duration_s - _PEAK_SEEN_S
        return marks.where(~within(marks.times_s, self.unusable) & (marks.times_s < last_s))

    def peaks(self, curve: Signal, start_s: int = 0) -> Marks:
        """The usable marks, likely or not, on a network's curve that begins `start_s` into the signal."""
        times, probability = curve_peaks(curve.ravel(), floor=0.06)
        return self.usable(Marks(np.maximum(times + start_s, 0) + self.origin_s, probability))

    def likeness(self, times_s: Floats) -> Likeness:
        likeness = self._template.compare(times_s - self.origin_s)
        return likeness._replace(times_s=likeness.times_s + self.origin_s)

    def heights(self, times_s: Floats) -> Floats:
        """Roughly, each beat's height in its largest lead, as recorded."""
        steps = np.rint((times_s - self.origin_s) * STEPS).astype(int)
        nearby = self.swings.take([steps - 1, steps], axis=1, mode="clip")
        return np.asarray(np.fmax.reduce(nearby, axis=(0, 1), initial=0))

    def timed(self, times_s: Floats) -> tuple[Floats, Floats]:
        """Return each beat's correlation with the template, and its final time.

        A wide beat peaks at different times in different leads, so it is timed in the first that is live.
        """
        is_known = np.array_equal(times_s, self.quick_marks.beats)
        likeness = self._quick_likeness if is_known else self.likeness(times_s)
        if len(self.signal) == 1 or not len(marks := self._first_lead_marks.times_s):
            return likeness.correlation, likeness.times_s
        own = marks[nearest(times_s, marks)]
        distance = np.abs(own - likeness.times_s)
        moved = likeness.is_odd_in_first_lead & (distance > _OTHER_WAVE_S[0]) & (distance < _OTHER_WAVE_S[1])
        return likeness.correlation, np.where(moved, own, likeness.times_s)

    @cached_property
    def _first_lead_marks(self) -> Marks:
        """The sure marks of the quick network on the first lead alone, about the beats that are odd there."""
        beats = self.quick_marks.beats
        odd = np.zeros(self.length_s, bool)
        odd[(beats[self._quick_likeness.is_odd_in_first_lead] - self.origin_s).astype(int)] = True
        if not len(seconds := np.flatnonzero(maximum_filter1d(odd, 5))):
            return NO_MARKS
        spliced = self.signal[0].reshape(-1, RATE)[seconds].reshape(1, -1)
        curve = np.zeros_like(self.survey.curve)
        curve[seconds] = scan(self.networks / "quick.onnx", spliced, 0, len(seconds)).curve
        marks = self.peaks(curve)
        return marks.where(marks.confidence > 0.9)

    @cached_property
    def quick_marks(self) -> Marks:
        return self.peaks(self.survey.curve)

    @cached_property
    def _quick_likeness(self) -> Likeness:
        return self.likeness(self.quick_marks.beats)

    @cached_property
    def quality(self) -> Floats:
        """A row of features for each window; NaN for a window with no usable signal."""
        marks = self.quick_marks
        table = window_quality(
            self.edges_s - self.origin_s,
            Marks(marks.times_s - self.origin_s, marks.confidence),
            self._quick_likeness.correlation,
            self.signal,
            self.survey,
        )
        inner = self.edges_s[:-1] + 0.006, self.edges_s[1:] - 0.006  # the origin is rounded to a sample
        begins, ends = (np.searchsorted(self.unusable.ravel(), times) for times in inner)
        table[(begins == ends) & (begins % 2 == 1)] = np.nan
        return table

    @cached_property
    def best_lead(self) -> Signal:
        """One lead for the engines that take only one: second by second the best, with its beats upright."""
        best = uniform_filter1d(self.survey.lead_weights, 21, axis=0).argmax(axis=1)
        seconds = self.signal.reshape(len(self.signal), -1, RATE)[best, np.arange(len(best))]
        lead: Signal = (seconds * self._template.polarity[best, None]).ravel()
        return lead

    @cached_property
    def _template(self) -> Template:
        times, confidence = self.quick_marks
        surest_fifth = np.sort(confidence)[math.ceil((len(times) - 1) * 4 / 5) :]
        sure = confidence >= surest_fifth.min(initial=0.9)
        return Template.of(self.signal, times[sure] - self.origin_s)


def strips(
    recording: Recording, networks: Path = SHIPPED, span_s: tuple[float, float] | None = None
) -> Iterator[Strip]:
    """Read and survey a recording, or a span of it, one strip at a time."""
    first, last = span_s or (0, recording.duration_s)
    longest = min(_LONGEST_STRIP_S, recording.seconds_at_once)
    length = math.ceil((last - first) / math.ceil((last - first) / longest) / WINDOW_S) * WINDOW_S
    for start in range(0, math.ceil(last - first - 1e-9), length):
        yield Strip.of(recording, first + start, min(first + start + length, last), networks)


def stretches(windows: Iterable[Window]) -> list[Stretch]:
    """Group windows, in their order, into runs of neighbours."""
    keys = ((window.strip, window.number - position) for position, window in enumerate(windows))
    found, position = [], 0
    for (strip, offset), members in groupby(keys):
        count = len(list(members))
        found.append(Stretch(strip, position + offset, position + offset + count))
        position += count
    return found
