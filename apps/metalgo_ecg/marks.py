"""Marks: where an engine thinks that beats are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Integers, Mask

REFRACTORY_S = 0.19


class Marks(NamedTuple):
    """Times in order, from the start of the record. A mark with confidence over a half is a beat."""

    times_s: Floats
    confidence: Floats

    @classmethod
    def certain(cls, times_s: Floats) -> "Marks":
        return cls(np.sort(times_s), np.ones(len(times_s)))

    def where(self, kept: Mask | Integers | slice) -> "Marks":
        return Marks(self.times_s[kept], self.confidence[kept])

    @property
    def beats(self) -> Floats:
        return self.times_s[self.confidence > 0.5]


NO_MARKS = Marks(np.empty(0), np.empty(0))


def pooled(parts: Sequence[Marks]) -> tuple[Marks, Integers]:
    """Put marks end to end. Also return the index of the part that each came from."""
    times, confidence = zip(NO_MARKS, *parts, strict=True)
    owner = np.repeat(np.arange(len(parts)), np.fromiter(map(len, times[1:]), int, len(parts)))
    return Marks(np.concatenate(times), np.concatenate(confidence)), owner


def split(marks: Marks, starts: Integers, stops: Integers) -> list[Marks]:
    times, confidence = marks
    return [Marks(times[a:b], confidence[a:b]) for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]


def spaced(times: Floats, strength: Floats, gap: float = REFRACTORY_S) -> Integers:
    """Return, in time order, the marks that remain when the weaker of any two within `gap` gives way."""
    kept = np.argsort(times, kind="stable")
    while (close := np.diff(times[kept]) < gap).any():
        first_wins = np.diff(strength[kept]) <= 0
        beaten = np.r_[False, close & first_wins] | np.r_[close & ~first_wins, False]
        # Only an unbeaten mark removes its neighbours: one that will go itself must not take another along.
        kept = kept[~(np.r_[False, close & ~beaten[:-1]] | np.r_[close & ~beaten[1:], False])]
    return kept


def nearest(times: Floats, among: Floats) -> Integers:
    """Return the index in the sorted, non-empty `among` of the time nearest to each of `times`."""
    return np.searchsorted((among[1:] + among[:-1]) / 2, times)


def within(times: Floats, spans: Floats) -> Mask:
    """Mark the times that lie in any of the sorted, separate (start, end) `spans`."""
    inside: Mask = np.searchsorted(spans.ravel(), times, side="right") % 2 == 1
    return inside


def joined(spans: Floats, gap: float = 0) -> Floats:
    """Drop the empty ones of sorted spans, and join those that are within `gap` of each other."""
    spans = spans[spans[:, 1] > spans[:, 0]]
    if len(spans) < 2:
        return spans
    apart = spans[1:, 0] > spans[:-1, 1] + gap
    first, last = np.r_[True, apart], np.r_[apart, True]
    return np.column_stack([spans[first, 0], spans[last, 1]])


def covered(edges_s: Floats, spans: Floats) -> Floats:
    """Return the seconds of each window that lie in the sorted, separate `spans`."""
    if not len(spans):
        return np.zeros(len(edges_s) - 1)
    totals = np.repeat(np.r_[0, np.cumsum(np.diff(spans))], 2)[1:-1]
    return np.asarray(np.diff(np.interp(edges_s, spans.ravel(), totals)))


def runs(mask: Mask) -> Integers:
    """Return the (start, stop) of each run of true values."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
