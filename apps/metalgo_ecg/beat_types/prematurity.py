"""Signs that a beat came from outside the sinus node, and the network that weighs them over many beats."""

import numpy as np
from scipy.ndimage import percentile_filter

from metalgo.arrays import Floats, Mask
from metalgo.inference import session
from metalgo_ecg.conditioning import Signal
from metalgo_ecg.networks import SHIPPED

NETWORK = SHIPPED / "types.onnx"
SIGNS = 49
_ABRUPT = 0.2  # a change in log interval that the sinus node does not make in one beat
_ALIKE = 0.85  # the correlation of a QRS complex with the dominant one
_QRS = slice(24, 50)


def _smooth_shapes(start: int, stop: int, count: int) -> Signal:
    """Orthonormal slow waves over part of a beat, blind to its level and slope."""
    clock = np.linspace(0, 1, stop - start)[:, None]
    waves = np.hstack([clock**0, clock, np.cos(np.pi * clock * np.arange(2, count + 2))])
    basis, factors = np.linalg.qr(waves)
    return np.pad((basis * np.sign(np.diag(factors)))[:, 2:], ((start, 29 - stop), (0, 0))).astype(np.float32)


# The P wave lies in the 270 ms before the QRS complex. The last T wave seldom reaches the later part of them.
_P_SHAPES = _smooth_shapes(2, 29, 7), _smooth_shapes(12, 29, 5)


def ectopy_odds(signs: Signal, network: bytes | None = None) -> Signal:
    """The log odds that each beat is S, from its `signs` and those of 67 beats on either side."""
    odds: Signal = session(network or NETWORK).run(None, {"signs": signs[None]})[0][0]
    return odds


def signs(logs: Floats, waves: Signal) -> Signal:
    """Return (beats, leads, `SIGNS`) for some minutes of beats.

    `logs` are the log intervals before each beat and after the last. `waves` is (leads, beats, samples),
    in any unit and polarity.
    """
    dominant = np.median(waves[:, :: len(logs) // 100 * 2 + 1, _QRS], axis=1, keepdims=True)
    top, bottom = dominant.max(axis=2, keepdims=True), dominant.min(axis=2, keepdims=True)
    scale = np.where(top > bottom, top - bottom, 1) * np.where(top >= -bottom, 1, -1).astype(np.float32)
    qrs, dominant = waves[..., _QRS] / scale, dominant / scale
    qrs, dominant = qrs - qrs.mean(axis=2, keepdims=True), dominant - dominant.mean(axis=2, keepdims=True)
    likeness, distance = _compare(qrs, dominant)
    alike = likeness[0] > _ALIKE
    plain = alike & np.r_[True, alike[:-1]]  # neither a ventricular beat nor the pause after one
    plain |= ~plain.any()
    before = logs[:-1]
    # Whichever rhythm prevails, the slowest beats are likelier to be sinus ones than the fastest.
    ranked = np.flatnonzero(plain)[np.argsort(before[plain], kind="stable")]
    few = len(ranked) // 8 + 1
    groups = ranked[:: len(ranked) // 100 + 1], ranked[-few:], ranked[:few]
    p_waves = [waves[..., :29] @ shapes / scale for shapes in _P_SHAPES]
    columns = [*_timing(logs, plain), likeness, distance + 1]
    for p_wave in p_waves:
        columns += _p_signs(p_wave, [np.median(p_wave[:, group], axis=1, keepdims=True) for group in groups])
    columns += list(np.arcsinh(p_waves[0] / 0.05).transpose(2, 0, 1))
    table = np.empty((SIGNS, *waves.shape[:2]), np.float32)
    for row, column in zip(table, columns, strict=True):
        row[:] = column
    return table.T


def _timing(logs: Floats, plain: Mask) -> list[Floats]:
    before, changes = logs[:-1], np.diff(logs, prepend=logs[0])
    windows = (50, 5), (60, 15), (15, 101), (50, 101), (88, 101), (75, 601)
    recent, *usual = (_quantile(before, plain, *window) for window in windows)
    ratios = [changes[:-1], changes[1:], _runs(before, plain, recent), *(each - before for each in usual)]
    unrest = [_quantile(np.abs(changes[:-1]), plain, *window) for window in ((50, 11), (30, 61))]
    return [
        2 * before + 0.5,
        *np.arcsinh(np.array(ratios) / 0.1),
        *np.log(np.array(unrest) + 0.01) + 3,
        np.arcsinh((usual[0] - before) / (unrest[1] + 0.01)) / 2,
    ]


def _p_signs(p_waves: Signal, references: list[Signal]) -> list[Signal]:
    """How each P wave compares with its neighbours and with those of the usual, slow and fast beats."""
    padded = np.concatenate([p_waves[:, :1], p_waves[:, :1], p_waves], axis=1)
    pairs = [_compare(p_waves, other) for other in (padded[:, 1:-1], padded[:, :-2], *references)]
    noise = np.array([percentile_filter(lead, 35, min(31, len(lead))) for lead in pairs[0][1]])
    sizes = [np.log(_size(wave)) - noise for wave in (p_waves, references[1], references[1] - references[2])]
    return [*(each for each, _ in pairs), *(distance - noise for _, distance in pairs), *sizes, noise + 2.5]


def _compare(waves: Signal, others: Signal) -> tuple[Signal, Signal]:
    """Their correlation, and the log of their distance."""
    likeness = np.einsum("...i,...i", waves, others) / (_size(waves) * _size(others))
    return likeness, np.log(_size(waves - others))


def _size(waves: Signal) -> Signal:
    size: Signal = np.sqrt(np.einsum("...i,...i", waves, waves) + 1e-4)
    return size


def _quantile(values: Floats, chosen: Mask, percent: int, size: int) -> Floats:
    """A running percentile of the chosen values, at every beat."""
    at = np.flatnonzero(chosen)
    running = percentile_filter(values[at], percent, min(size, len(at)), mode="reflect")
    everywhere: Floats = np.interp(np.arange(len(values)), at, running)
    return everywhere


def _runs(logs: Floats, plain: Mask, recent: Floats) -> Floats:
    """How early each beat is within a run that starts abruptly; a sinus tachycardia builds gradually."""
    early, before = np.zeros(len(logs)), -np.inf
    for beat in range(1, len(logs)):
        if before - logs[beat] < _ABRUPT:
            before = min(logs[beat - 1], recent[max(beat - 3, 0)]) if plain[beat - 1] else -np.inf
        if before - logs[beat] >= _ABRUPT:
            early[beat] = before - logs[beat]
        else:
            before = -np.inf
    return early
