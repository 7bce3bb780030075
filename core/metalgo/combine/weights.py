"""From engines' accuracies to voting weights."""

from collections.abc import Callable, Sequence

import numpy as np

from metalgo.arrays import Floats
from metalgo.errors import UsageError


def smoothed_accuracy(errors: float, out_of: float) -> float:
    """Return (correct + 1) / (n + 2), which is never 0 or 1, even with more errors than cases."""
    return (max(out_of - errors, 0) + 1) / (out_of + 2)


def normalised(weights: Floats) -> Floats:
    """Scale weights to sum to 1. If all are zero, they become equal."""
    total = weights.sum()
    return weights / total if total > 0 else np.full(len(weights), 1 / len(weights))


def checked_weights(given: Sequence[float], engines: int) -> Floats:
    """Return a caller's weights as an array, if there is one for each engine and none is negative."""
    weights = np.asarray(given, float)
    if weights.shape != (engines,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise UsageError(f"Give {engines} weights of 0 or more, one an engine; got {given}.")
    return weights


SCHEMES: dict[str, Callable[[Floats, int], Floats]] = {
    "equal": lambda accuracy, classes: np.ones_like(accuracy),
    "accuracy": lambda accuracy, classes: accuracy,
    "inverse-error": lambda accuracy, classes: 1 / (1 - accuracy),
    "inverse-squared-error": lambda accuracy, classes: 1 / (1 - accuracy) ** 2,
    "inverse-root-error": lambda accuracy, classes: 1 / np.sqrt(1 - accuracy),
    "hybrid": lambda accuracy, classes: normalised(accuracy) + normalised(1 / (1 - accuracy)),
    "log-odds": lambda accuracy, classes: np.maximum(0, np.log(accuracy / (1 - accuracy) * (classes - 1))),
}


def voting_weights(accuracy: Floats, scheme: str = "log-odds", *, classes: int = 2) -> Floats:
    """Return weights that sum to 1, for accuracies strictly between 0 and 1.

    Log-odds is optimal for independent engines whose errors spread evenly over `classes` classes. Hybrid is
    half accuracy and half inverse error.

    >>> voting_weights(np.array([0.9, 0.8, 0.8]), "inverse-error").round(2).tolist()
    [0.5, 0.25, 0.25]
    """
    if scheme not in SCHEMES:
        raise UsageError(f"Unknown weighting scheme {scheme!r}; choose from {', '.join(SCHEMES)}.")
    return normalised(SCHEMES[scheme](np.asarray(accuracy, float), max(classes, 2)))
