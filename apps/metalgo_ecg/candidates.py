"""Aligning engines' marks into candidate beats, and describing those for a decisioner."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from metalgo.arrays import Floats, Integers, Objects
from metalgo.engines import failed
from metalgo_ecg.marks import NO_MARKS, Marks, nearest, pooled, spaced
from metalgo_ecg.strips import Window

SAME_BEAT_S = 0.11
SEAM_S = 0.1  # a window also answers for beats this far outside it, so that none falls between two engines
_GAP_S = 30  # between windows, when they are laid end to end on one line


@dataclass(frozen=True, eq=False)
class Candidates:
    """The candidate beats of some windows and of their margins, in order along one line.

    `confidence` is (candidates, engines): 0 where an engine has no mark, NaN where it failed.
    """

    windows: Sequence[Window]
    offsets: Floats  # from each window's own time to the line's
    item: Integers
    line: Floats
    confidence: Floats
    scatter: Floats  # the weighted standard deviation of the engines' times

    @classmethod
    def of(cls, windows: Sequence[Window], outputs: Sequence[Objects]) -> "Candidates":
        starts, stops = np.array([window[:2] for window in windows]).T
        origins = np.cumsum(stops - starts + _GAP_S) - (stops - starts)
        offsets, lost = origins - starts, np.array([failed(column) for column in outputs])
        marks = []
        for column, absent in zip(outputs, lost, strict=True):
            (times, confidence), owner = pooled(
                [NO_MARKS if no else part for part, no in zip(column, absent, strict=True)]
            )
            marks.append(Marks(times + offsets[owner], confidence))
        line, confidence, scatter = _cluster(marks)
        item = np.searchsorted(origins - _GAP_S / 2, line) - 1
        confidence[lost.T[item]] = np.nan
        return cls(windows, offsets, item, line, confidence, scatter)

    @cached_property
    def rows(self) -> Integers:
        """The candidates that are for their window to decide."""
        starts, stops = np.array([window[:2] for window in self.windows]).T[:, self.item]
        times = self.line - self.offsets[self.item]
        return np.flatnonzero((times >= starts - SEAM_S) & (times < stops + SEAM_S))

    @cached_property
    def times_s(self) -> Floats:
        times: Floats = (self.line - self.offsets[self.item])[self.rows]
        return times

    @cached_property
    def rhythm(self) -> Floats:
        """Rows of: the gaps to the likely beats before and after, the usual gap, and how much gaps vary."""
        likely = np.flatnonzero(self._support > 0.5)
        beats = np.r_[-_GAP_S, self.line[likely[spaced(self.line[likely], self._support[likely])]], np.inf]
        here = self.line[self.rows]
        before = here - beats[np.searchsorted(beats, here - 1e-6) - 1]
        after = beats[np.searchsorted(beats, here + 1e-6)] - here
        gaps = np.diff(beats)
        inner = np.flatnonzero(gaps < _GAP_S / 2)
        usual, variation = np.full((2, len(here)), np.nan)
        if len(inner):
            typical = median_filter(gaps[inner], 9, mode="mirror")
            close = nearest(here, beats[inner] + gaps[inner] / 2)
            usual, variation = (
                typical[close],
                uniform_filter1d(np.abs(np.log(gaps[inner] / typical)), 9)[close],
            )
        return np.column_stack([np.minimum(before, 2.5), np.minimum(after, 2.5), usual, variation])

    def features(self) -> Floats:
        before, after, usual, variation = self.rhythm.T
        shortest = np.minimum(before, after)
        timing = [
            before,
            after,
            shortest,
            before / usual,
            after / usual,
            shortest / usual,
            (before + after) / usual,
        ]
        support = np.pad(self._support, 1)
        distance = np.minimum(np.diff(self.line, prepend=-np.inf, append=np.inf), 2)
        rivals = [support[:-2], support[2:], distance[:-1], distance[1:], self.scatter]
        return np.column_stack(
            [*timing, usual, variation, np.column_stack(rivals)[self.rows], self._signal_features()]
        )

    @cached_property
    def _support(self) -> Floats:
        support: Floats = np.nanmean(self.confidence, axis=1) if len(self.line) else np.empty(0)
        return support

    def _signal_features(self) -> Floats:
        """Each candidate's likeness to the template, beside its window's usual likeness and quality."""
        item, support = self.item[self.rows], self._support[self.rows]
        shapes, qualities, first = [], [], 0
        for strip, windows in groupby(self.windows, lambda window: window.strip):
            qualities.append(strip.quality[[window.number for window in windows]])
            start, stop = np.searchsorted(item, [first, first := first + len(qualities[-1])])
            shapes.append(np.column_stack(strip.likeness(self.times_s[start:stop])[:2]))
        shape = np.concatenate(shapes)
        weight = np.bincount(item, support**2, len(self.windows)) + 1e-6
        usual = np.column_stack(
            [np.bincount(item, support**2 * column, len(self.windows)) / weight for column in shape.T]
        )
        return np.column_stack([shape, shape - usual[item], usual[item], np.concatenate(qualities)[item]])


def _cluster(marks: Sequence[Marks]) -> tuple[Floats, Floats, Floats]:
    """Engine by engine, let each mark join the nearest candidate within reach, or else found a new one."""
    line, confidence, times = np.empty(0), np.empty((0, len(marks))), np.empty((0, len(marks)))
    for column, (found, belief) in enumerate(marks):
        joined = np.zeros(len(found), bool)
        if len(line) and len(found):
            row = nearest(found, line)
            joined = (np.abs(found - line[row]) <= SAME_BEAT_S) & (
                nearest(line[row], found) == np.arange(len(found))
            )
            confidence[row[joined], column], times[row[joined], column] = belief[joined], found[joined]
        new = np.zeros((2, (~joined).sum(), len(marks)))
        new[:, :, column] = belief[~joined], found[~joined]
        confidence, times = np.concatenate([confidence, new[0]]), np.concatenate([times, new[1]])
        line = (times * confidence).sum(axis=1) / confidence.sum(axis=1)
        order = np.argsort(line, kind="stable")
        line, confidence, times = line[order], confidence[order], times[order]
    variance = ((times - line[:, None]) ** 2 * confidence).sum(axis=1) / confidence.sum(axis=1)
    return line, confidence, np.sqrt(variance)
