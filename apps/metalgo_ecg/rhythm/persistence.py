"""Deciding AF over a sequence of windows: it tends to last, so a doubtful one follows its neighbours."""

import numpy as np
from scipy.special import logit

from metalgo import Run
from metalgo.arrays import Floats, Mask
from metalgo_ecg.rhythm.engines import CLASSES, ENGINES
from metalgo_ecg.rhythm.task import TASK

# Likeness is left out: it takes unlike beats for another rhythm, though AF often has ventricular beats.
_WITNESSES = [engine for engine in ENGINES if engine.name != "likeness"]
_SUREST = 0.99  # so that no engine overrules all the others
_NEUTRAL = 0.45  # the chance of AF that speaks neither for nor against it
_SWITCH = 2.0  # what starting or ending an episode costs, in log odds


def af_evidence(run: Run) -> Floats:
    """Return the engines' mean log odds of AF in each window, whichever class comes top."""
    chances = np.array([TASK.matrix(run.ask(engine))[:, CLASSES.index("af")] for engine in _WITNESSES])
    odds = logit(np.clip(chances, 1 - _SUREST, _SUREST)) - logit(_NEUTRAL)
    return np.asarray(np.nan_to_num(odds).mean(axis=0))


def persistent(evidence: Floats) -> Mask:
    """Mark the AF windows on the likeliest path through a two-state hidden Markov model."""
    return np.asarray(_carried(evidence) + evidence + _carried(evidence[::-1])[::-1] > 0)


def _carried(evidence: Floats) -> Floats:
    """Return how far the windows before each one favour AF in it: never by more than a switch costs."""
    carried = np.zeros(len(evidence))
    for index in range(1, len(evidence)):
        carried[index] = min(max(carried[index - 1] + evidence[index - 1], -_SWITCH), _SWITCH)
    return carried
