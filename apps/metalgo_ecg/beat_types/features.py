"""Describing each beat: its timing, its likeness to the dominant beat, and its waveform."""

import numpy as np
import soxr
from scipy.ndimage import median_filter, percentile_filter, uniform_filter1d

from metalgo.arrays import Floats, Integers, Mask
from metalgo_ecg.beat_types.prematurity import SIGNS, ectopy_odds, signs
from metalgo_ecg.conditioning import RATE, Signal, bridge_gaps, live_leads
from metalgo_ecg.detection import Beats
from metalgo_ecg.io import Recording

TIMING, TEMPLATE, WAVEFORM, ECTOPY, WIDTH = slice(0, 15), slice(15, 33), slice(33, 65), 65, 66
DESCRIPTION = slice(0, WAVEFORM.stop)  # all that the networks and trees may see
IRREGULARITY = 0  # a column, like ECTOPY, which holds the log odds of S
LEADS = 2
_CHUNK_S = 600
_OFFSETS = np.arange(-36, 52)
_QRS = slice(24, 50)
_PARTS = (slice(4, 26), _QRS, slice(50, 88))  # P, QRS and T
_SHOWN = np.r_[8:24:4, 24:44, 44:52:2, 56:88:8]


def describe(recording: Recording, beats: Beats) -> Signal:
    """Return (beats, `LEADS`, `WIDTH`), from the first live leads. A lone lead is given twice."""
    table, ectopy = measure(recording, beats)
    if len(beats):
        table[:, :, ECTOPY] = ectopy_odds(ectopy)[:, None]
    return table


def measure(recording: Recording, beats: Beats) -> tuple[Signal, Signal]:
    """Return the features without the odds of ectopy, and the signs that those are judged from."""
    table, ectopy = (np.zeros((len(beats), LEADS, width), np.float32) for width in (WIDTH, SIGNS))
    if not len(beats):
        return table, ectopy
    logs = log_intervals(beats.intervals_s)
    table[:, :, TIMING] = timing = _timing(logs)[:, None]
    chunks = int(np.ptp(beats.times_s) // _CHUNK_S) + 1
    edges = np.linspace(beats.samples[0], beats.samples[-1] + 1, chunks + 1)
    bounds = np.searchsorted(beats.samples, edges)
    for part in map(slice, bounds[:-1], bounds[1:]):
        if part.stop > part.start:
            on_time = timing[part, 0, 1] > -0.1
            leads = _waves(recording, beats.samples[part])
            shapes = [_shapes(waves, on_time) for waves in leads]
            table[part, :, TEMPLATE.start : WAVEFORM.stop] = np.stack(shapes, axis=1)
            ectopy[part] = signs(logs[part.start : part.stop + 1], np.array(leads))
    return table, ectopy


def log_intervals(intervals_s: Floats) -> Floats:
    """The intervals before and after every beat, with the typical one for those unknown."""
    known = np.isfinite(intervals_s)
    typical = np.median(intervals_s[known]) if known.any() else 1.0
    intervals = np.r_[typical, np.where(known, intervals_s, typical), typical]
    logs: Floats = np.log(np.clip(intervals, 0.2, 3))
    return logs


def _timing(logs: Floats) -> Floats:
    """Log ratios of the intervals around each beat to the patient's own."""
    pairs = np.log(uniform_filter1d(np.exp(logs), 2))
    near, wide = (median_filter(pairs, size, mode="reflect")[:-1] for size in (11, 201))
    padded = np.pad(logs, 4, mode="edge")
    before, after, earlier = logs[:-1], logs[1:], padded[3:-6]
    # Bigeminy and its kin repeat at some lag, and fibrillation at none.
    changes = [median_filter(np.abs(logs - padded[4 - lag : -4 - lag]), 41)[:-1] for lag in (1, 2, 3, 4)]
    irregularity = np.min(changes, axis=0)
    surprise = np.arcsinh(np.array([before - near, before - earlier, after - before]) / (irregularity + 0.02))
    ratios = [before - near, after - near, before - wide, after - wide, before - earlier, after - before]
    # A run of early beats drags the local median with it, so these look further, or at the long intervals.
    usual, slow = median_filter(pairs, 1501, mode="reflect")[:-1], percentile_filter(logs, 85, 61)[:-1]
    ratios += [before - usual, after - usual, before - slow]
    return np.column_stack([irregularity, *ratios, earlier - wide, changes[0], *surprise])


def _waves(recording: Recording, samples: Integers) -> list[Signal]:
    """For each lead, (beats, samples at `RATE`) without baseline."""
    margin = int(recording.fs)
    start = max(int(samples[0]) - margin, 0)
    centres = np.rint((samples - start) * RATE / recording.fs).astype(int)
    waves = []
    for raw in live_leads(recording.read(start, int(samples[-1]) + margin))[:LEADS]:
        lead = bridge_gaps(raw)
        lead = soxr.resample(np.pad(lead - lead[0], (0, margin), mode="edge"), recording.fs, RATE)
        lead -= uniform_filter1d(uniform_filter1d(lead, 91), 91)
        cut = lead.take(centres[:, None] + _OFFSETS, mode="clip")
        waves.append(cut - np.median(cut[:, 12:60], axis=1, keepdims=True))
    return waves


def _shapes(waves: Signal, on_time: Mask) -> Floats:
    """Compare beats with the median of those that are not early, which also sets the unit and polarity."""
    dominant = np.median(waves[on_time] if on_time.any() else waves, axis=0)
    scale = (np.ptp(dominant[_QRS]) or 1) * (1 if dominant[_QRS].max() >= -dominant[_QRS].min() else -1)
    waves, dominant = waves / scale, dominant / scale
    columns = []
    for part in _PARTS:
        own, usual = waves[:, part], dominant[part]
        own, usual = own - own.mean(axis=1, keepdims=True), usual - usual.mean()
        size, usual_size = np.linalg.norm(own, axis=1) + 1e-3, np.linalg.norm(usual) + 1e-3
        distance = np.log(np.linalg.norm(own - usual, axis=1) + 0.02)
        correlation = own @ usual / size / usual_size
        unusual = distance - median_filter(distance, 61, mode="reflect")
        columns += [correlation, np.log(size / usual_size), distance, distance - np.median(distance), unusual]
    width, usual_width = _width(waves), _width(dominant[None])
    columns += [width, width - usual_width, np.log(np.ptp(waves[:, _QRS], axis=1) + 0.02)]
    return np.column_stack([*columns, np.arcsinh(waves[:, _SHOWN])])


def _width(waves: Signal) -> Floats:
    """The log of a QRS complex's size over that of its slope."""
    qrs = waves[:, _QRS]
    width: Floats = np.log((qrs.std(axis=1) + 1e-3) / (np.diff(qrs).std(axis=1) + 1e-3))
    return width
