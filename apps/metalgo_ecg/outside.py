"""Detectors from outside metalgo. They see the signal as recorded, and pass through no noise gate."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from metalgo.errors import EngineError
from metalgo_ecg.conditioning import first_live_lead
from metalgo_ecg.engines import Detector
from metalgo_ecg.io import read_annotations
from metalgo_ecg.marks import Marks
from metalgo_ecg.strips import Stretch, Strip

BeatFunction = Callable[[Any, float], Any]
"""`function(signal, fs)` takes one lead as a float array, and returns the sample number of each beat."""


@dataclass(frozen=True)
class _WholeStrip(Detector):
    """Works on a whole strip, however few of its windows are asked for, and only once."""

    def detect(self, stretch: Stretch) -> Marks:
        known = stretch.strip.outside_marks
        if self.name not in known:
            known[self.name] = self.marks(stretch.strip)
        return known[self.name]

    @abstractmethod
    def marks(self, strip: Strip) -> Marks: ...


@dataclass(frozen=True)
class FunctionDetector(_WholeStrip):
    function: BeatFunction

    def marks(self, strip: Strip) -> Marks:
        fs = strip.recording.fs
        first = round(strip.origin_s * fs)
        lead = first_live_lead(strip.recording.read(first, first + round(strip.length_s * fs)))
        samples = np.asarray(self.function(lead, fs), float)
        if samples.ndim != 1 or (samples != np.rint(samples)).any():
            raise EngineError("it must return a flat list of whole sample numbers, not times, rows or None")
        return Marks.certain((samples[(samples >= 0) & (samples < len(lead))] + first) / fs)


@dataclass(frozen=True)
class StoredBeats(_WholeStrip):
    """Another tool's annotations. `files` maps the path of a recording to that of its beats."""

    files: Mapping[Path, Path]

    def marks(self, strip: Strip) -> Marks:
        for path in strip.recording.files:
            if path in self.files:
                beats = read_annotations(self.files[path], fs=strip.recording.fs)
                beats.check_within(strip.recording.duration_s, f"the beats in {self.files[path]}")
                return Marks.certain(beats.times_s)
        raise EngineError("it has no file with this record's name")
