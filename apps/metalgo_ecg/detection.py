"""Finding the beats of a recording."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo import EngineError, Profile, Run, Trace
from metalgo.arrays import Floats, Integers, Objects
from metalgo.engines import failed
from metalgo.files import StrPath
from metalgo.trace import Record
from metalgo_ecg.confidence import calibration_table
from metalgo_ecg.io import Recording, as_recording
from metalgo_ecg.marks import covered, joined, nearest, runs, within
from metalgo_ecg.pauses import lone_p_waves, quiet_pauses
from metalgo_ecg.profiles import Detectors, Setup
from metalgo_ecg.strips import strips
from metalgo_ecg.task import BeatTask, Found, found_beats


@dataclass(frozen=True, eq=False)
class Beats:
    """The beats of a recording, and how they were found.

    Attributes
    ----------
    samples
        The sample number of each beat, rising.
    confidence
        The chance that each is a true beat.
    tiers
        The noise tier of each: low, medium or high.
    unusable
        (n, 2), the start and end in seconds of each stretch that is missing, flat or only noise.
    quiet
        (n, 2), the long intervals that looked noisy or unusable, but are true pauses.
    window_edges_s
        Where each window begins, and where the last ends.
    window_tiers
        The tier of each window, which may also be unusable.
    using
        The name of the engine or pattern.
    trace
        By window, which engines ran, what each said and how long it took.
    """

    samples: Integers
    fs: float
    confidence: Floats = field(repr=False)
    tiers: NDArray[np.str_] = field(repr=False)
    unusable: Floats = field(repr=False)
    quiet: Floats = field(repr=False)
    window_edges_s: Floats = field(repr=False)
    window_tiers: NDArray[np.str_] = field(repr=False)
    using: str
    trace: Trace = field(repr=False)

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def times_s(self) -> Floats:
        return self.samples / self.fs

    @cached_property
    def intervals_s(self) -> Floats:
        """The time from each beat to the next; NaN across an unusable stretch."""
        stretch = np.searchsorted(self.unusable[:, 0], self.times_s)
        return np.where(np.diff(stretch) == 0, np.diff(self.times_s), np.nan)

    @property
    def mean_rate_bpm(self) -> float:
        """Beats a minute over the usable time, or NaN without two beats in a row."""
        intervals = self.intervals_s[~np.isnan(self.intervals_s)]
        return float(60 / intervals.mean()) if len(intervals) else np.nan


def detect_beats(
    signal: ArrayLike,
    fs: float,
    *,
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Detectors | None = None,
) -> Beats:
    """Find the heartbeats in an ECG.

    Parameters
    ----------
    signal
        One lead, or several as rows or as columns, in any unit and polarity, NaN where missing.
    fs
        Samples a second, from 100 to 2,000.
    using
        The name of one engine or pattern. By default each noise tier uses what suits it.
    profile
        The result of `fit`, or its file.
    engines
        Your own detectors by name, each `function(signal, fs)` that returns sample numbers.

    Examples
    --------
    >>> from metalgo_ecg import open_recording
    >>> from metalgo_kit.apps import sample_folder
    >>> recording = open_recording(sample_folder("ecg") / "resting.hea")
    >>> round(detect_beats(recording.read(), recording.fs).mean_rate_bpm)
    64
    """
    return find_beats(as_recording(signal, fs), Setup.of(profile, engines), using)


def find_beats(
    recording: Recording, setup: Setup, using: str | None, span_s: tuple[float, float] | None = None
) -> Beats:
    system = setup.system(using)
    parts, traces, edges, unusable, heights = [], [], [], [], []
    tiers: list[Objects] = []
    for strip in strips(recording, span_s=span_s):
        windows = strip.windows
        run = Run(windows, BeatTask())
        outputs = run.ask(system)
        if len(failures := outputs[failed(outputs)]):
            raise EngineError(f"no engine could read this recording ({failures[0]})")
        found = found_beats(windows, outputs)
        parts.append(found._replace(window=found.window + sum(map(len, tiers))))
        heights.append((found.times_s, strip.heights(found.times_s)))
        traces.append({"conditioning": Record.of_step(strip.seconds, len(windows)), **run.trace})
        tiers.append(run.replay().ask(setup.tiers))
        edges.append(strip.edges_s[:-1])
        unusable.append(np.clip(strip.unusable, strip.edges_s[0], strip.edges_s[-1]))

    found, window_edges = Found.join(parts), np.concatenate([*edges, strip.edges_s[-1:]])
    inside = (found.times_s >= window_edges[0]) & (found.times_s < window_edges[-1])
    found = Found._make(column[inside] for column in found)
    marked_s, marked_heights = np.hstack(heights)
    is_atrial = lone_p_waves(recording, found.times_s, marked_heights[nearest(found.times_s, marked_s)])
    found = Found._make(column[~is_atrial] for column in found)
    window_tiers = np.concatenate(tiers)
    confidence = setup.calibration(system.name)(calibration_table(found, window_tiers))
    gaps = joined(np.concatenate(unusable), gap=0.01)  # strips meet at a sample, not at an instant
    doubtful = (window_tiers == "high") | (covered(window_edges, gaps) > 0)
    quiet = quiet_pauses(recording, found.times_s, window_edges[runs(doubtful)])
    window_tiers[(window_tiers == "unusable") & (covered(window_edges, quiet) > 0)] = "low"
    return Beats(
        samples=np.rint(found.times_s * recording.fs).astype(np.int64),
        fs=recording.fs,
        confidence=confidence,
        tiers=window_tiers.astype(str)[np.searchsorted(window_edges, found.times_s, side="right") - 1],
        unusable=gaps[~within(gaps.mean(axis=1), quiet)],
        quiet=quiet,
        window_edges_s=window_edges,
        window_tiers=window_tiers.astype(str),
        using=system.name,
        trace=Trace.join(traces, [len(part) for part in tiers]),
    )
