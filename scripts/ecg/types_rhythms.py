"""Simulated rhythms: when each beat comes, and from where. The ranges are those of clinical textbooks."""

from collections.abc import Callable, Iterator
from enum import IntEnum

import numpy as np
from scipy.ndimage import gaussian_filter1d

from metalgo.arrays import Floats, Integers


class Origin(IntEnum):
    SINUS = 0
    FOCUS = 1  # the patient's usual atrial or junctional focus
    OTHER_FOCUS = 2
    ESCAPE = 3
    VENTRICLE = 4
    FIBRILLATION = 5
    FLUTTER = 6
    DELAYED = 7  # a sinus beat with a long PR interval


SUPRAVENTRICULAR = (Origin.FOCUS, Origin.OTHER_FOCUS)
Stretch = Iterator[tuple[float, Origin]]  # the seconds before each beat, and its origin
Event = Callable[[float], Stretch]  # given the present sinus interval
_SHORTEST_S = 0.27


def rhythm(random: np.random.Generator, beats: int) -> tuple[Floats, Integers]:
    """Return one patient's intervals in seconds, and the origin of the beat that ends each."""
    heart = _Heart(random)
    sinus, habits = heart.sinus(beats), heart.habits()
    chances = np.cumsum([chance for _, chance in habits])
    # Ectopy comes and goes over minutes.
    activity = np.exp(random.uniform(0, 1) * _wander(random, beats, 40))
    draws = random.random(beats) / activity * max(chances[-1:].sum(), 1)
    found: list[tuple[float, Origin]] = []
    while (beat := len(found)) < beats:
        chosen = np.searchsorted(chances, draws[beat])
        found += habits[chosen][0](sinus[beat]) if chosen < len(habits) else [(sinus[beat], Origin.SINUS)]
    intervals, origins = np.array(found[:beats]).T
    return np.maximum(intervals, _SHORTEST_S), origins.astype(int)


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


def _wander(random: np.random.Generator, length: int, scale: float) -> Floats:
    """Smooth noise of unit variance."""
    smooth: Floats = gaussian_filter1d(random.standard_normal(length), scale, mode="wrap")
    return smooth * float(np.sqrt(3.5 * scale))


class _Heart:
    """One patient, whose events resemble each other."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random, uniform = random, random.uniform
        self.sick_sinus = random.random() < 0.1
        usual = np.clip(random.lognormal(np.log(0.82), 0.24), 0.42, 1.5)
        self.cycle_s = uniform(1.1, 2.2) if self.sick_sinus else usual
        self.coupling = uniform(0.3, 0.7) if self.sick_sinus else uniform(0.5, 0.88)
        self.run_cycle = self.coupling * uniform(0.7, 1.05)
        self.run_length = log_uniform(random, 1.5, 20 if self.sick_sinus else 50)
        self.scatter = log_uniform(random, 0.015, 0.1)
        self.recovery = uniform(0.98, 1.3)
        self.second_focus = random.choice([0, 0.1, 0.4])
        self.ventricular_coupling = uniform(0.45, 0.9)
        self.conduction_s = log_uniform(random, 0.4, 1.2)  # the mean interval in fibrillation

    def sinus(self, beats: int) -> Floats:
        """Drift, breathing, and surges that build over some beats and may end faster."""
        random = self.random
        phase = np.cumsum(random.lognormal(0, 0.25, beats)) * 2 * np.pi / random.uniform(2.8, 8)
        depth = log_uniform(random, 0.005, 0.16) * min(self.cycle_s, 1) ** 2
        logs = depth * np.sin(phase) * np.exp(0.3 * _wander(random, beats, 5))
        logs += random.uniform(0, 0.12) * _wander(random, beats, 40)
        logs += log_uniform(random, 0.005, 0.06) * _wander(random, beats, 2.5)
        scatter = log_uniform(random, 0.02, 0.18) if self.sick_sinus else log_uniform(random, 0.004, 0.03)
        logs += random.normal(0, scatter, beats)
        for start in random.integers(0, beats, random.poisson(beats / 300)):
            knots = start + np.cumsum([0, *random.uniform([3, 0, 2], [12, 40, 15])])
            logs += random.uniform(-0.4, 0.25) * np.interp(np.arange(beats), knots, [0, 1, 1, 0])
        intervals: Floats = np.maximum(self.cycle_s * np.exp(logs), 0.33)
        return intervals

    def habits(self) -> list[tuple[Event, float]]:
        """The events that this patient has, with the chance of each at a beat."""
        random = self.random
        if not self.sick_sinus and random.random() < 0.1:
            return [(self.fibrillation if random.random() < 0.7 else self.flutter, 1)]
        # The share of patients who have each, and the range of its chance.
        table: list[tuple[Event, float, float, float]] = [
            (self.premature, 0.55, 0.004, 0.25),
            (self.atrial_pattern, 0.15, 0.004, 0.1),
            (self.run, 0.8, 0.05, 2) if self.sick_sinus else (self.run, 0.3, 0.003, 0.1),
            (self.dropped, 0.15, 0.003, 0.1),
            (self.wenckebach, 0.03, 0.01, 0.3),
            (self.escape, 0.15, 0.003, 0.06),
            (self.ventricular, 0.4, 0.005, 0.4),
            (self.fibrillation, 0.1, 0.003, 0.02),
            (self.flutter, 0.04, 0.003, 0.02),
        ]
        return [
            (event, log_uniform(random, *span)) for event, share, *span in table if random.random() < share
        ]

    def premature(self, sinus_s: float) -> Stretch:
        """One early beat, which resets the sinus node."""
        coupling = min(self._about(self.coupling), 0.92)
        yield sinus_s * coupling, self._focus()
        yield sinus_s * min(self._about(self.recovery, 0.04), 2 - coupling), Origin.SINUS

    def atrial_pattern(self, sinus_s: float) -> Stretch:
        """Bigeminy, trigeminy or quadrigeminy."""
        between = self.random.choice([0, 0, 1, 2])
        for _ in range(int(log_uniform(self.random, 2, 60))):
            yield from self.premature(sinus_s)
            yield from [(self._about(sinus_s, 0.02), Origin.SINUS) for _ in range(between)]

    def run(self, sinus_s: float) -> Stretch:
        """A couplet or longer, which may warm up or cool down, and suppresses the sinus node."""
        length, focus = 1 + self.random.geometric(1 / self.run_length), self._focus()
        cycle_s = max(self._about(self.run_cycle, 0.04) * sinus_s, 0.3)
        yield sinus_s * min(self._about(self.coupling), 0.9), focus
        for trend in np.linspace(1, self.random.uniform(0.92, 1.12), length - 1):
            yield min(self._about(cycle_s * trend, 0.7 * self.scatter), 0.92 * sinus_s), focus
        origin = Origin.ESCAPE if self.random.random() < 0.1 else Origin.SINUS
        yield sinus_s * self._about(self.recovery, 0.12), origin

    def dropped(self, sinus_s: float) -> Stretch:
        """Blocked premature beats, exit block or AV block."""
        pause = self.random.choice([min(self.coupling + self.recovery, 1.9), 2])
        for _ in range(self.random.choice([1, 1, 1, 1, 1, 2, 4, 12])):
            yield self._about(sinus_s * pause, 0.03), Origin.SINUS
        yield sinus_s, Origin.SINUS

    def wenckebach(self, sinus_s: float) -> Stretch:
        for stretch in np.linspace(1.12, 1.02, self.random.integers(1, 6)):
            yield sinus_s * stretch, Origin.DELAYED
        yield sinus_s * self.random.uniform(1.6, 1.85), Origin.SINUS

    def escape(self, sinus_s: float) -> Stretch:
        cycle_s = max(sinus_s * self.random.uniform(1.1, 1.8), 1)
        for _ in range(int(log_uniform(self.random, 1, 15))):
            yield self._about(cycle_s, 0.03), Origin.ESCAPE
        yield sinus_s * self.random.uniform(0.9, 1.2), Origin.SINUS

    def ventricular(self, sinus_s: float) -> Stretch:
        """With a full pause, or interpolated between two sinus beats."""
        coupling = self._about(self.ventricular_coupling)
        for _ in range(length := self.random.choice([1, 2, 6], p=[0.9, 0.08, 0.02])):
            yield sinus_s * coupling, Origin.VENTRICLE
        if length == 1 and coupling < 0.6 and sinus_s > 0.85:
            yield sinus_s * (1.08 - coupling), Origin.DELAYED
            yield sinus_s * 0.92, Origin.SINUS
        else:
            yield sinus_s * self._about(2 - coupling, 0.05), Origin.SINUS

    def fibrillation(self, sinus_s: float) -> Stretch:
        random = self.random
        spread, ventricular = random.uniform(0.25, 0.75), random.choice([0, 0, 0.1])
        for _ in range(int(log_uniform(random, 20, 400))):
            origin = Origin.VENTRICLE if random.random() < ventricular else Origin.FIBRILLATION
            yield self.conduction_s * (0.55 + 0.45 * random.lognormal(0, spread)), origin
        yield sinus_s * self.recovery, Origin.SINUS

    def flutter(self, sinus_s: float) -> Stretch:
        random = self.random
        wave_s, ratio, change = random.uniform(0.18, 0.26), random.integers(2, 5), random.uniform(0, 0.8)
        for _ in range(int(log_uniform(random, 20, 400))):
            ratio = random.choice([2, 2, 3, 4, 4, 5]) if random.random() < change else ratio
            yield self._about(wave_s * ratio, 0.04), Origin.FLUTTER
        yield sinus_s * self.recovery, Origin.SINUS

    def _focus(self) -> Origin:
        return Origin.OTHER_FOCUS if self.random.random() < self.second_focus else Origin.FOCUS

    def _about(self, value: float, scatter: float | None = None) -> float:
        return value * self.random.lognormal(0, scatter or self.scatter)
