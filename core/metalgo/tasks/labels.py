"""The task of giving each item one label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from metalgo.arrays import Floats, Integers, Objects, objects
from metalgo.engines import Failure, failed
from metalgo.errors import UsageError
from metalgo.task import Scorer, Slots
from metalgo.tasks.classification import NO_QUORUM, Classification, label_slots
from metalgo.tasks.classification import Metric as Metric

if TYPE_CHECKING:
    from metalgo.run import Batch


@dataclass(frozen=True)
class Labels(Classification):
    """Outputs are hashable values, aligned by equality.

    `metric(output, truth)` gives an output's error, or its errors and out of how many. By default a wrong
    label is one error. A failure counts as wholly wrong: one error in one, or all of the `metric`'s count.
    A label is wholly sure of itself: its confidence and its margin are 1.
    """

    metric: Metric | None = None

    def decisions(self, outputs: Objects) -> Objects:
        return outputs

    def confidence(self, outputs: Objects) -> Floats:
        return (~failed(outputs)).astype(float)

    def margin(self, outputs: Objects) -> Floats:
        return self.confidence(outputs)

    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        codes, labels = encode(np.stack(outputs, axis=1))
        ordered = np.sort(codes, axis=1)
        item, column = np.nonzero(np.diff(ordered, axis=1, prepend=-1))
        return label_slots(labels, codes, item, ordered[item, column])

    def assemble(self, items: Batch, slots: Slots, score: Scorer) -> Objects:
        outputs = np.full(len(items), NO_QUORUM, object)
        winners = slots.winners(slots.item, score(slots))
        outputs[slots.item[winners]] = slots.candidates[winners]
        return outputs


def encode(outputs: Objects) -> tuple[Integers, Objects]:
    """Number the distinct labels in class order, and failures -1. Return the numbers and the labels."""
    values = outputs.ravel().tolist()
    try:
        distinct = set(values)
    except TypeError as error:
        raise UsageError(
            f"Labels must be hashable ({error}); give other outputs a task of their own."
        ) from error
    labels: list[Any] = [label for label in distinct if not isinstance(label, Failure)]
    try:
        labels.sort()
    except TypeError:  # labels of mixed types
        labels.sort(key=repr)
    numbers = dict.fromkeys(distinct, -1) | {label: number for number, label in enumerate(labels)}
    codes = np.fromiter(map(numbers.__getitem__, values), np.intp, outputs.size)
    return codes.reshape(outputs.shape), objects(labels)
