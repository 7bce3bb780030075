"""Choosing among systems that give class scores, by a proper score."""

from collections.abc import Sequence

import numpy as np

from metalgo.arrays import Floats, objects
from metalgo.engines import Engine
from metalgo.errors import UsageError
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.intervals import beyond_noise
from metalgo.patterns.base import case_weights
from metalgo.tasks.scores import Scores

_WORST = 2.0


def brier_scores(system: Engine, evidence: Evidence) -> Floats:
    """Return each case's held-out squared error over all classes, from 0 to 2. A failure has 2."""
    task = evidence.run.task
    if not isinstance(task, Scores):
        raise UsageError(f"The Brier score needs class scores; got the task {type(task).__name__}.")
    right = evidence.truths[:, None] == objects(task.classes)
    squares = ((task.matrix(evidence.trial(system).outputs) - right) ** 2).sum(axis=1)
    scores: Floats = np.nan_to_num(squares, nan=_WORST) * case_weights(evidence)
    return scores


def choose_by_brier(systems: Sequence[Engine], evidence: Evidence, incumbent: Engine) -> Engine:
    """Return the `incumbent`, unless the system of least Brier score beats it beyond noise and errs less.

    Among many systems of like merit, the one with the fewest errors on a few hundred cases is mostly the
    luckiest. A proper score uses every case, and not only those on which the systems disagree.
    """

    def errors(system: Engine) -> float:
        return float(evidence.trial(system).losses.errors.sum())

    rivals = [system for system in systems if errors(system) < errors(incumbent)]
    if not rivals:
        return incumbent
    best = min(rivals, key=lambda system: brier_scores(system, evidence).sum())
    saved = brier_scores(incumbent, evidence) - brier_scores(best, evidence)
    return best if beyond_noise(saved, evidence.groups) else incumbent
