"""The noise gate: finding where a signal holds no ECG."""

from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from metalgo.arrays import Floats, Mask
from metalgo_ecg.conditioning import Signal
from metalgo_ecg.marks import runs
from metalgo_ecg.networks import scan

STEPS = 8  # a second
_SHORTEST_FLAT_S = 2
_SURE = 0.97
_LONGEST_MIRAGE_S = 20


def step_swings(raw: Signal, fs: float) -> Signal:
    """Return (leads, steps): how far each lead moves in each step, or NaN where it is missing."""
    edges = (np.arange(raw.shape[1] * STEPS / fs) * fs / STEPS).astype(int)
    edges = edges[edges < raw.shape[1]]
    swings: Signal = np.fmax.reduceat(raw, edges, axis=1) - np.fmin.reduceat(raw, edges, axis=1)
    return swings


def unusable_spans(
    swings: Signal, length_s: float, signal: Signal, presence: Signal, networks: Path
) -> Floats:
    """Return (start, end) in seconds of each stretch in which every lead is missing, flat or only noise."""
    noise = np.repeat(_only_noise(signal, presence, networks), STEPS)[: swings.shape[1]]
    spans: Floats = np.minimum(runs(_dead(swings[:, : len(noise)]) | noise) / STEPS, length_s)
    return spans


def _dead(swings: Signal) -> Mask:
    dead: Mask = np.logical_and.reduce(np.isnan(swings))
    for start, stop in runs(~np.logical_or.reduce(swings > 0)):
        if stop - start >= min(_SHORTEST_FLAT_S * STEPS, len(dead)):
            dead[start:stop] = True
    return dead


def _only_noise(signal: Signal, presence: Signal, networks: Path) -> Mask:
    """Where the quick network doubts that it sees ECG, the recurrent one has the larger say."""
    presence = presence.copy()
    for start, stop in runs(uniform_filter1d(presence, 7) < _SURE):
        second_opinion = scan(networks / "recurrent.onnx", signal, start, stop).presence
        presence[start:stop] = 0.25 * presence[start:stop] + 0.75 * second_opinion
    noise: Mask = uniform_filter1d(presence, 5) < 0.5
    # Now and then noise looks like a few beats, but never convincingly.
    for start, stop in runs(~noise) if noise.any() else ():
        if stop - start <= _LONGEST_MIRAGE_S and uniform_filter1d(presence[start:stop], 3).max() < _SURE:
            noise[start:stop] = True
    return noise
