"""Telling a pause of the heart from a loss of signal. Neither has beats, so the noise gate cannot."""

import numpy as np
from scipy.ndimage import percentile_filter, uniform_filter1d

from metalgo.arrays import Floats, Mask
from metalgo_ecg.conditioning import Signal
from metalgo_ecg.io import Recording
from metalgo_ecg.marks import runs

_SHORTEST_S, _LONGEST_S = 3, 180  # a shorter calm amid noise mostly hides small beats
_BEAT_S = 0.1  # either side of its peak
_T_WAVE_S = 0.6
_CONTEXT_S = 1
_QUIET = 0.25  # of the QRS complexes' sharp part; P waves are under it
_STEADY = 1.5  # of their height; an electrode that comes off swings further
_MOST_HISS = 2.5  # of that about the beats; an electrode that is off hisses and hums
_P_WAVE_S = (0.3, 0.08)  # before the peak
FAINT = 0.3  # of the height of the beats nearby
_BEATS_NEARBY = 601
_FEWEST_P_WAVES = 3


def lone_p_waves(recording: Recording, times_s: Floats, heights: Floats) -> Mask:
    """Mark the "beats" that are P waves in a ventricular standstill, which local scaling has magnified.

    They are a run of faint ones between two of full height, in a pause whose waves are, in every lead, no
    sharper than the P waves of those two.
    """
    found = np.zeros(len(times_s), bool)
    if not len(heights) or heights.min() >= FAINT * heights.max():
        return found
    usual = percentile_filter(heights, 75, min(_BEATS_NEARBY, len(heights)))
    for first, stop in runs(heights < FAINT * usual).tolist():
        is_flanked = first > 0 and stop < len(times_s)
        if (
            is_flanked
            and stop - first >= _FEWEST_P_WAVES
            and _SHORTEST_S <= times_s[stop] - times_s[first - 1] <= _LONGEST_S
        ):
            leads = _Interval.in_each_lead(recording, times_s[first - 1], times_s[stop])
            found[first:stop] = any(lead.is_quiet() for lead in leads) and all(
                lead.is_atrial() for lead in leads
            )
    return found


def quiet_pauses(recording: Recording, times_s: Floats, doubtful: Floats) -> Floats:
    """Return (n, 2), the long intervals between beats that touch a `doubtful` span and are true pauses.

    In a true pause, some lead that shows both beats goes on recording between them as calmly as before, but
    is not dead flat.
    """
    if not len(doubtful):
        return doubtful
    intervals = np.column_stack([times_s[:-1], times_s[1:]])
    lengths = np.diff(times_s)
    intervals = intervals[(lengths >= _SHORTEST_S) & (lengths <= _LONGEST_S)]
    begun, ended = (
        np.searchsorted(doubtful[:, 0], intervals[:, 1]),
        np.searchsorted(doubtful[:, 1], intervals[:, 0]),
    )
    quiet = [
        span
        for span in intervals[begun > ended].tolist()
        if any(lead.is_quiet() for lead in _Interval.in_each_lead(recording, *span))
    ]
    return np.array(quiet).reshape(-1, 2)


class _Interval:
    """One lead, from a little before a beat to a little after another. Their times count from its start."""

    def __init__(self, lead: Signal, fs: float, beats_s: tuple[float, float]) -> None:
        self.lead, self.fs, self.beats_s = lead - lead[0], fs, beats_s
        self.between = self._part(beats_s[0] + _T_WAVE_S, beats_s[1] - _BEAT_S)
        self.smooth = uniform_filter1d(self.lead, round(0.02 * fs))
        self.sharp = np.abs(self.smooth - uniform_filter1d(self.smooth, round(0.08 * fs)))

    @classmethod
    def in_each_lead(cls, recording: Recording, start_s: float, stop_s: float) -> "list[_Interval]":
        """Leads with missing samples tell nothing, and are left out."""
        fs = recording.fs
        first = round(max(start_s - _CONTEXT_S, 0) * fs)
        leads = recording.read(first, round((stop_s + _CONTEXT_S) * fs))
        beats_s = start_s - first / fs, stop_s - first / fs
        return [cls(lead, fs, beats_s) for lead in leads if not np.isnan(lead).any()]

    def is_quiet(self) -> bool:
        between, beats = self.between, [self._part(time - _BEAT_S, time + _BEAT_S) for time in self.beats_s]
        hiss = uniform_filter1d(np.abs(self.lead - self.smooth), round(0.1 * self.fs))
        return bool(
            np.diff(runs(np.diff(self.lead[between]) == 0)).max(initial=0) <= self.fs
            and self.sharp[between].max() < _QUIET * min(self.sharp[beat].max() for beat in beats)
            and np.ptp(self.smooth[between]) < _STEADY * min(np.ptp(self.smooth[beat]) for beat in beats)
            and np.median(hiss[between]) < _MOST_HISS * np.median(np.delete(hiss, between))
        )

    def is_atrial(self) -> bool:
        p_waves = (self._part(time - _P_WAVE_S[0], time - _P_WAVE_S[1]) for time in self.beats_s)
        return bool(self.sharp[self.between].max() <= 2 * max(self.sharp[p].max(initial=0) for p in p_waves))

    def _part(self, start_s: float, stop_s: float) -> slice:
        return slice(round(max(start_s, 0) * self.fs), round(max(stop_s, 0) * self.fs))
