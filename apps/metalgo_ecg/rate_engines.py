"""The engines of triage. Each gives a heart rate for a window, or says that it is in doubt."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from metalgo import Batch, Failure, Run
from metalgo.arrays import Floats, Mask
from metalgo_ecg.conditioning import RATE, Signal, bridge_gaps, condition, live_leads
from metalgo_ecg.detection import find_beats
from metalgo_ecg.io import Recording
from metalgo_ecg.marks import covered, joined, within
from metalgo_ecg.networks import SHIPPED, curve_peaks, scan
from metalgo_ecg.pauses import FAINT
from metalgo_ecg.profiles import Setup
from metalgo_ecg.rhythm.profiles import shipped_profile
from metalgo_ecg.rhythm.windows import Part
from metalgo_ecg.strips import WINDOW_S
from metalgo_ecg.usability import step_swings

_MARGIN_S = 3
_SURE = 0.9
_SLOPE_SILENCE_S, _QUICK_SILENCE_S = 2.5, 7  # the longest pause that each may vouch for
_SLOPE_HZ = 90
_EVEN = (0.55, 1.7)  # an interval further from those about it may hold a false or a missed beat
_NO_BEAT, _BEAT, _SPIKE = 0.05, 0.3, 6  # slope energies, of the usual beat's
_MOST_BUSY = 0.4  # the share of a window's time that may have more energy than no beat


class Window(NamedTuple):
    recording: Recording
    start_s: float
    stop_s: float


@dataclass(frozen=True)
class RateEngine:
    """`rates(recording, spans)` gives a rate for each span, NaN for none, or infinity if in doubt."""

    name: str
    rates: Callable[[Recording, Floats], Floats]

    def __call__(self, items: Batch, run: Run) -> Iterator[float | Failure]:
        doubt = Failure(self.name, "in doubt")
        for recording, windows in groupby(items, lambda window: window.recording):
            for rate in self.rates(recording, np.array([window[1:] for window in windows])).tolist():
                yield doubt if rate == np.inf else rate


def window_rates(times_s: Floats, intervals_s: Floats, edges_s: Floats) -> Floats:
    """60 over the mean of the intervals, NaN ones aside, that lie wholly in each window."""
    window = np.searchsorted(edges_s, times_s, side="right")
    kept = (np.diff(window) == 0) & ~np.isnan(intervals_s)
    counts, seconds = (
        np.bincount(window[1:][kept], weights, len(edges_s) + 1)[1:-1]
        for weights in (None, intervals_s[kept])
    )
    return 60 * counts / np.where(counts > 0, seconds, np.nan)


def _full(recording: Recording, spans: Floats) -> Floats:
    """The full analysis's beats. In ventricular flutter the heart does not count as beating."""
    rates = []
    for start, stop in joined(spans).tolist():
        around = max(start - WINDOW_S, 0), min(stop + WINDOW_S, recording.duration_s)  # to see a pause's ends
        beats = find_beats(recording, _setup(), None, around)
        edges = np.r_[spans[within(spans[:, 0], np.array([start, stop])), 0], stop]
        flutter = Part(recording, edges).ventricular(shipped_profile().settings["ventricular"])
        is_fluttering = covered(edges, joined(flutter)) > np.diff(edges) / 2
        rates.append(np.where(is_fluttering, np.nan, window_rates(beats.times_s, beats.intervals_s, edges)))
    return np.concatenate(rates)


def _quick(recording: Recording, spans: Floats) -> Floats:
    """The quick network, run once over the windows and their margins, put end to end."""
    fs = recording.fs
    bounds = np.rint(np.clip(joined(spans + np.array([-_MARGIN_S, _MARGIN_S])) * fs, 0, recording.length))
    pieces = [recording.read(first, stop) for first, stop in bounds.astype(int).tolist()]
    for earlier, piece in pairwise(pieces):
        piece += np.nan_to_num(earlier[:, -1:] - piece[:, :1])
    left_out_s = (bounds[:, 1] - np.cumsum(np.diff(bounds))) / fs
    spliced = spans - left_out_s[np.searchsorted(bounds[:, 1], spans[:, 0] * fs), None]

    raw = live_leads(np.hstack(pieces))
    signal = condition(raw, fs)
    survey = scan(SHIPPED / "quick.onnx", signal, 0, signal.shape[1] // RATE)
    times, _ = curve_peaks(survey.curve.ravel(), floor=0.5)
    unseen = np.flatnonzero(uniform_filter1d(survey.presence, 5) <= _SURE) + 0.5
    missing = np.flatnonzero(np.isnan(raw).all(axis=0)) / fs
    is_clear = _count(np.sort(np.r_[unseen, missing]), spliced) == 0
    # Scaling would make beats of P waves that stand alone.
    probes = np.linspace(0, max(recording.duration_s - 2, 0), 8)
    usual = np.quantile([_height(recording, start, start + 2) for start in probes], 0.75)
    is_faint = np.array([_height(recording, start, stop) < FAINT * usual for start, stop in spans])
    return _trusted_rates(times, spliced, is_clear & ~is_faint, _QUICK_SILENCE_S)


def _height(recording: Recording, start_s: float, stop_s: float) -> float:
    raw = recording.read(int(start_s * recording.fs), int(stop_s * recording.fs) + 1)
    return float(np.fmax.reduce(step_swings(raw, recording.fs), axis=None, initial=0))


def _slope(recording: Recording, spans: Floats) -> Floats:
    """Peaks of the first live lead's squared slope, trusted where each is clearly a beat or clearly none."""
    fs, step = recording.fs, round(recording.fs / _SLOPE_HZ)
    lead, frame_s = live_leads(recording.read())[0], 3 * step / fs
    energy = _slope_energy(bridge_gaps(lead), step)
    starts = np.arange(0, len(energy), round(2 / frame_s))
    if len(starts) < 3:
        return np.full(len(spans), np.inf)
    usual = median_filter(np.maximum.reduceat(energy, starts), 5)
    usual = np.maximum(usual, 0.2 * np.median(usual) + 1e-30)  # or P waves alone would pass for beats
    energy /= np.repeat(usual, np.diff(starts, append=len(energy)))

    busy = np.flatnonzero(energy > _NO_BEAT)
    peaks = busy[energy[busy] == maximum_filter1d(energy, 2 * round(0.2 / frame_s) + 1)[busy]]
    is_beat, times = (energy[peaks] > _BEAT) & (energy[peaks] < _SPIKE), (peaks + 0.5) * frame_s
    beats = times[is_beat]
    ratio = np.diff(beats) / median_filter(np.diff(beats), 9)
    uneven = beats[1:][(ratio < _EVEN[0]) | (ratio > _EVEN[1])]
    unclear = np.sort(np.r_[times[~is_beat], uneven, np.flatnonzero(np.isnan(lead)) / fs])
    is_calm = _count(busy * frame_s, spans) * frame_s < _MOST_BUSY * np.diff(spans)[:, 0]
    return _trusted_rates(beats, spans, is_calm & (_count(unclear, spans) == 0), _SLOPE_SILENCE_S)


def _slope_energy(lead: Signal, step: int) -> Signal:
    """For each frame of three steps. Products with ones are NumPy's quickest sums over short rows."""
    coarse = lead[: len(lead) // (3 * step) * 3 * step].reshape(-1, step) @ np.ones(step, np.float32)
    slope = np.zeros_like(coarse)
    slope[1:-1] = coarse[2:] - coarse[:-2]
    energy: Signal = (slope * slope).reshape(-1, 3) @ np.ones(3, np.float32)
    energy[1:-1] += energy[:-2] + energy[2:]
    return energy


def _trusted_rates(times_s: Floats, spans: Floats, is_sure: Mask, longest_s: float) -> Floats:
    """Rates, but a cheap engine has no say on a long silence."""
    marks = np.sort(np.r_[times_s, spans.ravel()])
    silences = (marks[:-1] + marks[1:])[np.diff(marks) >= longest_s] / 2
    rates = window_rates(times_s, np.diff(times_s), spans.ravel())[::2]
    return np.where(is_sure & (_count(silences, spans) == 0) & ~np.isnan(rates), rates, np.inf)


def _count(times_s: Floats, spans: Floats) -> Floats:
    return np.diff(np.searchsorted(times_s, spans))[:, 0].astype(float)


@cache
def _setup() -> Setup:
    return Setup.of()


FULL, QUICK, SLOPE = RateEngine("full", _full), RateEngine("quick", _quick), RateEngine("slope", _slope)
ENGINES = (FULL, QUICK, SLOPE)
