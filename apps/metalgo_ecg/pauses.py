"""Telling a pause of the heart from a loss of signal. Neither has beats, so the noise gate cannot."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from metalgo.arrays import Floats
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


def quiet_pauses(recording: Recording, times_s: Floats, doubtful: Floats) -> Floats:
    """Return (n, 2), the long intervals between beats that touch a `doubtful` span and are true pauses.

    In a true pause, some lead that shows both beats goes on recording between them as calmly as before, but
    is not dead flat.
    """
    intervals = np.column_stack([times_s[:-1], times_s[1:]])
    lengths = np.diff(times_s)
    intervals = intervals[(lengths >= _SHORTEST_S) & (lengths <= _LONGEST_S)]
    begun, ended = (
        np.searchsorted(doubtful[:, 0], intervals[:, 1]),
        np.searchsorted(doubtful[:, 1], intervals[:, 0]),
    )
    fs, found = recording.fs, []
    for start, stop in intervals[begun > ended].tolist():
        first = round(max(start - _CONTEXT_S, 0) * fs)
        leads = recording.read(first, round((stop + _CONTEXT_S) * fs))
        if any(_is_quiet(lead, fs, start - first / fs, stop - first / fs) for lead in leads):
            found.append((start, stop))
    return np.array(found).reshape(-1, 2)


def _is_quiet(lead: Signal, fs: float, start_s: float, stop_s: float) -> bool:
    def part(first_s: float, last_s: float) -> slice:
        return slice(round(max(first_s, 0) * fs), round(last_s * fs))

    beats = [part(time - _BEAT_S, time + _BEAT_S) for time in (start_s, stop_s)]
    between = part(start_s + _T_WAVE_S, stop_s - _BEAT_S)
    if np.isnan(lead).any() or np.diff(runs(np.diff(lead[between]) == 0)).max(initial=0) > fs:
        return False
    smooth = uniform_filter1d(lead - lead[0], round(0.02 * fs))
    sharp = np.abs(smooth - uniform_filter1d(smooth, round(0.08 * fs)))
    hiss = uniform_filter1d(np.abs(lead - lead[0] - smooth), round(0.1 * fs))
    return bool(
        sharp[between].max() < _QUIET * min(sharp[beat].max() for beat in beats)
        and np.ptp(smooth[between]) < _STEADY * min(np.ptp(smooth[beat]) for beat in beats)
        and np.median(hiss[between]) < _MOST_HISS * np.median(np.delete(hiss, between))
    )
