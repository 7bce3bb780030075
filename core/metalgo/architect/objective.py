"""Objectives: what makes one system better than another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from metalgo.arrays import Integers
from metalgo.engines import Engine
from metalgo.errors import GoalError, UsageError
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.intervals import beyond_noise
from metalgo.patterns.base import Pattern

_WORTHWHILE_SAVING = 0.1  # of the time; clocks are noisy too


class Point(NamedTuple):
    """A system's held-out error, and its mean seconds an item."""

    name: str
    error: float
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Objective:
    """By default, the least error.

    Attributes
    ----------
    time_limit
        Among systems that take at most these seconds an item, on average.
    tolerance
        Instead, the least time among systems whose error is within this of the least.
    robust
        The error that counts is that of the worst group.
    """

    time_limit: float | None = None
    tolerance: float | None = None
    robust: bool = False

    def __post_init__(self) -> None:
        if (self.time_limit is not None and not self.time_limit > 0) or (
            self.tolerance is not None and not self.tolerance >= 0
        ):
            raise UsageError(f"A time limit is above 0, and a tolerance 0 or more; got {self}.")

    def choose(
        self,
        systems: Sequence[Engine],
        evidence: Evidence,
        *,
        incumbent: Engine | None = None,
        complexity: Callable[[Engine], Any] | None = None,
        groups: Integers | None = None,
    ) -> Engine:
        """Return the best system, but the `incumbent`, or else the simplest, unless the gain is beyond noise.

        `groups` are those of a robust objective, if they are not the evidence's own.
        """
        groups = evidence.groups if groups is None else groups
        seconds = {id(system): float(evidence.trial(system).seconds.mean()) for system in systems}
        allowed = [
            system for system in systems if self.time_limit is None or seconds[id(system)] <= self.time_limit
        ]
        if not allowed:
            excess = min(seconds.values()) / (self.time_limit or 1)
            raise GoalError(
                f"No system is within the time limit: the fastest takes {excess:.2g} times as long."
            )
        errors = {id(system): self._error(system, evidence, groups) for system in allowed}
        best = min(allowed, key=lambda system: errors[id(system)][0])
        least, noise = errors[id(best)]

        if self.tolerance is not None:
            good = [system for system in allowed if errors[id(system)][0] <= least + self.tolerance + 1e-12]
            fastest = min(seconds[id(system)] for system in good)
            equals = [system for system in good if seconds[id(system)] <= fastest * (1 + _WORTHWHILE_SAVING)]
        elif self.robust:
            equals = [system for system in allowed if errors[id(system)][0] <= least + noise]
        else:
            equals = [system for system in allowed if not outdoes(best, system, evidence)]
        if incumbent and any(system is incumbent for system in equals):
            return incumbent
        return min(
            equals,
            key=lambda system: ((complexity or depth)(system), errors[id(system)][0], seconds[id(system)]),
        )

    def _error(self, system: Engine, evidence: Evidence, groups: Integers) -> tuple[float, float]:
        """The error that counts and, if that is the worst group's, its standard error."""
        losses = evidence.trial(system).losses
        if not self.robust:
            return float(losses.errors.sum() / (losses.out_of.sum() or 1)), 0
        errors, out_of = np.bincount(groups, losses.errors), np.bincount(groups, losses.out_of)
        worst = np.argmax(np.divide(errors, out_of, out=np.full(len(errors), -1.0), where=out_of > 0))
        own, total = losses.errors[groups == worst], out_of[worst] or 1
        return float(errors[worst] / total), float(own.std() * np.sqrt(len(own)) / total) if len(own) else 0


LEAST_ERROR = Objective()


def outdoes(challenger: Engine, incumbent: Engine, evidence: Evidence) -> bool:
    """Whether `challenger` makes fewer held-out errors than `incumbent`, by more than one standard error."""
    saved = evidence.trial(incumbent).losses.errors - evidence.trial(challenger).losses.errors
    return beyond_noise(saved, evidence.groups)


def depth(system: Engine) -> int:
    """0 for an engine, 1 for a pattern of engines, and so on."""
    return 1 + max(map(depth, system.members)) if isinstance(system, Pattern) else 0


def frontier(systems: Sequence[Engine], evidence: Evidence) -> list[Point]:
    """Return, fastest first, the systems that no faster one equals in error."""
    trials = ((system.name, evidence.trial(system)) for system in systems)
    points = [Point(name, trial.losses.rate, float(trial.seconds.mean())) for name, trial in trials]
    kept: list[Point] = []
    for point in sorted(points, key=lambda point: (point.seconds, point.error)):
        if not kept or point.error < kept[-1].error:
            kept.append(point)
    return kept
