"""The task of typing beats, with the counts that F1 needs."""

from dataclasses import dataclass, replace

import numpy as np

from metalgo import Scores
from metalgo.arrays import Mask, Objects
from metalgo.evaluate.results import Row
from metalgo.run import Batch
from metalgo.task import Losses

CLASSES = ("N", "S", "V", "F", "Q")


@dataclass(frozen=True)
class BeatTypes(Scores):
    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        said = self.decisions(outputs)
        counts: dict[str, Mask] = {}
        for name in "VS":
            called, true = said == name, truths == name
            counts |= {f"{name} right": called & true, f"{name} called": called, f"{name} true": true}
        return replace(self._losses(said, truths), counts={k: v.astype(float) for k, v in counts.items()})


TASK = BeatTypes(CLASSES)


def f1(name: str, row: Row) -> float:
    """F1 for class V or S; NaN if no beat is of that class or called so."""
    total = row.counts[f"{name} called"] + row.counts[f"{name} true"]
    return 2 * row.counts[f"{name} right"] / total if total else np.nan
