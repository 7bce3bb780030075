"""What the three output levels share: each item has one true label."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metalgo.arrays import Floats, Integers, Mask, Objects, objects
from metalgo.engines import Failure, failed
from metalgo.task import Losses, Slots

if TYPE_CHECKING:
    from metalgo.run import Batch

Metric = Callable[[Any, Any], float | tuple[float, float]]

NO_QUORUM = Failure("quorum", "no label has enough support")
NO_LABEL = Failure("task", "the output names no class")


class Classification(ABC):
    """A task whose candidates are labels: `Labels`, `Rankings` or `Scores`."""

    metric: Metric | None

    @abstractmethod
    def decisions(self, outputs: Objects) -> Objects:
        """Return each output's top label, or a failure where it has none."""

    @abstractmethod
    def confidence(self, outputs: Objects) -> Floats:
        """Return the score of each output's top label, from 0 to 1. A failure has 0."""

    @abstractmethod
    def margin(self, outputs: Objects) -> Floats:
        """Return each output's top score less its second. A failure has 0."""

    def targets(self, items: Batch, slots: Slots, truths: Objects) -> Floats:
        errors = self._losses(slots.candidates, truths[slots.item]).errors
        if self.metric is None:
            return 1 - errors
        least = np.full(len(items), np.inf)
        np.minimum.at(least, slots.item, errors)
        right: Floats = (errors == least[slots.item]).astype(float)
        return right

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        return self._losses(self.decisions(outputs), truths)

    def _losses(self, labels: Objects, truths: Objects) -> Losses:
        return measure(labels, truths, self.metric)


def measure(outputs: Objects, truths: Objects, metric: Metric | None) -> Losses:
    """Count errors by `metric`, or by equality. A failure is wholly wrong."""
    if metric is None:
        return Losses(_differ(outputs, truths).astype(float), np.ones(len(outputs)))
    lost = failed(outputs)
    scored = [metric(*pair) for pair in zip(np.where(lost, truths, outputs), truths, strict=True)]
    errors, out_of = np.array([s if isinstance(s, tuple) else (s, 1) for s in scored], float).reshape(-1, 2).T
    return Losses(np.asarray(np.where(lost, out_of, errors), float), out_of)


def _differ(outputs: Objects, truths: Objects) -> Mask:
    try:
        return np.asarray(outputs != truths)
    except ValueError:  # some are arrays, which compare cell by cell
        return np.array([not np.array_equal(*pair) for pair in zip(outputs, truths, strict=True)])


def label_slots(
    labels: Objects, tops: Integers, item: Integers, candidate: Integers, confidence: Floats | None = None
) -> Slots:
    """Make a row for each pair of an `item` and a `candidate`, which numbers one of the `labels`.

    `tops` is (items, engines): the number of each top label, or -1. By default, votes serve as confidence.
    """
    said = np.take(tops.astype(np.min_scalar_type(-len(labels) - 1)), item, axis=0)
    votes = (said == candidate.astype(said.dtype)[:, None]).astype(float)
    votes[said < 0] = np.nan

    def confusions() -> Sequence[Sequence[str]]:
        names, size = [*map(str, labels), ""], max(len(labels), 1)
        columns = []
        for column in said.T:  # each cell of the confusion matrix is named once
            cells, cell = np.unique(column.astype(np.intp) * size + candidate, return_inverse=True)
            keys = objects(f"{names[code // size]} > {names[code % size]}" for code in cells.tolist())
            columns.append(keys[cell].tolist())
        return columns

    confidence = votes if confidence is None else confidence
    return Slots(item, votes, confidence, labels[candidate], confusions=confusions)
