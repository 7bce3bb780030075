"""Confusion Matrix for Feedback."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from metalgo.arrays import Integers, Objects
from metalgo.engines import Engine, as_engine, failed
from metalgo.evaluate.intervals import beyond_noise
from metalgo.patterns.base import Pattern, first_answer
from metalgo.tasks.labels import encode

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class ConfusionMatrixFeedback(Pattern):
    """Hand the classes that the first member confuses to a specialist among the others.

    The definition is recalled from Simske's books, unchecked. Classes a and b are grouped where
    C[a, b] + C[b, a], in the first member's row-normalised confusion matrix, exceeds `confusion`. The other
    members are fitted and tried on just the cases assigned to a group. We keep the best only if held-out
    error falls beyond noise. `specialists_` maps each label, as text, to its specialist. Where that fails,
    the first answer stands.

    >>> from metalgo import Run, fit
    >>> def glance(letter):
    ...     return letter.replace("l", "1")
    >>> system = fit(ConfusionMatrixFeedback([glance, str.lower]), [(c, c) for c in "l1x" * 5])
    >>> sorted(system.specialists_), Run("lx").result(system)
    (['1', 'l'], ['l', 'x'])
    """

    _: KW_ONLY
    name: str = "confusion-matrix-feedback"
    confusion: float = 0.1
    specialists_: Mapping[str, Engine] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.specialists_ is not None:
            specialists = {label: as_engine(member) for label, member in self.specialists_.items()}
            object.__setattr__(self, "specialists_", specialists)

    def __call__(self, items: Batch, run: Run) -> Objects:
        specialists, outputs = self._learned(self.specialists_), first_answer(self.members, items, run)
        codes, labels = encode(_top_labels(outputs, run))
        chosen = [specialists.get(str(label)) for label in labels]
        for specialist in {id(member): member for member in chosen if member is not None}.values():
            sent = np.flatnonzero(np.array([*(member is specialist for member in chosen), False])[codes])
            said = run.ask(specialist, items[sent])
            outputs[sent[~failed(said)]] = said[~failed(said)]
        return outputs

    def fit(self, evidence: Evidence) -> Self:
        general = evidence.trial(self.members[0])
        said = _top_labels(general.outputs, evidence.run)
        (true, assigned), labels = encode(np.stack([evidence.truths, said]))
        specialists: dict[str, Engine] = {}
        for group in _confused(true, assigned, len(labels), self.confusion) if self.members[1:] else ():
            sent = np.isin(assigned, group)
            cases = evidence[sent]
            best = min(self.members[1:], key=lambda member: cases.trial(member).losses.errors.sum())
            if beyond_noise(general.losses.errors[sent] - cases.trial(best).losses.errors, cases.groups):
                specialists |= dict.fromkeys(map(str, labels[group]), cases.fitted(best))
        return replace(super().fit(evidence), specialists_=specialists)


def _top_labels(outputs: Objects, run: Run) -> Objects:
    labels: Objects = run.task.decisions(outputs) if hasattr(run.task, "decisions") else outputs
    return labels


def _confused(true: Integers, assigned: Integers, classes: int, least: float) -> list[Integers]:
    """Return the groups of classes that are linked by mutual confusion above `least`."""
    true, assigned = true[assigned >= 0], assigned[assigned >= 0]
    matrix = coo_array((1 / np.bincount(true)[true], (true, assigned)), shape=(classes, classes)).tocsr()
    _, group = connected_components(matrix + matrix.T > least, directed=False)
    return [np.flatnonzero(group == number) for number in np.flatnonzero(np.bincount(group) > 1)]
