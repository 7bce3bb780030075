"""Beat detection as a task for the core: windows are the items, and candidate beats the slots."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Integers, Objects, by_owner
from metalgo.engines import Failure
from metalgo.run import Batch
from metalgo.task import Losses, Scorer, Slots
from metalgo_ecg.candidates import SEAM_S, Candidates
from metalgo_ecg.io import Annotations
from metalgo_ecg.marks import NO_MARKS, Marks, nearest, pooled, spaced, split, within
from metalgo_ecg.matching import TOLERANCE_S, judge
from metalgo_ecg.strips import Window

STRICT_TOLERANCE_S = 0.05


class Found(NamedTuple):
    """Beats: their times, the engine's confidence, their correlation with the template, and their windows."""

    times_s: Floats
    confidence: Floats
    correlation: Floats
    window: Integers

    @classmethod
    def join(cls, parts: Sequence["Found"]) -> "Found":
        """Put parts together. A beat that two of them hold, at a seam, is kept once."""
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        kept = spaced(whole.times_s, whole.confidence)
        return cls._make(column[kept] for column in whole)


def found_beats(windows: Sequence[Window], outputs: Objects) -> Found:
    """Join the outputs for windows of one recording, and time every beat by the template."""
    parts = []
    for place, members in by_owner(windows, lambda window: window.strip):
        strip = members[0].strip
        starts, stops = np.array([window[:2] for window in members]).T
        said = outputs[place]
        (times, confidence), owner = pooled(
            [NO_MARKS if isinstance(part, Failure) else part for part in said]
        )
        rows = np.flatnonzero(
            (confidence > 0.5) & (times >= starts[owner] - SEAM_S) & (times < stops[owner] + SEAM_S)
        )
        rows = rows[spaced(times[rows], confidence[rows])]
        correlation, timed = strip.timed(times[rows])
        timed = np.where(within(timed, strip.unusable), times[rows], timed)
        fs, length = strip.recording.fs, strip.recording.length
        timed = np.clip(np.rint(timed * fs), 0, length - 1) / fs
        parts.append(Found(timed, confidence[rows], correlation, owner[rows] + place.start))
    return Found.join(parts)


def by_recording(truths: Objects) -> Iterator[tuple[slice, Annotations]]:
    """Each window's truth is its recording's labels. Yield the windows that share them."""
    return ((windows, labels[0]) for windows, labels in by_owner(truths))


class BeatTask:
    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        candidates = Candidates.of(list(items), outputs)
        confidence = candidates.confidence[candidates.rows]
        votes = np.where(np.isnan(confidence), np.nan, confidence > 0.5)
        return Slots(candidates.item[candidates.rows], votes, confidence, candidates, candidates.features)

    def assemble(self, items: Batch, slots: Slots, score: Scorer) -> list[Marks]:
        scores = np.nan_to_num(score(slots))
        if (tied := scores == 0.5).any():  # an even vote goes to a beat that the rhythm has room for
            before, after, usual, _ = slots.candidates.rhythm.T
            scores = np.where(tied & (np.minimum(before, after) > 0.65 * usual), 0.501, scores)
        kept = scores > 0
        bounds = np.searchsorted(slots.item[kept], np.arange(len(items) + 1))
        return split(Marks(slots.candidates.times_s[kept], scores[kept]), bounds[:-1], bounds[1:])

    def targets(self, items: Batch, slots: Slots, truths: Objects) -> Floats:
        targets = np.zeros(len(slots))
        for windows, labels in by_recording(truths):
            rows = slice(*np.searchsorted(slots.item, [windows.start, windows.stop]))
            times, true = slots.candidates.times_s[rows], np.r_[-1e9, labels.times_s]
            near = np.abs(times - true[nearest(times, true)]) <= TOLERANCE_S
            targets[rows] = np.where(within(times, labels.unscored), np.nan, near)
        return targets

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        """Match beats over whole recordings, then put each error down to the window that it lies in."""
        counts = np.zeros((5, len(items)))
        for part, labels in by_recording(truths):
            windows = list(items[part])
            found, spans = (
                found_beats(windows, outputs[part]).times_s,
                np.array([window[:2] for window in windows]),
            )
            loose, strict = judge(found, labels), judge(found, labels, STRICT_TOLERANCE_S)
            mistimed = np.sort(np.r_[found[strict.false], strict.scored[strict.missed]])
            for row, times in enumerate(
                [loose.scored, found[loose.false], loose.scored[loose.missed], mistimed]
            ):
                counts[row, part] = np.diff(np.searchsorted(times, spans))[:, 0]
            counts[4, part] = np.diff(spans)[:, 0] / 3600
        beats, false, missed, strict_errors, hours = counts
        return Losses(
            false + missed,
            beats,
            {"false": false, "missed": missed, "errors_50ms": strict_errors, "hours": hours},
        )
