"""Templates: the typical beats of a recording, aligned and corrected for heart rate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import butter, sosfiltfilt

from metalgo import InputError
from metalgo.arrays import Floats
from metalgo_ecg.conditioning import bridge_gaps
from metalgo_ecg.detection import find_beats
from metalgo_ecg.io import Recording
from metalgo_ecg.profiles import Setup

TIMES_S = np.arange(-48, 84) / 200
QRS = np.abs(TIMES_S) <= 0.06
_LONGEST_S = 300
_FEWEST_BEATS, _MOST_BEATS = 3, 40


@dataclass(frozen=True, eq=False)
class Template:
    """`beats` are rows of unit length, sampled at `TIMES_S`; `noisy` if most are above the low tier."""

    beats: Floats
    noisy: bool = False

    @cached_property
    def average(self) -> Floats:
        return unit(self.beats.mean(axis=0))


def unit(waves: Floats) -> Floats:
    """Centre each row and scale it to length 1, so that dot products are correlations."""
    centred = waves - waves.mean(axis=-1, keepdims=True)
    scaled: Floats = centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-30)
    return scaled


def template_of(recording: Recording) -> Template:
    """Take the beats of the first lead's first five minutes that are most like their median."""
    fs = recording.fs
    lead = bridge_gaps(recording.read(0, round(_LONGEST_S * fs))[0]).astype(float)
    if not np.ptp(lead):
        raise InputError(
            f"identity needs ECG in the first lead, and {recording.leads[0]} is flat; give --lead"
        )
    found = find_beats(recording, Setup.of(), None, (0, len(lead) / fs))
    whole = (found.times_s > 0.3) & (found.times_s < len(lead) / fs - 0.5)
    if whole.sum() < _FEWEST_BEATS:
        raise InputError(f"identity needs {_FEWEST_BEATS} whole beats, and this recording has {whole.sum()}")
    clean = sosfiltfilt(butter(4, 35, fs=fs, output="sos"), lead)
    clean = sosfiltfilt(butter(2, 1, "highpass", fs=fs, output="sos"), clean)
    wave = CubicSpline(np.arange(len(clean)) / fs, clean)
    times = _aligned(wave, found.times_s[whole])
    beats = unit(wave(times[:, None] + _offsets(float(np.median(np.diff(times))))))
    likeness = beats @ np.median(beats, axis=0)
    kept = np.argsort(-likeness)[: np.clip(round(0.75 * len(beats)), _FEWEST_BEATS, _MOST_BEATS)]
    return Template(beats[np.sort(kept)], noisy=bool(np.mean(found.tiers[whole] != "low") > 0.5))


def _aligned(wave: CubicSpline, times: Floats) -> Floats:
    """Move each beat to the top of its R wave, or to its trough where there is hardly an R wave."""
    shifts = np.arange(-60, 61) / 1000
    nearby = wave(times[:, None] + shifts)
    sign = 1 if np.median(nearby.max(axis=1)) > -0.25 * np.median(nearby.min(axis=1)) else -1
    moved: Floats = times + shifts[(sign * nearby).argmax(axis=1)]
    return moved


def _offsets(interval_s: float) -> Floats:
    """Where to sample a beat, so that its T wave lies where it would at 75 beats a minute."""
    stretch = np.clip(np.sqrt(interval_s / 0.8), 0.7, 1.2)
    offsets: Floats = TIMES_S + (stretch - 1) * np.maximum(TIMES_S - 0.05, 0)
    return offsets
