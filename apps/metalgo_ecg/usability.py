"""The noise gate: finding where a signal holds no ECG."""

from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from metalgo.arrays import Floats, Integers, Mask
from metalgo_ecg.conditioning import Signal
from metalgo_ecg.marks import runs
from metalgo_ecg.networks import scan

STEPS = 8  # a second
_SHORTEST_FLAT_S = 2
_SURE = 0.97
_LONGEST_MIRAGE_S = 20


def unusable_spans(raw: Signal, fs: float, signal: Signal, presence: Signal, networks: Path) -> Floats:
    """Return (start, end) in seconds of each stretch in which every lead is missing, flat or only noise."""
    steps = len(presence) * STEPS
    edges = (np.arange(steps) * fs / STEPS).astype(int)
    edges = edges[edges < raw.shape[1]]
    dead = _dead(raw, edges)
    noise = np.repeat(_only_noise(signal, presence, networks), STEPS)[: len(edges)]
    spans: Floats = np.minimum(runs(dead | noise) / STEPS, raw.shape[1] / fs)
    return spans


def _dead(raw: Signal, edges: Integers) -> Mask:
    highest, lowest = np.fmax.reduceat(raw, edges, axis=1), np.fmin.reduceat(raw, edges, axis=1)
    dead: Mask = np.logical_and.reduce(np.isnan(highest))
    for start, stop in runs(~np.logical_or.reduce(highest > lowest)):
        if stop - start >= min(_SHORTEST_FLAT_S * STEPS, len(edges)):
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
