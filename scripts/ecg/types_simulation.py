"""Real beats, taken apart into P wave, QRST complex and noise, and put together in simulated rhythms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scripts.ecg.types_rhythms import SUPRAVENTRICULAR, Origin, log_uniform, rhythm

from metalgo.arrays import Floats, Integers
from metalgo_ecg.conditioning import RATE, Signal

_OFFSETS = np.arange(-44, 72)  # in samples from the QRS complex
_P_END = -8


class Donor(NamedTuple):
    """One lead of one person in sinus rhythm, in units of the QRS complex's height."""

    p_wave: Floats
    qrst: Floats
    residues: Floats  # what each beat has beside the median one
    interval_s: float


class Strip(NamedTuple):
    """A real or simulated stretch at `RATE`, with the beats that were found in it and their classes."""

    leads: Signal
    samples: Integers
    classes: NDArray[np.str_]


def donors(strip: Strip) -> list[Donor]:
    """One for each lead, from normal beats between normal beats; none if those are few or fast."""
    normal = strip.classes == "N"
    chosen = np.flatnonzero(normal[:-2] & normal[1:-1] & normal[2:])[:400] + 1
    if len(chosen) < 15 or (interval := np.median(np.diff(strip.samples)[chosen])) < 0.55 * RATE:
        return []
    start, stop = max(-0.42 * interval, -38), min(0.6 * interval, 70)
    found = []
    for lead in strip.leads:
        beats = lead.take(strip.samples[chosen, None] + _OFFSETS, mode="clip")
        beats = beats - np.median(beats[:, 20:68], axis=1, keepdims=True)
        usual = np.median(beats, axis=0)
        height = np.ptp(usual[32:58]) * np.sign(usual[32:58].max() + usual[32:58].min())
        residues = (beats - usual) / height * np.interp(_OFFSETS, [-44, -36, 14, 30], [0, 1, 1, 0])
        p_wave, qrst = _cut(usual / height, start, _P_END), _cut(usual / height, _P_END, stop)
        found.append(Donor(p_wave, qrst, residues, interval / RATE))
    return found


def simulate(random: np.random.Generator, pool: Sequence[Donor], beats: int) -> Strip:
    """One patient with one or two leads, and the false and missed beats that detection would add."""
    intervals, origins = rhythm(random, beats)
    samples = np.rint((np.cumsum(intervals) + 0.5) * RATE).astype(int)
    leads = [_lead(random, pool, samples, origins) for _ in range(random.integers(1, 3))]
    classes = np.select([np.isin(origins, SUPRAVENTRICULAR), origins == Origin.VENTRICLE], ["S", "V"], "N")
    error_rate = random.choice([0, 0, 0, 0.005, 0.02])
    kept = random.random(beats) >= error_rate
    split = np.flatnonzero((random.random(beats) < error_rate) & (intervals > 0.55))
    false = samples[split] - (intervals[split] * random.uniform(0.35, 0.65, len(split)) * RATE).astype(int)
    samples, classes = np.r_[samples[kept], false], np.r_[classes[kept], np.full(len(false), "N")]
    order = np.argsort(samples)
    return Strip(np.array(leads, np.float32), samples[order], classes[order])


def _cut(wave: Floats, start: float, stop: float) -> Floats:
    """The part between two offsets, levelled so that it begins and ends at zero."""
    level = np.interp(_OFFSETS, [start, stop], np.interp([start, stop], _OFFSETS, wave))
    return np.where((start <= _OFFSETS) & (stop >= _OFFSETS), wave - level, 0)


def _lead(random: np.random.Generator, pool: Sequence[Donor], samples: Integers, origins: Integers) -> Floats:
    donor, stranger = (pool[number] for number in random.integers(len(pool), size=2))
    intervals = np.diff(samples, prepend=samples[0] - RATE) / RATE
    waves = _p_waves(random, donor, stranger, intervals, origins) + _complexes(
        random, donor, intervals, origins
    )
    waves *= random.lognormal(0, random.uniform(0.01, 0.1), (len(samples), 1))
    residues = donor.residues[(random.integers(1000) + np.arange(len(samples))) % len(donor.residues)]
    waves += residues * random.choice([-1, 1], (len(samples), 1)) * log_uniform(random, 0.4, 1.3)
    lead = np.bincount((samples[:, None] + _OFFSETS).ravel(), waves.ravel())
    # Each sample belongs to the next beat.
    rhythms = origins.take(np.searchsorted(samples, np.arange(len(lead))), mode="clip")
    for origin, hertz, unrest in ((Origin.FIBRILLATION, (5, 8), 2.0), (Origin.FLUTTER, (3.9, 5.5), 0.1)):
        if origin in origins:
            speed = random.uniform(*hertz) * (1 + unrest * random.standard_normal(len(lead)))
            phase = np.cumsum(speed) * 2 * np.pi / RATE
            lead += (
                (rhythms == origin)
                * log_uniform(random, 0.005, 0.07)
                * (np.sin(phase) + np.sin(2 * phase) / 3)
            )
    bursts = np.repeat(random.lognormal(0, random.uniform(0, 1.2), len(lead) // 400 + 1), 400)[: len(lead)]
    noise = gaussian_filter1d(random.standard_normal(len(lead)), log_uniform(random, 0.5, 5))
    noisy: Floats = lead + log_uniform(random, 0.002, 0.025) * bursts * noise / noise.std()
    return noisy


def _p_waves(
    random: np.random.Generator, donor: Donor, stranger: Donor, intervals: Floats, origins: Integers
) -> Floats:
    sinus = _moved(donor.p_wave * log_uniform(random, 0.5, 1.5), random.normal(-0.5, 1.5))
    shapes = np.zeros((len(Origin), len(_OFFSETS)))
    shapes[Origin.SINUS], shapes[Origin.DELAYED] = sinus, _moved(sinus, -random.uniform(2, 12))
    shapes[Origin.ESCAPE] = _moved(sinus, random.uniform(6, 14)) * random.choice([0, 0, -0.7, 1])
    for focus in SUPRAVENTRICULAR:
        # Near the sinus node, elsewhere in the atria, low in them, or at the junction.
        own, other = [(0.9, 0.2), (0.3, 0.7), (-0.6, -0.3), (0, 0)][
            random.choice(4, p=[0.2, 0.4, 0.28, 0.12])
        ]
        shape = own * sinus + other * _moved(stranger.p_wave, random.normal(0, 2))
        shapes[focus] = _moved(shape * log_uniform(random, 0.6, 1.4), random.normal(0.5, 3) * (1 - 0.7 * own))
    # The sinus pacemaker itself shifts with the rate, and the P wave with it.
    haste = np.clip(np.log(np.median(intervals) / gaussian_filter1d(intervals, 1)), -0.4, 0.4)
    shift = random.uniform(0, 1.2) * sinus + random.normal(0, 0.5) * stranger.p_wave
    waves: Floats = shapes[origins] + np.outer(haste * (origins == Origin.SINUS), shift)
    return waves


def _complexes(random: np.random.Generator, donor: Donor, intervals: Floats, origins: Integers) -> Floats:
    """QRST complexes. The T wave follows the rate slowly, and very early beats may conduct aberrantly."""
    recent = 0.8 * gaussian_filter1d(intervals, 8) + 0.2 * intervals
    stretch = np.clip((recent / donor.interval_s) ** 0.4, 0.65, 1.15)[:, None]
    width = random.choice([1, 1, 1, 1.4])  # bundle branch block
    clock = np.where(_OFFSETS > 6, 6 / width + (_OFFSETS - 6) / stretch, _OFFSETS / width)
    waves: Floats = np.interp(clock, _OFFSETS, donor.qrst)
    wide = _moved(np.interp(_OFFSETS / random.uniform(1.5, 2.8), _OFFSETS, donor.qrst), random.normal(0, 2))
    wide *= (
        np.interp(_OFFSETS, [8, 16, 45, 60], [1, -1, -1, 0])
        * random.choice([-1, 1])
        * random.uniform(0.6, 1.6)
    )
    early = np.clip(np.log(recent / intervals) - 0.15, 0, 0.5) * (origins != Origin.SINUS)
    share = np.where(origins == Origin.VENTRICLE, 1, early * random.choice([0, 0.2, 0.8]))[:, None]
    if random.random() < 0.06:  # block or pre-excitation that comes and goes
        share[np.sin(np.arange(len(share)) / random.uniform(2, 20)) > 0.3] = random.uniform(0.3, 1)
    waves += share * (wide - waves)
    return waves


def _moved(wave: Floats, samples: float) -> Floats:
    moved: Floats = np.interp(_OFFSETS - samples, _OFFSETS, wave, left=0, right=0)
    return moved
