"""Deciding whether a new system should take the place of the present one."""

from metalgo.engines import Engine
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.intervals import beyond_noise


def outdoes(challenger: Engine, incumbent: Engine, evidence: Evidence) -> bool:
    """Whether `challenger` makes fewer held-out errors than `incumbent`, by more than one standard error."""
    saved = evidence.trial(incumbent).losses.errors - evidence.trial(challenger).losses.errors
    return beyond_noise(saved, evidence.groups)
