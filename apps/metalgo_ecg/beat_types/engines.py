"""The classifiers. Each sees its own columns of the features, a lead at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from metalgo import Run
from metalgo.arrays import Floats
from metalgo.models import BoostedTrees
from metalgo.run import Batch
from metalgo_ecg.beat_types.features import IRREGULARITY, LEADS, TEMPLATE, TIMING, WAVEFORM, WIDTH
from metalgo_ecg.beat_types.task import CLASSES
from metalgo_ecg.networks import SHIPPED

WEIGHTS = SHIPPED / "types.npz"
COLUMNS = {
    "timing": TIMING,
    "morphology": slice(TEMPLATE.stop - 3, WAVEFORM.stop),
    "template": TEMPLATE,
    "context": slice(TIMING.start, TEMPLATE.stop),
    "network": slice(0, WIDTH),
}
_FIBRILLATING = 0.07  # the irregularity from which no beat can be called premature


@dataclass(frozen=True, eq=False)
class Classifier:
    """A network of one hidden layer, whose logits are averaged over leads, as are those of subclasses."""

    name: str
    weights: Mapping[str, Floats]

    def __call__(self, items: Batch, run: Run) -> Floats:
        table = items.values()
        logits = self.logits(np.nan_to_num(table.reshape(-1, WIDTH)))
        logits = logits.reshape(len(table), LEADS, -1).mean(axis=1)
        scores: Floats = np.exp(logits - logits.max(axis=1, keepdims=True)).astype(float)
        irregularity, early = table[:, 0, IRREGULARITY], CLASSES.index("S")
        fibrillating = irregularity > _FIBRILLATING
        scores[fibrillating, 0] += scores[fibrillating, early]
        scores[fibrillating, early] = 0
        scores[np.isnan(irregularity)] = np.eye(len(CLASSES))[0]  # beats that detection missed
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
        logits: Floats = np.log(np.column_stack([model(rows) for model in models]).clip(1e-6))
        return logits


def classifiers(weights: Mapping[str, Floats]) -> list[Classifier]:
    return [Classifier(name, weights) for name in COLUMNS] + [Trees("trees", weights)]


@cache
def shipped_engines() -> list[Classifier]:
    with np.load(WEIGHTS) as archive:
        return classifiers(dict(archive))
