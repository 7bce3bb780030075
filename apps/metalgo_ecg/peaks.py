"""From a network's beat curve to beats."""

import numpy as np
from numpy.typing import NDArray

FRAME_RATE = 32
PEAK_WIDTH = 0.8  # in frames: the standard deviation of the bell that a network draws on each beat
_REACH = np.arange(-2, 3)


def curve_peaks(
    curve: NDArray[np.float32], *, floor: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the time in seconds and the probability of each peak that is likelier than `floor`.

    A beat whose time is uncertain gets a lower and wider bell, so its probability is the area, not the
    height. The bell's centroid gives the time to a fraction of a frame.
    """
    padded = np.pad(curve, 4)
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
