"""Ventricular flutter and fibrillation, found in the signal itself: they have no beats to detect."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from metalgo.arrays import Floats
from metalgo.models import BoostedTrees
from metalgo_ecg.conditioning import RATE, Signal
from metalgo_ecg.marks import runs

FRAME_S = 4
HOP_S = 2
_BAND_EDGES_HZ = np.array([0, 1, 2, 3, 4.5, 6, 8, 11, 15, 25, 40])
_TAPER = np.hanning(FRAME_S * RATE).astype(np.float32)
_SURE = 0.9


def frame_features(lead: Signal) -> Floats:
    """Describe how narrow and how continuous the waves are in each frame. A short lead is padded."""
    padded = np.pad(lead, (0, max(len(_TAPER) - len(lead), 0)), mode="wrap")
    frames = sliding_window_view(padded, len(_TAPER))[:: HOP_S * RATE]
    power = np.abs(rfft(frames * _TAPER)) ** 2
    power /= power.sum(axis=1, keepdims=True) + 1e-20
    peak, squares = power.argmax(axis=1), frames**2
    energy = squares.mean(axis=1) + 1e-12
    return np.column_stack(
        [
            np.add.reduceat(power, (_BAND_EDGES_HZ * FRAME_S).astype(int), axis=1),
            peak / FRAME_S,
            np.take_along_axis(power, np.clip(peak[:, None] + np.arange(-2, 3), 0, 256), axis=1).sum(axis=1),
            (squares**2).mean(axis=1) / energy**2,
            np.abs(frames).mean(axis=1) / np.sqrt(energy),
            energy,
        ]
    )


def ventricular_spans(signal: Signal, trees: BoostedTrees) -> Floats:
    """Return (n, 2) seconds where the leads suggest it for two frames running, and one of them is sure."""
    by_lead = np.array([trees(frame_features(lead)) for lead in signal])
    chance = by_lead.max(axis=0)
    found = [
        (first * HOP_S, (stop - 1) * HOP_S + FRAME_S)
        for first, stop in runs(chance > 0.5)
        if stop - first >= min(2, len(chance)) and chance[first:stop].max() > _SURE
    ]
    return np.array(found, float).reshape(-1, 2)
