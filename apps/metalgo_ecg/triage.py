"""Triage: is the heart beating, and how fast? A Constrained Substitute for the full analysis."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from os import PathLike
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from metalgo import Batch, EngineError, Failure, Profile, Run, UsageError
from metalgo.arrays import Floats, Mask, objects
from metalgo.engines import failed
from metalgo.files import StrPath
from metalgo_ecg.conditioning import RATE, Signal, condition, live_leads
from metalgo_ecg.detection import find_beats
from metalgo_ecg.io import Recording, as_recording, open_recording
from metalgo_ecg.networks import SHIPPED, curve_peaks, scan
from metalgo_ecg.profiles import Setup

PROFILE = SHIPPED / "triage.profile"
TOLERANCE_BPM = 5
WINDOW_S = 10
_MARGIN_S = 5
_WINDOWS_AT_ONCE = 200
_SURE = 0.9


@dataclass(frozen=True, eq=False)
class Triage:
    """The heart rate in ten-second windows.

    Attributes:
        edges_s: where each window begins, and where the last ends.
        rates_bpm: each window's rate; NaN where it is flat, missing, only noise or without beats.
        using: the engine that was asked first. The full analysis answers where it is in doubt.
    """

    edges_s: Floats = field(repr=False)
    rates_bpm: Floats = field(repr=False)
    using: str

    @property
    def window_beating(self) -> Mask:
        return ~np.isnan(self.rates_bpm)

    @property
    def beating(self) -> bool:
        """Whether any window has a heartbeat. See `beating_share` for how much of the time."""
        return bool(self.window_beating.any())

    @property
    def beating_share(self) -> float:
        return float(np.average(self.window_beating, weights=np.diff(self.edges_s)))

    @property
    def rate_bpm(self) -> float:
        """The mean over the windows with a heartbeat, or NaN."""
        seen = self.window_beating
        lengths = np.diff(self.edges_s)[seen]
        return float(np.average(self.rates_bpm[seen], weights=lengths)) if seen.any() else np.nan


class Window(NamedTuple):
    recording: Recording
    start_s: float
    stop_s: float


@dataclass(frozen=True)
class RateEngine:
    """`rates(recording, edges_s)` gives a rate for each window, NaN for none, or infinity if in doubt."""

    name: str
    rates: Callable[[Recording, Floats], Floats]

    def __call__(self, items: Batch, run: Run) -> Iterator[float | Failure]:
        doubt = Failure(self.name, "in doubt")
        for _, group in groupby(enumerate(items), _stretch):
            stretch = [window for _, window in group]
            edges = np.array([*(window.start_s for window in stretch), stretch[-1].stop_s])
            for rate in self.rates(stretch[0].recording, edges).tolist():
                yield doubt if rate == np.inf else rate


def triage(
    record: StrPath | Recording | ArrayLike,
    fs: float | None = None,
    *,
    leads: Sequence[str | int] | None = None,
) -> Triage:
    """Say whether the heart beats, and how fast, in a file, a recording, or a signal sampled at `fs` Hz."""
    if isinstance(record, Recording):
        recording = record
    elif isinstance(record, str | PathLike):
        recording = open_recording(record, fs=fs, leads=leads)
    elif fs is None:
        raise UsageError("a signal needs its sampling rate; give fs")
    else:
        recording = as_recording(record, fs, leads=leads)
    profile, items = _shipped(), windows(recording)
    outputs = Run(objects(items)).ask(profile.systems["triage"])
    if len(failures := outputs[failed(outputs)]):
        raise EngineError(f"no engine could read this recording ({failures[0]})")
    edges = np.array([*(window.start_s for window in items), recording.duration_s])
    return Triage(edges, outputs.astype(float), profile.settings["chosen"])


def windows(recording: Recording) -> list[Window]:
    """A last window of under half the length joins the one before it."""
    starts = np.arange(0, max(recording.duration_s - WINDOW_S / 2, 1), WINDOW_S).tolist()
    stops = [*starts[1:], recording.duration_s]
    return [Window(recording, *span) for span in zip(starts, stops, strict=True)]


def window_rates(times_s: Floats, intervals_s: Floats, edges_s: Floats) -> Floats:
    """60 over the mean of the intervals, NaN ones aside, that lie wholly in each window."""
    window = np.searchsorted(edges_s, times_s, side="right")
    kept = (np.diff(window) == 0) & ~np.isnan(intervals_s)
    counts, seconds = (
        np.bincount(window[1:][kept], weights, len(edges_s) + 1)[1:-1]
        for weights in (None, intervals_s[kept])
    )
    return 60 * counts / np.where(counts > 0, seconds, np.nan)


@cache
def _shipped() -> Profile:
    return Profile.load(PROFILE, ENGINES, app="ecg triage")


@cache
def _setup() -> Setup:
    return Setup.of(None, None)


def _stretch(numbered: tuple[int, Window]) -> tuple[int, int, int]:
    position, window = numbered
    number = round(window.start_s / WINDOW_S)
    return id(window.recording), number - position, number // _WINDOWS_AT_ONCE


def _full(recording: Recording, edges_s: Floats) -> Floats:
    beats = find_beats(recording, _setup(), None, (edges_s[0], edges_s[-1]))
    return window_rates(beats.times_s, beats.intervals_s, edges_s)


def _conditioned(recording: Recording, edges_s: Floats, leads: int | None) -> tuple[Signal, Floats]:
    """The first live leads around the windows, and the edges counted from the start of that signal."""
    origin_s, fs = max(edges_s[0] - _MARGIN_S, 0), recording.fs
    raw = recording.read(round(origin_s * fs), round((edges_s[-1] + _MARGIN_S) * fs))
    return condition(live_leads(raw)[:leads], fs), edges_s - origin_s


def _doubted(times_s: Floats, edges_s: Floats, sure: Mask) -> Floats:
    """Rates, but a cheap engine has no say on a pause, a gap or a silence. `sure` is by second."""
    rates = window_rates(times_s, np.diff(times_s), edges_s)
    marks = np.sort(np.r_[times_s, edges_s])
    longest = np.maximum.reduceat(np.diff(marks, append=marks[-1]), np.searchsorted(marks, edges_s))[:-1]
    trusted = np.logical_and.reduceat(sure[: int(np.ceil(edges_s[-1]))], edges_s[:-1].astype(int))
    return np.where(trusted & (longest < 2.5) & ~np.isnan(rates), rates, np.inf)


def _quick(recording: Recording, edges_s: Floats, leads: int | None = None) -> Floats:
    signal, edges = _conditioned(recording, edges_s, leads)
    survey = scan(SHIPPED / "quick.onnx", signal, 0, signal.shape[1] // RATE)
    times, _ = curve_peaks(survey.curve.ravel(), floor=0.5)
    return _doubted(times, edges, uniform_filter1d(survey.presence, 5) > _SURE)


def _quick_one_lead(recording: Recording, edges_s: Floats) -> Floats:
    return _quick(recording, edges_s, 1)


def _slope(recording: Recording, edges_s: Floats) -> Floats:
    """Peaks of the squared slope, trusted where they stand well above the rest of the signal."""
    signal, edges = _conditioned(recording, edges_s, 1)
    energy = uniform_filter1d(np.gradient(signal[0]) ** 2, 12).reshape(-1, 4).mean(axis=1)
    seconds = energy.reshape(-1, RATE // 4)
    height = uniform_filter1d(seconds.max(axis=1), 5)
    peaks = (energy == maximum_filter1d(energy, 15)) & (seconds > 0.15 * height[:, None]).ravel()
    floor = uniform_filter1d(np.sort(seconds, axis=1)[:, RATE // 8], 5)
    return _doubted(np.flatnonzero(peaks) * 4 / RATE, edges, height > 20 * floor)


ENGINES = (
    RateEngine("full", _full),  # the reference
    RateEngine("quick", _quick),
    RateEngine("quick-one-lead", _quick_one_lead),
    RateEngine("slope", _slope),
)
