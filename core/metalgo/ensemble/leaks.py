"""Noticing fitted members that are about to be judged on rows that they learned from."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.ensemble.members import is_fitted, is_single, named_members, rows_of
from metalgo.evaluate.leakage import LeakageWarning, suspects

_TRIED_ROWS = 500


def warn_of_leaks(pool: Any, X: Any, y: NDArray[Any]) -> None:
    """Warn of the listed, fitted classifiers that are all but flawless on some evenly spaced rows."""
    if is_single(pool):
        return
    rows = np.linspace(0, len(y) - 1, min(len(y), _TRIED_ROWS), dtype=int)
    wrong = {
        name: np.ravel(member.predict(rows_of(X, rows))) != y[rows]
        for name, member in named_members(pool)
        if is_fitted(member) and hasattr(member, "classes_") and hasattr(member, "predict")
    }
    if names := suspects(wrong, models=wrong):
        warnings.warn(
            f"A fitted member must have learned from other rows, or it is trusted too much; {names} made "
            "next to no error on these. Pass such members unfitted, or give new rows.",
            LeakageWarning,
            stacklevel=2,
        )
