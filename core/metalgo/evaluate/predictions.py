"""A system's outputs as the plain arrays that scikit-learn's metrics take."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Floats, Integers, Mask, Objects
from metalgo.engines import failed
from metalgo.evaluate.outputs import Classes, distinct
from metalgo.evaluate.regression import Numbers
from metalgo.tasks.scores import Scores

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Predictions:
    """The truths, and what was `said`. `scores` has a column for each of the sorted `classes`."""

    truths: NDArray[Any]
    said: NDArray[Any]
    classes: NDArray[Any] | None = None
    scores: Floats | None = None
    weights: Floats | None = None

    @classmethod
    def of(cls, outputs: Objects, evidence: Evidence) -> Predictions:
        """Read the outputs. A failure, or None, becomes a wrong answer, given with certainty."""
        task, truths, weights = evidence.run.task, evidence.truths, evidence.weights
        if isinstance(task, Numbers):
            return cls(truths.astype(float), task.values(outputs, truths), weights=weights)
        said = decisions(outputs, evidence).copy()
        lost = failed(said) | np.fromiter((label is None for label in said), bool, len(said))
        if (classes := distinct([*truths, *getattr(task, "classes", ())])) is None:
            for index in np.flatnonzero(lost):
                said[index] = np.logical_not(truths[index])
            return cls(_plain(truths), _plain(said), weights=weights)
        following = dict(zip(classes, (*classes[1:], classes[0]), strict=True))
        said[lost] = [following[truth] for truth in truths[lost]]
        scores = _scores(np.where(lost, said, outputs), task, classes) if isinstance(task, Scores) else None
        return cls(_plain(truths), _plain(said), np.array(classes), scores, weights)

    def __getitem__(self, chosen: Mask | Integers) -> Predictions:
        scores, weights = (None if part is None else part[chosen] for part in (self.scores, self.weights))
        return Predictions(self.truths[chosen], self.said[chosen], self.classes, scores, weights)

    def numbered(self) -> Predictions:
        """Replace classes that are text by their numbers. Any other label gets a number of its own."""
        if self.classes is None or self.classes.dtype.kind != "U":
            return self
        labels = np.concatenate([self.classes, np.setdiff1d(self.said, self.classes)])
        order = np.argsort(labels)
        truths, said = (order[np.searchsorted(labels[order], part)] for part in (self.truths, self.said))
        return replace(self, truths=truths, said=said, classes=np.arange(len(self.classes)))


def decisions(outputs: Objects, evidence: Evidence) -> Objects:
    """The label that each output stands for."""
    decide = getattr(evidence.run.task, "decisions", None)
    labels: Objects = decide(outputs) if decide else outputs
    return labels


def _plain(values: Objects) -> NDArray[Any]:
    return np.array(values.tolist())


def _scores(outputs: Objects, task: Scores, classes: Classes) -> Floats:
    scores = np.zeros((len(outputs), len(classes)))
    scores[:, [classes.index(label) for label in task.classes]] = np.nan_to_num(task.matrix(outputs))
    return scores
