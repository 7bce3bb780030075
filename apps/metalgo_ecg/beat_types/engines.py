"""The classifiers. Each sees its own columns of the features, a lead at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from metalgo import Run
from metalgo.arrays import Floats
from metalgo.models import BoostedTrees
from metalgo.run import Batch
from metalgo_ecg.beat_types.features import (
    DESCRIPTION,
    ECTOPY,
    IRREGULARITY,
    LEADS,
    TEMPLATE,
    TIMING,
    WAVEFORM,
    WIDTH,
)
from metalgo_ecg.beat_types.task import CLASSES
from metalgo_ecg.networks import SHIPPED

WEIGHTS = SHIPPED / "types.npz"
COLUMNS = {
    "timing": TIMING,
    "morphology": slice(TEMPLATE.stop - 3, WAVEFORM.stop),
    "template": TEMPLATE,
    "context": slice(TIMING.start, TEMPLATE.stop),
    "network": DESCRIPTION,
}


@dataclass(frozen=True, eq=False)
class Classifier:
    """A network of one hidden layer, whose logits are averaged over leads, as are those of subclasses.

    It tells V, F and Q from the rest. The odds of ectopy, which come from a network that learned on
    simulated rhythms, then divide the rest into N and S: too few real patients have S beats to learn from.
    """

    name: str
    weights: Mapping[str, Floats]

    def __call__(self, items: Batch, run: Run) -> Floats:
        table = items.values()
        logits = self.logits(np.nan_to_num(table.reshape(-1, WIDTH)))
        logits = logits.reshape(len(table), LEADS, -1).mean(axis=1)
        scores: Floats = np.exp(logits - logits.max(axis=1, keepdims=True)).astype(float)
        early = expit(np.nan_to_num(table[:, 0, ECTOPY]))
        scores[:, :2] = scores[:, :2].sum(axis=1, keepdims=True) * np.column_stack([1 - early, early])  # N, S
        scores[np.isnan(table[:, 0, IRREGULARITY])] = np.eye(len(CLASSES))[0]  # beats that detection missed
        return scores

    def logits(self, rows: Floats) -> Floats:
        inner, inner_bias, outer, outer_bias = (self.weights[f"{self.name}{part}"] for part in range(4))
        hidden = np.maximum(rows[:, COLUMNS[self.name]] @ inner + inner_bias, 0)
        logits: Floats = hidden @ outer + outer_bias
        return logits


class Trees(Classifier):
    """Boosted trees, each class against the rest, stored as the bytes of ONNX models."""

    def logits(self, rows: Floats) -> Floats:
        models = [BoostedTrees(self.weights[f"{self.name}{name}"].tobytes(), 0) for name in CLASSES]
        logits: Floats = np.log(np.column_stack([model(rows[:, DESCRIPTION]) for model in models]).clip(1e-6))
        return logits


def classifiers(weights: Mapping[str, Floats]) -> list[Classifier]:
    return [Classifier(name, weights) for name in COLUMNS] + [Trees("trees", weights)]


@cache
def shipped_engines() -> list[Classifier]:
    with np.load(WEIGHTS) as archive:
        return classifiers(dict(archive))
