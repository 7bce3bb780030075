"""Scoring rhythms, and the patterns that may combine the engines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from metalgo import Combination, Decisioner, Engine, Scores, WeightedVoting
from metalgo.arrays import Floats, Objects
from metalgo.patterns.base import Pattern
from metalgo.run import Batch
from metalgo.task import Losses
from metalgo_ecg.rhythm.engines import CLASSES, ENGINES


class RhythmTask(Scores):
    """Also counts what each class's F1 needs."""

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        labels = self.decisions(outputs)
        counts: dict[str, Floats] = {}
        for name in CLASSES:
            said, true = (labels == name).astype(float), (truths == name).astype(float)
            counts |= {f"{name}_right": said * true, f"{name}_said_or_true": said + true}
        return replace(super().loss(items, outputs, truths), counts=counts)


TASK = RhythmTask(CLASSES)


def f1(counts: Mapping[str, float], name: str) -> float:
    total = counts[f"{name}_said_or_true"]
    return 2 * counts[f"{name}_right"] / total if total else np.nan


def designs(outside: Sequence[Engine] = ()) -> list[Pattern]:
    members = [*ENGINES, *outside]
    return [
        WeightedVoting(members),
        Combination(members, rule="sum"),
        Combination([*ENGINES[-2:], *outside], rule="sum", name="network-and-trees"),
        Decisioner(members),
    ]
