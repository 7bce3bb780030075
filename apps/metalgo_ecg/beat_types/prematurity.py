"""Signs that a beat came from outside the sinus node, each measured against the patient's own rhythm."""

import numpy as np
from scipy.ndimage import percentile_filter

from metalgo.arrays import Floats, Mask
from metalgo_ecg.conditioning import Signal

_ABRUPT = 0.2  # a change in log interval that the sinus node does not make in one beat
_CLEAR = 0.6  # prematurity beyond this tells no more


def signs(logs: Floats, alike: Mask, p_waves: Signal) -> Floats:
    """Return a row for each beat: how steady the sinus P waves are, then four signs of ectopy.

    These are its earliness against minutes, against its neighbours and in a run, and the pause after it.
    `logs` are the log intervals before the beats, and `alike` marks QRS complexes like the dominant one.
    """
    plain = alike & np.r_[True, alike[:-1]]  # neither a ventricular beat nor the pause after one
    wide, near = (_quantile(logs, plain, *window) - logs for window in ((75, 601), (60, 15)))
    sinus = plain & (wide < 0.1)
    # The P wave of the slower beats, so that frequent ectopy does not become the reference.
    p_waves = p_waves - p_waves.mean(axis=1, keepdims=True)
    usual = np.median(p_waves[sinus] if sinus.any() else p_waves, axis=0)
    likeness = p_waves @ usual / (np.linalg.norm(p_waves, axis=1) * np.linalg.norm(usual) + 1e-6)
    steadiness = _quantile(likeness, sinus, 50, 21)
    pause = np.diff(logs, append=logs[-1]) * np.r_[alike[1:], False]
    timing = np.clip([wide, near, _runs(logs, plain), pause], 0, _CLEAR)
    return np.column_stack([steadiness, *timing])


def _quantile(values: Floats, chosen: Mask, percent: int, size: int) -> Floats:
    """A running percentile of the chosen values, at every beat."""
    at = np.flatnonzero(chosen) if chosen.any() else np.arange(len(values))
    running = percentile_filter(values[at], percent, min(size, len(at)), mode="reflect")
    everywhere: Floats = np.interp(np.arange(len(values)), at, running)
    return everywhere


def _runs(logs: Floats, plain: Mask) -> Floats:
    """How early each beat is within a run that starts abruptly; a sinus tachycardia builds gradually."""
    recent = _quantile(logs, plain, 50, 5)
    early, before = np.zeros(len(logs)), -np.inf
    for beat in range(1, len(logs)):
        if before - logs[beat] < _ABRUPT:
            before = min(logs[beat - 1], recent[max(beat - 3, 0)]) if plain[beat - 1] else -np.inf
        if before - logs[beat] >= _ABRUPT:
            early[beat] = before - logs[beat]
        else:
            before = -np.inf
    return early
