"""Tasks: all that the core has to know about a domain."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from metalgo.arrays import Floats, Integers, Mask, Objects

if TYPE_CHECKING:
    from metalgo.run import Batch


@dataclass(frozen=True, eq=False)
class Slots:
    """Aligned outputs: a row for each candidate, and a column for each engine.

    Attributes
    ----------
    item
        The index in the batch of each candidate's item.
    votes
        1 where the engine is for the candidate, 0 where it is against, NaN where it abstains.
    confidence
        The engine's belief in the candidate, from 0 to 1, or NaN.
    candidates
        Whatever the task needs to assemble a result. The core does not look at it.
    features
        Computes more columns for a decisioner to learn from. Votes do not call it.
    merit
        Each engine's accuracy, where a pattern knows it, for breaking ties.
    confusions
        Names, for each engine and then each candidate, how what the engine said relates to it.
    scored
        Where the task has class scores, marks the confidences that are more than a bare label.
    """

    item: Integers
    votes: Floats
    confidence: Floats
    candidates: Any
    features: Callable[[], Floats] | None = None
    merit: Floats | None = None
    confusions: Callable[[], Sequence[Sequence[str]]] | None = None
    scored: Mask | None = None

    def __len__(self) -> int:
        return len(self.item)

    def winners(self, slot: Integers, scores: Floats) -> Integers:
        """Return the row of the best candidate of each slot that has one not scored NaN.

        Ties go to the greater summed confidence, then to the best engine's candidate, then to the first row.
        """
        rows = np.flatnonzero(~np.isnan(scores))
        for rank in self._ranks(scores):
            values, best = rank(rows).astype(float), np.full(slot.max(initial=0) + 1, -np.inf)
            np.maximum.at(best, slot[rows], values)
            rows = rows[values >= best[slot[rows]] - 1e-9]
        return rows[np.unique(slot[rows], return_index=True)[1]]

    def ranked(self, slot: Integers, scores: Floats) -> Integers:
        """Return the rows not scored NaN, slot by slot and best first, with ties as for `winners`."""
        rows = np.flatnonzero(~np.isnan(scores))
        keys = [-rank(rows).astype(float).round(9) for rank in reversed(self._ranks(scores))]
        order: Integers = rows[np.lexsort([*keys, slot[rows]])]
        return order

    def _ranks(self, scores: Floats) -> list[Callable[[Integers], Floats]]:
        merit = 0 if self.merit is None else self.merit
        return [
            lambda rows: scores[rows],
            lambda rows: np.nansum(self.confidence[rows], axis=1),
            lambda rows: np.where(self.votes[rows] > 0, merit, 0).max(axis=1),
        ]


Scorer = Callable[[Slots], Floats]
"""Gives each candidate a score from 0 to 1, where more than a half means yes and NaN rules it out."""


@dataclass(frozen=True, eq=False)
class Losses:
    """For each item: its errors, out of how many, and any other `counts` that add up over items."""

    errors: Floats
    out_of: Floats
    counts: dict[str, Floats] = field(default_factory=dict)

    def __getitem__(self, chosen: Mask | Integers) -> Losses:
        counts = {name: values[chosen] for name, values in self.counts.items()}
        return Losses(self.errors[chosen], self.out_of[chosen], counts)

    @property
    def rate(self) -> float:
        """The pooled error, or NaN where there was nothing to get right."""
        total = self.out_of.sum()
        return float(self.errors.sum() / total) if total else np.nan


class Task(Protocol):
    """How outputs are aligned, put together again and scored. Outputs may be failures throughout."""

    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        """Turn each engine's outputs into candidates and votes."""

    def assemble(self, items: Batch, slots: Slots, score: Scorer) -> Iterable[Any]:
        """Build an output for each item. It may merge candidates and call `score` again on the new ones."""

    def targets(self, items: Batch, slots: Slots, truths: Objects) -> Floats:
        """Say how right each candidate is, from 0 to 1, or NaN where the truth does not tell."""

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        """Count each output's errors."""
