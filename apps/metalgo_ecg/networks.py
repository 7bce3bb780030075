"""Running the beat networks, and reading beats from the curves that they draw."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metalgo.inference import session
from metalgo_ecg.conditioning import RATE, Signal

SHIPPED = Path(__file__).with_name("models")
FRAME_RATE = 32
PEAK_WIDTH = 0.8  # in frames: the standard deviation of the bell that a network draws on each beat
CONTEXT_S = 4
_PIECE_S = 600  # longer pieces fall out of the processor's cache
_SILENCE = np.zeros(4, np.float32)
_REACH = np.arange(-2, 3)


class Scan(NamedTuple):
    """A network's view of a stretch. Each array has time, in seconds, as its first axis."""

    curve: Signal  # (seconds, FRAME_RATE)
    presence: Signal  # (seconds,): the probability that some lead holds ECG
    lead_weights: Signal  # (seconds, leads)


def scan(model: Path, signal: Signal, start_s: int, stop_s: int, context_s: int = CONTEXT_S) -> Scan:
    """Run a network over part of a conditioned signal, letting it see the context on either side."""
    leads, pieces = len(signal), []
    step = max(_PIECE_S // leads, 60)
    for start in range(start_s, stop_s, step):
        stop, first = min(start + step, stop_s), max(start - context_s, 0)
        piece = signal[None, None, :, first * RATE : (stop + context_s) * RATE]
        curve, presence, weights = session(model).run(None, {"signal": piece})
        seconds = len(curve[0]) // FRAME_RATE
        kept = slice(start - first, stop - first)
        presence, weights = presence.reshape(seconds, -1), weights.reshape(leads, seconds, -1)
        pieces.append(
            (curve.reshape(seconds, -1)[kept], presence.mean(axis=1)[kept], weights.mean(axis=2).T[kept])
        )
    return Scan(*map(np.concatenate, zip(*pieces, strict=True)))


def curve_peaks(
    curve: NDArray[np.float32], *, floor: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the time in seconds and the probability of each peak that is likelier than `floor`.

    A beat whose time is uncertain gets a lower and wider bell, so its probability is the area, not the
    height. The bell's centroid gives the time to a fraction of a frame.
    """
    padded = np.concatenate([_SILENCE, curve, _SILENCE])
    frames = np.flatnonzero(padded > floor / 2.5)
    heights = padded[frames]
    for distance in (1, 2, 3):
        tops = (heights > padded[frames - distance]) & (heights >= padded[frames + distance])
        frames, heights = frames[tops], heights[tops]
    bells = padded[frames[:, None] + _REACH].astype(np.float64)
    area = bells.sum(axis=1)
    times = (frames - 4 + bells @ _REACH / area) / FRAME_RATE
    probability = np.minimum(area / (PEAK_WIDTH * np.sqrt(2 * np.pi)), 1)
    return times[probability > floor], probability[probability > floor]
