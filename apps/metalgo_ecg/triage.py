"""Triage: is the heart beating, and how fast? A Constrained Substitute for the full analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from metalgo import Profile, Run, UsageError
from metalgo.arrays import Floats, Mask, objects
from metalgo.files import StrPath
from metalgo_ecg.io import Recording, as_recording, open_recording
from metalgo_ecg.networks import SHIPPED
from metalgo_ecg.rate_engines import ENGINES, Window

PROFILE = SHIPPED / "triage.profile"
TOLERANCE_BPM = 5
WINDOW_S = 10
_LONGEST_PART_S = 2000
_OVERLAP_S = 30


@dataclass(frozen=True, eq=False)
class Triage:
    """The heart rate in ten-second windows.

    Attributes
    ----------
    edges_s
        Where each window begins, and where the last ends.
    rates_bpm
        Each window's rate; NaN where it is flat, missing, only noise or without beats.
    using
        The engine or pattern that was asked first. The full analysis answers where it is in doubt.
    """

    edges_s: Floats = field(repr=False)
    rates_bpm: Floats = field(repr=False)
    using: str

    @property
    def window_beating(self) -> Mask:
        return ~np.isnan(self.rates_bpm)

    @property
    def beating(self) -> bool:
        """Whether any window has a heartbeat. See `beating_share` for how much of the time."""
        return bool(self.window_beating.any())

    @property
    def beating_share(self) -> float:
        return float(np.average(self.window_beating, weights=np.diff(self.edges_s)))

    @property
    def rate_bpm(self) -> float:
        """The mean over the windows with a heartbeat, or NaN."""
        seen = self.window_beating
        lengths = np.diff(self.edges_s)[seen]
        return float(np.average(self.rates_bpm[seen], weights=lengths)) if seen.any() else np.nan


def triage(
    record: StrPath | Recording | ArrayLike,
    fs: float | None = None,
    *,
    leads: Sequence[str | int] | None = None,
) -> Triage:
    """Say whether the heart beats, and how fast, in a file, a recording, or a signal sampled at `fs` Hz."""
    if isinstance(record, Recording):
        recording = record
    elif isinstance(record, str | PathLike):
        recording = open_recording(record, fs=fs, leads=leads)
    elif fs is None:
        raise UsageError("a signal needs its sampling rate; give fs")
    else:
        recording = as_recording(record, fs, leads=leads)
    profile, edges, rates = _shipped(), window_edges(recording.duration_s), []
    count = int(min(_LONGEST_PART_S, recording.seconds_at_once) // WINDOW_S)
    for first in range(0, len(edges) - 1, count):
        items = windows(recording, edges[first : first + count + 1])
        rates += Run(objects(items)).result(profile.systems["triage"])
    return Triage(edges, np.array(rates, float), profile.settings["chosen"])


def window_edges(duration_s: float) -> Floats:
    """A last window of under half the length joins the one before it."""
    return np.asarray(np.r_[np.arange(0, max(duration_s - WINDOW_S / 2, 1), WINDOW_S), duration_s])


def windows(recording: Recording, edges_s: Floats) -> list[Window]:
    """Read the signal about some neighbouring windows, once for all engines. Times count from its start."""
    fs = recording.fs
    first = round(max(edges_s[0] - _OVERLAP_S, 0) * fs)
    raw = recording.read(first, round((edges_s[-1] + _OVERLAP_S) * fs))
    part = replace(recording, length=raw.shape[1], source=lambda start, stop: raw[:, start:stop])
    edges = np.minimum(edges_s - first / fs, part.duration_s)
    return [Window(part, *span) for span in pairwise(edges.tolist())]


@cache
def _shipped() -> Profile:
    return Profile.load(PROFILE, ENGINES, app="ecg triage")
