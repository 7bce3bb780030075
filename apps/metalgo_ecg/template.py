"""A recording's typical beat. It times all beats alike, whichever engine or lead found them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Mask
from metalgo_ecg.conditioning import RATE, Signal

_HALF_WIDTH = 11  # samples either side of a beat
_REACH = 7  # samples that a beat may move
_MOST_EXAMPLES = 200
_ALIKE = 0.8  # the correlation from which a beat is timed by the template
# For each sample of a piece and each shift: which sample of a shape lies there, and whether any does.
_PLACES = np.arange(2 * (_HALF_WIDTH + _REACH) + 1)[:, None] - np.arange(2 * _REACH + 1)
_BOX = ((_PLACES >= 0) & (_PLACES <= 2 * _HALF_WIDTH)).astype(np.float32)


class Likeness(NamedTuple):
    """For each beat, in the lead that suits the template best: how alike they are, and the beat's size."""

    correlation: Floats
    size: Floats
    times_s: Floats
    is_odd_in_first_lead: Mask


@dataclass(frozen=True, eq=False)
class Template:
    """`shapes` is (leads, samples). Times count from the first sample of `signal`."""

    signal: Signal
    shapes: Signal

    @classmethod
    def of(cls, signal: Signal, beats_s: Floats) -> "Template":
        examples = beats_s[:: len(beats_s) // _MOST_EXAMPLES + 1]
        if len(examples) < 3:
            return cls(signal, np.zeros((len(signal), 2 * _HALF_WIDTH + 1), np.float32))
        ranked = np.sort(_cut(signal, np.rint(examples * RATE), _HALF_WIDTH), axis=1)
        shapes = (ranked[:, (len(examples) - 1) // 2] + ranked[:, len(examples) // 2]) / 2  # a quick median
        return cls(signal, shapes - shapes.mean(axis=1, keepdims=True))

    @property
    def polarity(self) -> Floats:
        """For each lead, 1 if its beats point up and -1 if down."""
        return np.where(self.shapes.max(axis=1) >= -self.shapes.min(axis=1), 1, -1).astype(np.float32)

    def compare(self, times_s: Floats) -> Likeness:
        """Slide the template along each beat. A beat unlike it, such as an ectopic one, keeps its time."""
        centres = np.rint(times_s * RATE)
        pieces = _cut(self.signal, centres, _HALF_WIDTH + _REACH)
        norm = np.linalg.norm(self.shapes, axis=1)[:, None, None] + 1e-6
        products = pieces @ (self.shapes.take(_PLACES, axis=1, mode="clip") * _BOX) / norm
        energy = pieces**2 @ _BOX - (pieces @ _BOX) ** 2 / self.shapes.shape[1]
        correlations = products / np.sqrt(np.maximum(energy, 1e-6))  # (leads, beats, shifts)

        likeness = correlations.max(axis=2)
        trust = np.maximum(likeness, 0) ** 4 / (1.01 - np.minimum(likeness, 1) ** 2)
        agreed = (correlations * trust[:, :, None]).sum(axis=0)
        beats, lead, shift = np.arange(len(times_s)), likeness.argmax(axis=0), agreed.argmax(axis=1)
        inner = np.clip(shift, 1, 2 * _REACH - 1)
        before, top, after = (agreed[beats, inner + step] for step in (-1, 0, 1))
        vertex = 0.5 * (before - after) / np.minimum(before - 2 * top + after, -1e-9)
        correlation = correlations[lead, beats, shift]
        timed = np.where(
            (correlation > _ALIKE) & (inner == shift), (centres + shift - _REACH + vertex) / RATE, times_s
        )
        return Likeness(correlation, (products / norm)[lead, beats, shift], timed, likeness[0] <= _ALIKE)


def _cut(signal: Signal, centres: Floats, half_width: int) -> Signal:
    pieces: Signal = signal.take(
        centres.astype(int)[:, None] + np.arange(-half_width, half_width + 1), axis=1, mode="clip"
    )
    return pieces
