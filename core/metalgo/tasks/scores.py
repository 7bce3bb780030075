"""The task of scoring every class for each item."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from metalgo.arrays import Floats, Integers, Mask, Objects, objects
from metalgo.combine.rules import probability_matrix
from metalgo.engines import failed
from metalgo.errors import UsageError
from metalgo.task import Scorer, Slots
from metalgo.tasks.classification import NO_LABEL, NO_QUORUM, Classification, Metric, label_slots

if TYPE_CHECKING:
    from metalgo.run import Batch

_ROWS = (np.ndarray, list)
_TIE_BREAK = 1e-8


@dataclass(frozen=True)
class Scores(Classification):
    """Outputs are rows of class scores, none negative, which are scaled to sum to 1.

    A row is an array or list in the order of `classes`, a mapping from label to score, or a bare label. One
    that supports none of the `classes`, or is not finite, abstains. Fusing patterns return arrays, in which
    the winner of a tie is a hair ahead. `metric(label, truth)` judges the top label, as for `Labels`.

    >>> task = Scores(["cat", "dog"])
    >>> outputs = objects([np.array([0.25, 0.75]), {"cat": 3, "dog": 2}, "dog"])
    >>> task.decisions(outputs).tolist(), task.confidence(outputs).tolist()
    (['dog', 'cat', 'dog'], [0.75, 0.6, 1.0])
    """

    classes: Sequence[Hashable]
    metric: Metric | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", tuple(objects(self.classes)))
        if not 0 < len(self.classes) == len(self._columns):
            raise UsageError(f"Give at least one class, and each only once; got {self.classes}.")

    def matrix(self, outputs: Objects) -> Floats:
        """Return the scores as (items, classes). A row sums to 1, or is NaN where the output abstains."""
        return self._read(outputs)[0]

    def decisions(self, outputs: Objects) -> Objects:
        labels = objects([*self.classes, NO_LABEL])[_tops(self.matrix(outputs))]
        return np.where(failed(outputs), outputs, labels)

    def confidence(self, outputs: Objects) -> Floats:
        top: Floats = np.nan_to_num(self.matrix(outputs).max(axis=1))
        return top

    def margin(self, outputs: Objects) -> Floats:
        ordered = np.sort(np.pad(self.matrix(outputs), [(0, 0), (1, 0)]), axis=1)
        gap: Floats = np.nan_to_num(ordered[:, -1] - ordered[:, -2])
        return gap

    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        matrices, scored = zip(*map(self._read, outputs), strict=True)
        tops = np.column_stack([_tops(matrix) for matrix in matrices])
        item, candidate = np.indices(matrices[0].shape).reshape(2, -1)
        confidence = probability_matrix(matrices).reshape(len(item), len(outputs))
        slots = label_slots(objects(self.classes), tops, item, candidate, confidence)
        return replace(slots, scored=np.repeat(np.column_stack(scored), len(self.classes), axis=0))

    def assemble(self, items: Batch, slots: Slots, score: Scorer) -> Objects:
        scores = np.where(np.isnan(slots.votes).all(axis=1), np.nan, score(slots))
        winners = slots.winners(slots.item, scores)
        scores[winners] += _TIE_BREAK
        decided = slots.item[winners]
        rows = np.nan_to_num(scores).reshape(len(items), len(self.classes))[decided]
        outputs = np.full(len(items), NO_QUORUM, object)
        outputs[decided] = objects(rows / rows.sum(axis=1, keepdims=True))
        return outputs

    @cached_property
    def _columns(self) -> dict[Any, int]:
        return {label: column for column, label in enumerate(self.classes)}

    def _read(self, outputs: Objects) -> tuple[Floats, Mask]:
        """Return the matrix of scores, and which of its rows were more than a bare label."""
        rows, mappings = _instances(outputs, _ROWS), _instances(outputs, (Mapping,))
        bare, matrix = ~(rows | mappings), np.zeros((len(outputs), len(self.classes)))
        try:
            if rows.any():
                matrix[rows] = np.array(outputs[rows].tolist(), float).reshape(rows.sum(), len(self.classes))
            if mappings.any():
                matrix[mappings] = [[row.get(c, 0) for c in self.classes] for row in outputs[mappings]]
            columns = np.array([self._columns.get(label, -1) for label in outputs[bare].tolist()], np.intp)
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"Give a number for each of the {len(self.classes)} classes, a mapping or a label ({error})."
            ) from error
        if (matrix < 0).any():
            raise UsageError(
                f"Scores cannot be negative; got {np.nanmin(matrix):.3g}. Pass logits through a softmax."
            )
        matrix[np.flatnonzero(bare), columns] = columns >= 0
        totals = matrix @ np.ones(len(self.classes))
        matrix /= np.where(np.isfinite(totals) & (totals > 0), totals, np.nan)[:, None]
        return matrix, ~bare


def _instances(outputs: Objects, kinds: tuple[type, ...]) -> Mask:
    """Mark the outputs that are of one of the `kinds`, testing each type only once."""
    verdicts = {kind: issubclass(kind, kinds) for kind in set(map(type, outputs))}
    if len(set(verdicts.values())) < 2:
        return np.full(len(outputs), any(verdicts.values()))
    return np.fromiter(map(verdicts.__getitem__, map(type, outputs)), bool, len(outputs))


def _tops(matrix: Floats) -> Integers:
    return np.where(np.isnan(matrix[:, 0]), -1, matrix.argmax(axis=1))
