"""Conditioning: what is done to a signal once, before any engine sees it.

Whatever its rate, unit, offset or gaps, the signal comes out at 128 Hz, without baseline or mains hum,
with QRS complexes about 1 high and spikes squashed. Every step is local, so chunks of a long record agree.
"""

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

Signal = NDArray[np.float32]

RATE = 128
_BASELINE_SAMPLES = 45  # averaged twice, it takes out what is under about 1.5 Hz


def _hum_basis() -> Signal:
    """Orthonormal waves over a second, at 50 and 60 Hz, whose height and phase may drift."""
    time = np.linspace(-0.5, 0.5, RATE, endpoint=False)
    waves = [np.exp(2j * np.pi * hertz * time) * time**power for hertz in (50, 60) for power in range(3)]
    return np.linalg.qr(np.concatenate([np.real(waves), np.imag(waves)]).T).Q.astype(np.float32)


_HUM = _hum_basis()


def condition(raw: Signal, fs: float) -> Signal:
    """Return `raw` (leads, samples; NaN where missing) at `RATE`, zero-padded to whole seconds."""
    resampled = np.stack([_resample(bridge_gaps(lead), fs) for lead in raw])
    return normalise(resampled)


def normalise(signal: Signal) -> Signal:
    """Remove baseline and hum from `signal` (leads, samples at `RATE`), scale it locally and compress it."""
    baseline = uniform_filter1d(signal, _BASELINE_SAMPLES, mode="nearest")
    baseline = uniform_filter1d(baseline, _BASELINE_SAMPLES, mode="nearest")
    leads, length = signal.shape
    waves = np.zeros((leads, length + -length % RATE), np.float32)
    np.subtract(signal, baseline, out=waves[:, :length])

    seconds = waves.reshape(leads, -1, RATE)
    seconds -= seconds @ _HUM @ _HUM.T
    gain = 1 / _qrs_height(np.abs(seconds).max(axis=2))
    gain = np.concatenate([gain, gain[:, -1:]], axis=1)
    ramp = np.arange(RATE, dtype=np.float32) / RATE
    seconds *= gain[:, :-1, None] + np.diff(gain)[:, :, None] * ramp
    return np.arcsinh(waves, out=waves)


def _qrs_height(maxima: Signal) -> Signal:
    nearby, wide = _ranked(maxima, seconds=9), _ranked(maxima, seconds=41)
    # The floors keep P waves in a pause, and rounding errors in a flat line, from growing into beats.
    height: Signal = np.maximum(nearby[:, :, 5], 0.2 * wide[:, :, 28])
    return np.maximum(height, 1e-3 * nearby[:, :, 8] + np.float32(1e-20))


def _ranked(values: Signal, *, seconds: int) -> Signal:
    """Return (leads, time, `seconds`): the values about each second in order, mirrored at the ends."""
    mirrored = np.concatenate([values, values[:, ::-1]], axis=1)
    around = np.arange(values.shape[1])[:, None] + np.arange(seconds) - seconds // 2
    return np.sort(mirrored.take(around, axis=1, mode="wrap"), axis=2)


def live_leads(raw: Signal) -> Signal:
    """Leave out the leads that are flat or missing throughout, unless all are."""
    if len(raw) == 1:
        return raw
    live = np.fmax.reduce(raw, axis=1) > np.fmin.reduce(raw, axis=1)
    return raw[live] if live.any() and not live.all() else raw


def first_live_lead(raw: Signal) -> NDArray[np.float64]:
    """What an outside engine gets: one lead as it was recorded, but with its gaps bridged."""
    return bridge_gaps(live_leads(raw)[0]).astype(np.float64)


def bridge_gaps(lead: Signal) -> Signal:
    """Replace missing samples by straight lines."""
    known = np.isfinite(lead)
    if known.all():
        return lead
    if not known.any():
        return np.zeros_like(lead)
    bridged = lead.copy()
    bridged[~known] = np.interp(np.flatnonzero(~known), np.flatnonzero(known), lead[known])
    return bridged


def _resample(lead: Signal, fs: float) -> Signal:
    # The resampler takes the signal to be zero beyond its ends, so an offset there would ring like a beat.
    levelled = np.zeros(len(lead) + int(fs), np.float32)
    np.subtract(lead, lead[0], out=levelled[: len(lead)])
    levelled[len(lead) :] = levelled[len(lead) - 1]
    resampled: Signal = soxr.resample(levelled, fs, RATE)
    return resampled[: max(1, round(len(lead) * RATE / fs))]
