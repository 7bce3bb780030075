"""Outputs that are quantities, which are averaged and never voted on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

import numpy as np

from metalgo.arrays import Floats, Objects, objects
from metalgo.engines import Failure, failed
from metalgo.errors import UsageError
from metalgo.patterns.base import Pattern
from metalgo.task import Losses, Slots
from metalgo.tasks.labels import Labels

if TYPE_CHECKING:
    from metalgo.run import Batch, Run


@dataclass(frozen=True)
class Numbers(Labels):
    """Outputs are numbers, and truths run from `low` to `high`. The default metric is the absolute error.

    A failure, or NaN, counts as the end of that range that is farther from the truth.
    """

    low: float = 0.0
    high: float = 1.0

    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        raise UsageError("Quantities cannot be voted on; use Average, or task=Labels() if they are labels.")

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        values = self.values(outputs, truths)
        if self.metric is None:
            return Losses(np.abs(values - truths.astype(float)), np.ones(len(values)))
        return super().loss(items, objects(values), truths)

    def values(self, outputs: Objects, truths: Objects) -> Floats:
        """The outputs as numbers, with the worst answer in place of each failure."""
        values = _floats(outputs)
        worst = np.where(truths.astype(float) > (self.low + self.high) / 2, self.low, self.high)
        return np.where(np.isfinite(values), values, worst)


@dataclass(frozen=True, eq=False)
class Average(Pattern):
    """The mean, or the `median`, of the numbers that the members give. One that fails is left out."""

    _: KW_ONLY
    name: str = "mean"
    median: bool = False

    def __call__(self, items: Batch, run: Run) -> Objects:
        said = np.array([_floats(run.ask(member, items)) for member in self.members])
        answered = ~np.isnan(said).all(axis=0)
        outputs = np.full(len(items), Failure(self.name, "every engine failed"), object)
        outputs[answered] = (np.nanmedian if self.median else np.nanmean)(said[:, answered], axis=0)
        return outputs


def _floats(outputs: Objects) -> Floats:
    return np.where(failed(outputs), np.nan, outputs).astype(float)
