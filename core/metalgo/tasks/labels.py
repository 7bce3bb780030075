"""The task of giving each item one label."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from metalgo.arrays import Floats, Integers, Mask, Objects, objects
from metalgo.engines import Failure, failed
from metalgo.errors import UsageError
from metalgo.task import Losses, Scorer, Slots

if TYPE_CHECKING:
    from metalgo.run import Batch

Metric = Callable[[Any, Any], float | tuple[float, float]]


@dataclass(frozen=True)
class Labels:
    """Outputs are hashable values, aligned by equality.

    `metric(output, truth)` gives an output's error, or its errors and out of how many. By default a wrong
    label is one error. A failure counts as wholly wrong: one error in one, or all of the `metric`'s count.
    """

    metric: Metric | None = None

    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        codes, labels = encode(np.stack(outputs, axis=1))
        ordered = np.sort(codes, axis=1)
        item, column = np.nonzero(np.diff(ordered, axis=1, prepend=-1))
        candidate, said = ordered[item, column], codes[item]
        votes = np.where(said < 0, np.nan, said == candidate[:, None])

        def confusions() -> list[list[str]]:
            names = [*map(str, labels), ""]
            return [
                [f"{names[a]} > {names[b]}" for a, b in zip(column, candidate, strict=True)]
                for column in said.T
            ]

        return Slots(item, votes, votes, labels[candidate], confusions=confusions)

    def assemble(self, items: Batch, slots: Slots, score: Scorer) -> Objects:
        outputs = np.full(len(items), Failure("quorum", "no label has enough support"), object)
        winners = slots.winners(slots.item, score(slots))
        outputs[slots.item[winners]] = slots.candidates[winners]
        return outputs

    def targets(self, items: Batch, slots: Slots, truths: Objects) -> Floats:
        errors = self._losses(slots.candidates, truths[slots.item]).errors
        if self.metric is None:
            return 1 - errors
        least = np.full(len(items), np.inf)
        np.minimum.at(least, slots.item, errors)
        right: Floats = (errors == least[slots.item]).astype(float)
        return right

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        return self._losses(outputs, truths)

    def _losses(self, outputs: Objects, truths: Objects) -> Losses:
        if self.metric is None:
            return Losses(_differ(outputs, truths).astype(float), np.ones(len(outputs)))
        lost = failed(outputs)
        scored = [self.metric(*pair) for pair in zip(np.where(lost, truths, outputs), truths, strict=True)]
        errors, out_of = (
            np.array([s if isinstance(s, tuple) else (s, 1) for s in scored], float).reshape(-1, 2).T
        )
        return Losses(np.asarray(np.where(lost, out_of, errors), float), out_of)


def _differ(outputs: Objects, truths: Objects) -> Mask:
    try:
        return np.asarray(outputs != truths)
    except ValueError:  # some are arrays, which compare cell by cell
        return np.array([not np.array_equal(*pair) for pair in zip(outputs, truths, strict=True)])


def encode(outputs: Objects) -> tuple[Integers, Objects]:
    """Number the distinct labels in class order, and failures -1. Return the numbers and the labels."""
    try:
        distinct = set(outputs.flat)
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
    codes = np.fromiter(map(numbers.__getitem__, outputs.flat), np.intp, outputs.size)
    return codes.reshape(outputs.shape), objects(labels)
