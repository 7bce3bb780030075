"""What the engines know of a window: the timing of its beats, their shape, and the signal's quality."""

import numpy as np

from metalgo.arrays import Floats
from metalgo_ecg.conditioning import RATE, Signal

TIMING, SHAPE, QUALITY, EVERYTHING = slice(0, 28), slice(28, 64), slice(64, 80), slice(0, 80)
_FEWEST_BEATS = 4
_AROUND = np.arange(-40, 56)  # samples about a beat
_P, _QRS, _T = slice(6, 32), slice(30, 52), slice(52, 96)


def describe(signal: Signal, times_s: Floats, intervals_s: Floats, confidence: Floats) -> Floats:
    """Return a row of features, NaN where there are too few beats. Times count from the start of `signal`."""
    row, length = np.full(EVERYTHING.stop, np.nan), signal.shape[1] / RATE
    intervals = intervals_s[intervals_s > 0]
    row[-2:] = len(times_s) / length, intervals.sum() / length
    if len(intervals) >= _FEWEST_BEATS - 1:
        leads = signal.take(np.rint(times_s * RATE).astype(int)[:, None] + _AROUND, axis=1, mode="clip")
        leads -= leads.mean(axis=2, keepdims=True)
        typical = np.sort(leads, axis=1)[:, len(times_s) // 2]
        # The first lead, usually II, shows P waves best: another must be clearly cleaner to be chosen.
        unrest = np.abs(leads - typical[:, None]).mean(axis=(1, 2)) / (np.ptp(typical, axis=1) + 1e-9)
        unrest[np.ptp(typical, axis=1) < 0.05] = np.inf
        unrest[0] /= 2
        lead = unrest.argmin()
        sign = 1 if typical[lead, _QRS].max() >= -typical[lead, _QRS].min() else -1
        beats, template = sign * leads[lead], sign * typical[lead]
        row[:-2] = [*_timing(intervals), *_shape(beats, template), *_quality(beats, template, confidence)]
    return row


def _timing(intervals: Floats) -> list[float]:
    least, low, median, high, most = _ranks(intervals, 0, 0.2, 0.5, 0.8, 1)
    relative = intervals / median
    steps = np.diff(relative)
    change = np.abs(steps)
    near = np.abs(intervals[:, None] - intervals) < 0.03
    pairs = len(intervals) * (len(intervals) - 1)
    repeats = ((near[1:, 1:] & near[:-1, :-1]).sum() - len(steps)) / pairs
    jumps = intervals[1:] / intervals[:-1]
    spread = [*_ranks(change, 0.1, 0.25, 0.5, 0.75, 0.9, 1), relative.std(), (high - low) / median]
    spread += _ranks(np.abs(relative[2:] - relative[:-2]), 0.25, 0.5)
    centred = relative - relative.mean()
    return [
        *np.log([least, low, median, high, most, least / median, most / median, jumps.min(), jumps.max()]),
        *np.log(np.array(spread) + 0.005),
        *(max(median - 1.1, 0), max(0.63 - median, 0)),
        *((change > 0.05).mean(), (relative < 0.85).mean(), (steps[1:] * steps[:-1] < 0).mean()),
        *((near.sum() - len(intervals)) / pairs, np.sqrt(repeats)),
        *(centred[lag:] @ centred[:-lag] / (centred @ centred + 1e-9) for lag in (1, 2)),
    ]


def _shape(beats: Signal, template: Signal) -> list[float]:
    atrial = beats[:, _P] - beats[:, _P].mean(axis=1, keepdims=True)
    wave, residue = template[_P], _ranks(np.diff(atrial, axis=0).std(axis=1), 0.3)[0]
    return [
        *template[4:76].reshape(24, 3).mean(axis=1),
        *np.log(np.array([np.ptp(wave), residue, np.ptp(wave) / (residue + 1e-3)]) + 1e-3),
        *_ranks(_likeness(atrial, wave), 0.1, 0.3, 0.6),
        *(float(wave.argmax()), float(template[_T].argmax()), float(np.ptp(template[_T]))),
        float(np.abs(np.diff(template[_QRS])).max() / (np.ptp(template[_QRS]) + 1e-6)),
        float(np.abs(template[_QRS]).sum() / (np.ptp(template[_QRS]) + 1e-6)),
        float(template[_QRS].min()),
    ]


def _quality(beats: Signal, template: Signal, confidence: Floats) -> list[float]:
    likeness = _likeness(beats[:, _QRS], template[_QRS])
    doubts = [
        *_ranks(1 - likeness, 0.5, 0.85, 1),
        *_ranks(1 - _likeness(beats, template), 0.2, 0.5, 0.9),
        *_ranks(1 - confidence, 0.5, 0.9, 1),
        *_ranks(np.abs(np.diff(beats[:, _T])).mean(axis=1), 0.5, 1),
        *_ranks(np.abs(np.ptp(beats[:, _QRS], axis=1) - np.ptp(template[_QRS])), 0.5, 1),
        ((1 - likeness) * (confidence > 0.95)).max(),
    ]
    return list(np.log(np.maximum(doubts, 0) + 1e-3))


def _likeness(pieces: Signal, shape: Signal) -> Floats:
    pieces, shape = pieces - pieces.mean(axis=1, keepdims=True), shape - shape.mean()
    correlation: Floats = pieces @ shape / np.sqrt((pieces**2).sum(axis=1) * (shape @ shape) + 1e-12)
    return correlation


def _ranks(values: Floats, *shares: float) -> list[float]:
    """Nearest-rank quantiles, many times quicker than NumPy's on a few dozen values."""
    ordered = sorted(values.tolist())
    return [ordered[round(share * (len(ordered) - 1))] for share in shares]
