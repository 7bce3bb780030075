"""Whether a system is right as often as it says that it is."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metalgo.arrays import Floats
from metalgo.errors import UsageError


@dataclass(frozen=True, eq=False)
class Calibration:
    """A reliability table: each bin that has cases, with their number, mean confidence and accuracy."""

    low: Floats
    high: Floats
    cases: Floats
    confidence: Floats
    accuracy: Floats

    @property
    def error(self) -> float:
        """The expected calibration error: the mean, over cases, of their bin's gap."""
        return float(np.average(np.abs(self.confidence - self.accuracy), weights=self.cases))

    def to_frame(self) -> Any:
        import pandas as pd

        return pd.DataFrame(asdict(self))


def calibration(
    confidence: ArrayLike, right: ArrayLike, weights: ArrayLike | None = None, *, bins: int = 10
) -> Calibration:
    """Sort cases into `bins` of equal width, each with its upper edge. NaN confidences are left out.

    >>> calibration([0.75, 0.75, 1, 1], [True, False, True, True]).error
    0.125
    """
    belief, correct = np.asarray(confidence, float), np.asarray(right, float)
    weight = np.ones(len(belief)) if weights is None else np.asarray(weights, float)
    known = ~np.isnan(belief) & (weight > 0)
    belief, correct, weight = belief[known], correct[known], weight[known]
    if bins < 1:
        raise UsageError(f"Calibration needs at least one bin; got {bins}.")
    if not len(belief) or (np.abs(belief - 0.5) > 0.5 + 1e-6).any():
        raise UsageError("Calibration needs confidences from 0 to 1; use engines that give probabilities.")
    used, index = np.unique((np.ceil(belief * bins - 1e-9) - 1).clip(0, bins - 1), return_inverse=True)
    cases, believed, won = (
        np.bincount(index, weight * values).astype(float) for values in (1, belief, correct)
    )
    return Calibration(used / bins, (used + 1) / bins, cases, believed / cases, won / cases)
