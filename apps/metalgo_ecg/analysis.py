"""The whole analysis of a recording: beats, their types, rhythm and variability."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from metalgo import InputError, Profile, UsageError
from metalgo.arrays import Floats
from metalgo.files import StrPath
from metalgo_ecg import beat_types, hrv, rhythm
from metalgo_ecg.detection import Beats, find_beats
from metalgo_ecg.episodes import Episode, beat_episodes
from metalgo_ecg.io import Recording, open_recording
from metalgo_ecg.marks import within
from metalgo_ecg.profiles import Detectors, Setup, app_of
from metalgo_ecg.rhythm import Rhythm

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WHOLE_BEAT_S = 0.3  # either side of its peak


@dataclass(frozen=True, eq=False)
class Analysis:
    """What was found in a recording. All times count from its start, even if only a stretch was analysed.

    `types` has the AAMI class of each beat: N, S, V, F or Q. `rhythm.label` is normal, af, other or noisy.
    """

    recording: Recording
    beats: Beats
    types: NDArray[np.str_] = field(repr=False)
    rhythm: Rhythm = field(repr=False)

    @property
    def span_s(self) -> tuple[float, float]:
        """The start and end of what was analysed."""
        return float(self.beats.window_edges_s[0]), float(self.beats.window_edges_s[-1])

    @cached_property
    def episodes(self) -> list[Episode]:
        """In order of their start.

        Rules on single beats are not applied in ventricular flutter, nor in heavy noise, except to a
        pause that the signal confirms.
        """
        times, flutter = self.beats.times_s, self.rhythm.ventricular
        noisy, window = np.r_[0, np.cumsum(self.beats.window_tiers == "high")], self._windows
        broken = (noisy[window[1:] + 1] > noisy[window[:-1]]) | (
            np.diff(np.searchsorted(flutter[:, 0], times)) > 0
        )
        broken &= ~within((times[:-1] + times[1:]) / 2, self.beats.quiet)
        intervals = np.where(broken | within(times[1:], flutter), np.nan, self.beats.intervals_s)
        learned = {"af": self.rhythm.af, "ventricular-flutter": flutter}
        episodes = [Episode(kind, *span) for kind, spans in learned.items() for span in spans.tolist()]
        return sorted(
            [*episodes, *beat_episodes(times, intervals, self.types)], key=lambda episode: episode.start_s
        )

    @cached_property
    def normal_intervals(self) -> hrv.Intervals:
        left_out = np.r_[self.beats.unusable, self.rhythm.ventricular]
        return hrv.normal_intervals(self.beats.times_s, self.types, left_out)

    @cached_property
    def variability(self) -> dict[str, float]:
        """Heart-rate variability over normal-to-normal intervals, in ms and ms²."""
        return hrv.indices(self.normal_intervals)

    def plot(self, start_s: float | None = None, stop_s: float | None = None) -> "Figure":
        """Draw the tachogram with tiers and episodes or, given a start, a strip on the standard grid."""
        from metalgo_ecg import plots  # Matplotlib is slow to import

        if start_s is None:
            return plots.overview(self)
        return plots.excerpt(self, start_s, start_s + 10 if stop_s is None else stop_s, {})

    @property
    def _windows(self) -> NDArray[np.intp]:
        edges = self.beats.window_edges_s
        return np.clip(np.searchsorted(edges, self.beats.times_s, side="right") - 1, 0, len(edges) - 2)


@dataclass(frozen=True)
class Analyst:
    """The systems for each task, and the stretch that they are to work on."""

    setup: Setup
    using: str | None = None
    types: Profile | None = None
    rhythm: Profile | None = None
    start_s: float = 0
    end_s: float = np.inf

    def __post_init__(self) -> None:
        if not 0 <= self.start_s < self.end_s:
            raise UsageError(
                f"A stretch starts at 0 s or later, and before its end; got {self.start_s} to {self.end_s}."
            )

    @classmethod
    def of(
        cls,
        profile: Profile | StrPath | None,
        engines: Detectors | None,
        using: str | None,
        start_s: float | None = None,
        end_s: float | None = None,
    ) -> "Analyst":
        """A profile is for one task; the others keep their shipped ones.

        `engines` classify rhythm if the profile is for that, and otherwise detect beats.
        """
        app, span = app_of(profile), (start_s or 0, np.inf if end_s is None else end_s)
        if profile is None or app not in ("ecg-types", "ecg-rhythm"):
            return cls(Setup.of(profile, engines), using, None, None, *span)
        if app == "ecg-rhythm":
            return cls(Setup.of(), using, None, rhythm.set_up(profile, engines).profile, *span)
        own = profile if isinstance(profile, Profile) else beat_types.load_profile(Path(profile))
        return cls(Setup.of(None, engines), using, own, None, *span)

    def analyze(self, recording: Recording) -> Analysis:
        first, stop = (
            round(self.start_s * recording.fs),
            round(min(self.end_s, recording.duration_s) * recording.fs),
        )
        if first >= stop:
            raise InputError(
                f"it ends at {recording.duration_s:g} s, before the stretch starts; give an earlier start"
            )
        beats = find_beats(recording, self.setup, self.using, (first / recording.fs, stop / recording.fs))
        part, own = _stretch(recording, first, stop), _shifted(beats, -first)
        found, shift = rhythm.classify(part, own, profile=self.rhythm), first / recording.fs
        found = replace(
            found, edges_s=found.edges_s + shift, af=found.af + shift, ventricular=found.ventricular + shift
        )
        return Analysis(recording, beats, self._types(recording, beats, first, stop), found)

    def _types(self, recording: Recording, beats: Beats, first: int, stop: int) -> NDArray[np.str_]:
        """A beat that an edge cuts looks ectopic.

        A stretch is widened; at the recording's ends it is unknown.
        """
        margin = round(2 * recording.fs)
        first, stop = max(first - margin, 0), min(stop + margin, recording.length)
        types = beat_types.classify(
            _stretch(recording, first, stop), _shifted(beats, -first), profile=self.types
        )
        is_cut = np.minimum(beats.times_s, recording.duration_s - beats.times_s) < _WHOLE_BEAT_S
        return np.where(is_cut & (types != "N"), "Q", types)


def analyze(
    record: StrPath | Recording,
    *,
    fs: float | None = None,
    leads: Sequence[str | int] | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Detectors | None = None,
) -> Analysis:
    """Analyse a file of any length, a part at a time, or its stretch from `start_s` to `end_s`.

    `fs` is for files that do not state their rate. `leads` are names or indices; by default all ECG leads are
    used. The other options are those of `detect_beats`.
    """
    analyst = Analyst.of(profile, engines, using, start_s, end_s)
    return analyst.analyze(
        record if isinstance(record, Recording) else open_recording(record, fs=fs, leads=leads)
    )


def _stretch(recording: Recording, first: int, stop: int) -> Recording:
    if stop - first == recording.length:
        return recording
    return replace(
        recording, length=stop - first, source=lambda start, end: recording.read(first + start, first + end)
    )


def _shifted(beats: Beats, samples: int) -> Beats:
    def moved(times: Floats) -> Floats:
        shifted: Floats = np.maximum(times + samples / beats.fs, 0)
        return shifted

    return replace(
        beats,
        samples=beats.samples + samples,
        unusable=moved(beats.unusable),
        quiet=moved(beats.quiet),
        window_edges_s=moved(beats.window_edges_s),
    )
