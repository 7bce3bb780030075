"""Training strips: labelled records, bent in time and shape, with every kind of trouble added."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from metalgo_ecg.conditioning import RATE, Signal

SOURCE_RATE = 256  # twice the working rate, so that linear interpolation stretches cleanly
Times = NDArray[np.float64]


@dataclass
class Source:
    """A fully labelled stretch: (leads, samples) at `SOURCE_RATE`, QRS about 1 from peak to peak."""

    signal: Signal
    beats: Times
    doubtful: NDArray[np.bool_]  # beats that may not be there, or not where they are marked


@dataclass
class Strip:
    signal: Signal
    beats: Times
    doubtful: NDArray[np.bool_]
    present: NDArray[np.bool_]  # for each sample: does any lead hold ECG?


def make_strip(source: Source, noises: list[list[Signal]], leads: int, seconds: int, rng: Generator) -> Strip:
    time = np.arange(seconds * RATE) / RATE
    clean, beats, doubtful = _retime(source, time, rng)
    signal = np.stack([_reshape(lead, beats, time, rng) for lead in _pick_leads(clean, leads, rng)])

    attached = np.ones(signal.shape, bool)
    if rng.random() < 0.16:
        attached[:] = ~_stretch(time, rng, 3, 40) if rng.random() < 0.4 else False
    if leads > 1 and rng.random() < 0.3:
        attached[rng.integers(leads)] &= ~_stretch(time, rng, 2, 90)
    signal *= attached
    signal += rng.standard_normal(signal.shape, np.float32) * _log_uniform(rng, 0.001, 0.02)
    if not attached.any() and rng.random() < 0.5:
        signal += [_open_circuit(time, rng) for _ in range(leads)]
    elif rng.random() < 0.75 or not attached.all():
        signal += noise(noises, leads, time, rng)
    for lead, on in zip(signal, attached, strict=True):
        _damage(lead, time, rng)
        if rng.random() < 0.3 and not on.all():
            lead[~on] = lead[np.argmin(on)] + rng.choice([0, rng.normal(0, 3)])

    present = attached.any(axis=0)
    kept = present[(beats * RATE).astype(int)]
    return Strip(signal, beats[kept], doubtful[kept], present)


def noise(noises: list[list[Signal]], leads: int, time: Times, rng: Generator) -> Signal:
    """Noise from -8 to 20 dB under a QRS of height 1, steady or in bursts.

    `noises` holds recordings of electrode motion, of muscle, of baseline wander, and of hand-held leads.
    """
    total = np.zeros((leads, len(time)), np.float32)
    for _ in range(rng.choice([1, 2], p=[0.7, 0.3])):
        kind = rng.choice(5, p=[0.48, 0.12, 0.04, 0.16, 0.2])
        if kind < len(noises):
            part = _recorded_noise(noises[kind], leads, len(time), rng)
        else:
            part = np.stack([_synthetic_noise(time, rng) for _ in range(leads)])
            part /= (part - uniform_filter1d(part, RATE)).std() + 1e-9
        snr_db = rng.uniform(-8, 8 if rng.random() < 0.5 else 20) + rng.normal(0, 2.5, (leads, 1))
        part *= 10 ** (-snr_db / 20) / np.sqrt(8)
        if rng.random() < 0.35:
            bursts = np.any([_stretch(time, rng, 0.3, 15) for _ in range(rng.integers(1, 5))], axis=0)
            part *= uniform_filter1d(bursts.astype(np.float32), 16)
        total += part
    return total


def _retime(source: Source, time: Times, rng: Generator) -> tuple[Signal, Times, NDArray[np.bool_]]:
    """Replay the source's cycles, in a loop if they are few, at another speed and rhythm."""
    count = 6 * int(time[-1])
    index = (rng.integers(len(source.beats)) + np.arange(count)) % (len(source.beats) - 2) + 1
    before, beat, after = source.beats[index - 1], source.beats[index], source.beats[index + 1]
    lead_in, lead_out = 0.35 * (beat - before), 0.65 * (after - beat)
    qrs_in, qrs_out = np.minimum(0.08, lead_in / 2), np.minimum(0.1, lead_out / 2)
    knots = np.column_stack([beat - lead_in, beat - qrs_in, beat, beat + qrs_out, *[beat + lead_out] * 2])

    durations = np.diff(knots, append=knots[:, -1:]) + 1e-9  # the fifth span holds still, for pauses
    change = rng.random()
    if change < 0.12:
        durations[:, [0, 3]] *= rng.uniform(0.4, 1) * rng.uniform(rng.choice([0.5, 1]), 1, (count, 1))
    elif change < 0.22:
        durations[:, 4] += rng.uniform(0, 0.9) * rng.random(count) ** rng.choice([0.1, 1, 2])
    elif change < 0.3:
        durations[:, 4] += (rng.random(count) < 0.08) * rng.uniform(0.5, 4, count)
    durations *= np.exp(np.clip(rng.normal(0, 0.17), -0.6, 0.4))
    durations *= max(1, 0.24 / np.median(durations.sum(axis=1)))
    moments = (np.cumsum(durations) - durations.ravel() - rng.random()).reshape(knots.shape)

    position = np.interp(time, moments.ravel(), knots.ravel()) * SOURCE_RATE
    left = np.minimum(position.astype(int), source.signal.shape[1] - 2)
    share = (position - left).astype(np.float32)
    signal = source.signal[:, left] * (1 - share) + source.signal[:, left + 1] * share
    inside = (moments[:, 2] >= 0) & (moments[:, 2] < time[-1])
    return signal, moments[inside, 2], source.doubtful[index][inside]


def _pick_leads(signal: Signal, leads: int, rng: Generator) -> Signal:
    order = rng.permutation(len(signal)) if len(signal) > 2 or rng.random() < 0.5 else np.arange(len(signal))
    picked = signal[np.resize(order, leads)]
    if len(signal) > 1 and rng.random() < 0.35:
        share = rng.uniform(-0.6, 0.6, (leads, 1)).astype(np.float32)
        picked = picked + share * signal[np.resize(np.roll(order, 1), leads)]
    return picked


def _reshape(lead: Signal, beats: Times, time: Times, rng: Generator) -> Signal:
    if rng.random() < 0.15:
        lead = gaussian_filter1d(lead, rng.uniform(0.4, 1.6))
    if rng.random() < 0.15:
        lead = lead + rng.normal(0, 1.0) * np.gradient(lead)
    if rng.random() < 0.08:  # small, narrow complexes, as between dry electrodes
        lead = (lead - gaussian_filter1d(lead, rng.uniform(0.8, 3))) * rng.uniform(1, 2)
    if rng.random() < 0.12:  # tall T waves
        lead = lead + _pulses(beats + rng.uniform(0.18, 0.33), rng.uniform(0.025, 0.06), time) * rng.normal(
            0, 0.5
        )
    if rng.random() < 0.06:  # tall P waves, or blocked ones
        waves = (
            beats - rng.uniform(0.12, 0.24)
            if rng.random() < 0.6
            else np.arange(0, time[-1], rng.uniform(0.2, 1))
        )
        lead = lead + _pulses(waves, rng.uniform(0.018, 0.03), time) * rng.normal(0, 0.15)
    if rng.random() < 0.08:  # pacing spikes
        for delay in rng.permutation([rng.uniform(0.03, 0.09), rng.uniform(0.15, 0.26)])[
            : rng.integers(1, 3)
        ]:
            paced = beats[rng.random(len(beats)) < rng.choice([0.5, 1, 1])]
            lead = lead + _pulses(paced - delay, 0.004, time) * rng.normal(0, 1.2)
    if rng.random() < 0.3:
        lead = lead * np.exp(_wander(time, rng.uniform(0.7, 6), rng) * rng.uniform(0.05, 0.4))
    if rng.random() < 0.06:
        lead = lead * np.where(_stretch(time, rng, 1, 30), _log_uniform(rng, 0.1, 4), 1)
    return (lead * rng.choice([1, -1])).astype(np.float32)


def _damage(lead: Signal, time: Times, rng: Generator) -> None:
    if rng.random() < 0.1:  # electrode pops
        for start in rng.integers(len(lead), size=rng.integers(1, 6)):
            lead[start:] += rng.normal(0, 2) * np.exp(-time[: len(lead) - start] / _log_uniform(rng, 0.05, 5))
    if rng.random() < 0.08:
        spikes = rng.uniform(0, time[-1], rng.integers(1, 10))
        lead += (
            _pulses(spikes, rng.uniform(0.003, 0.008), time)
            * rng.choice([-1, 1])
            * _log_uniform(rng, 0.5, 60)
        )
    if rng.random() < 0.08:
        hertz = rng.choice([50, 50, 60, 60, 16.7, 28, 8])  # the last two are second harmonics, aliased
        swell = np.exp(_wander(time, rng.uniform(0.5, 20), rng) * 0.3) * _log_uniform(rng, 0.02, 0.4)
        lead += np.sin(2 * np.pi * (hertz + rng.normal(0, 0.1)) * time) * swell * (10 if hertz >= 50 else 0.7)
    if rng.random() < 0.08:
        np.clip(lead, *np.quantile(lead, [rng.uniform(0, 0.03), rng.uniform(0.97, 1)]), out=lead)


def _recorded_noise(recordings: list[Signal], leads: int, length: int, rng: Generator) -> Signal:
    recording = recordings[rng.integers(len(recordings))]
    step = SOURCE_RATE / RATE * np.exp(rng.normal(0, 0.15)) * (-1 if rng.random() < 0.15 else 1)
    span = recording.shape[1] - 1
    starts = (
        rng.uniform(0, span, (leads, 1))
        if len(recording) == 1 or rng.random() < 0.3
        else rng.uniform(0, span)
    )
    position = np.abs(
        (starts + step * np.arange(length)) % (2 * span) - span
    )  # back and forth, without a step
    position = np.broadcast_to(position, (leads, length))
    left = np.minimum(position.astype(int), span - 1)
    channels = recording[:, left] * (1 - position + left) + recording[:, left + 1] * (position - left)
    if len(recording) == 1:
        return (channels[0] * rng.choice([-1, 1])).astype(np.float32)
    angles = np.pi / 2 * (rng.integers(4) + np.arange(leads)) + rng.normal(0, 0.5, leads) * rng.integers(2)
    return (np.cos(angles)[:, None] * channels[0] + np.sin(angles)[:, None] * channels[1]).astype(np.float32)


def _synthetic_noise(time: Times, rng: Generator) -> Signal:
    kind = rng.random()
    if kind < 0.1:  # breathing or a pulse wave
        phase = 2 * np.pi * (_log_uniform(rng, 0.15, 2) * time + 0.1 * _wander(time, 3, rng))
        return (np.sin(phase) + rng.uniform(0, 0.4) * np.sin(2 * phase + rng.uniform(0, 6))).astype(
            np.float32
        )
    samples = rng.standard_normal(len(time), np.float32)
    if kind < 0.35:
        return samples
    if kind < 0.5:
        samples *= rng.random(len(time)) < _log_uniform(rng, 0.01, 0.2)
    frequencies = np.fft.rfftfreq(len(time), 1 / RATE) + 0.3
    band = np.exp(-0.5 * (np.log(frequencies / _log_uniform(rng, 1, 50)) / rng.uniform(0.3, 2)) ** 2)
    coloured = np.fft.irfft(np.fft.rfft(samples) * band, len(time))
    return (coloured * np.exp(_wander(time, rng.uniform(0.2, 3), rng) * rng.uniform(0, 1))).astype(np.float32)


def _open_circuit(time: Times, rng: Generator) -> Signal:
    """What an amplifier records with no one attached: hiss of any colour, perhaps only a step or two high."""
    slope = rng.choice([0, 0, 1, rng.uniform(0, 2)])
    spectrum = (
        np.fft.rfft(rng.standard_normal(len(time))) / (np.fft.rfftfreq(len(time), 1 / RATE) + 0.1) ** slope
    )
    hiss = np.fft.irfft(spectrum, len(time)) if rng.random() < 0.6 else _synthetic_noise(time, rng)
    hiss = hiss / (hiss.std() + 1e-9)
    if rng.random() < 0.25:
        hiss = gaussian_filter1d(np.round(hiss * _log_uniform(rng, 0.15, 2)), 0.4)
    return (hiss * _log_uniform(rng, 0.3, 30)).astype(np.float32)


def _pulses(centres: Times, width: float, time: Times) -> Signal:
    if not len(centres):
        return np.zeros(len(time), np.float32)
    ordered = np.sort(centres)
    nearest = ordered[np.searchsorted((ordered[1:] + ordered[:-1]) / 2, time)]
    return np.exp(-0.5 * np.minimum(((time - nearest) / width) ** 2, 60)).astype(np.float32)


def _wander(time: Times, period: float, rng: Generator) -> Times:
    knots = np.arange(0, time[-1] + period, period)
    return np.interp(time, knots, rng.standard_normal(len(knots)))


def _stretch(time: Times, rng: Generator, shortest: float, longest: float) -> NDArray[np.bool_]:
    return np.abs(time - rng.uniform(0, time[-1])) < _log_uniform(rng, shortest, longest) / 2


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
