"""Calibrating confidence: of the beats given 0.9, nine in ten should be true."""

import numpy as np

from metalgo.arrays import Floats, Objects
from metalgo.evaluate.evidence import Trial
from metalgo.models import Logistic, logit
from metalgo_ecg.marks import within
from metalgo_ecg.matching import judge
from metalgo_ecg.quality import TIERS
from metalgo_ecg.task import Found, by_recording, found_beats

_MIN_FALSE_BEATS = 30


def calibration_table(found: Found, tiers: Objects) -> Floats:
    """Describe each beat by the engine's confidence, its likeness to the template, and its tier."""
    tier = tiers[found.window]
    unlike = np.log(1.02 - np.minimum(found.correlation, 1))
    return np.column_stack([logit(found.confidence * 0.99), unlike, *(tier == name for name in TIERS[1:])])


def fit_calibration(trial: Trial, tiers: Objects, prior: Logistic | None) -> Logistic:
    """Learn the chance that a beat is true from held-out outputs, if they hold enough false ones."""
    tables, verdicts = [], []
    for part, labels in by_recording(trial.evidence.truths):
        found = found_beats(list(trial.evidence.items[part]), trial.outputs[part])
        scored = ~within(found.times_s, labels.unscored)
        tables.append(calibration_table(found, tiers[part])[scored])
        verdicts.append(~judge(found.times_s, labels).false[scored])
    true = np.concatenate(verdicts)
    if prior and (~true).sum() < _MIN_FALSE_BEATS:
        return prior
    return Logistic.fit(np.concatenate(tables), true.astype(float))
