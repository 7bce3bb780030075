"""The task of putting labels in order for each item."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from metalgo.arrays import Floats, Integers, Objects, objects
from metalgo.combine import codes
from metalgo.engines import Failure, failed
from metalgo.task import Losses, Scorer, Slots
from metalgo.tasks.classification import NO_LABEL, NO_QUORUM, Classification, Metric, label_slots, measure
from metalgo.tasks.labels import encode

if TYPE_CHECKING:
    from metalgo.run import Batch


@dataclass(frozen=True)
class Rankings(Classification):
    """Outputs are lists, tuples or arrays of labels, best first and perhaps partial. Patterns return lists.

    A bare label is a ranking of one, and an empty ranking abstains. An item's candidates are the labels that
    any engine lists. An engine's confidence in one is its Borda points: the share of the other candidates
    that it beats, where unlisted ones draw with each other.

    Alone, a ranking of k labels has scores in the ratio k : k - 1 : ... : 1, so a shorter one is surer.
    `metric(ranking, truth)` judges the whole ranking. By default, a wrong top label is one error.

    >>> from metalgo import Combination, Run, engine
    >>> ballots = [engine(lambda _, order=order: list(order), name=order) for order in ("ABC", "CBA", "BC")]
    >>> Run([None], Rankings()).result(Combination(ballots, rule="borda"))
    [['B', 'C', 'A']]
    """

    metric: Metric | None = None

    def decisions(self, outputs: Objects) -> Objects:
        tops = objects(ranking[0] if len(ranking) else NO_LABEL for ranking in _rankings(outputs))
        return np.where(failed(outputs), outputs, tops)

    def confidence(self, outputs: Objects) -> Floats:
        lengths = _lengths(_rankings(outputs))
        return np.where(lengths > 0, 2 / (lengths + 1), 0)

    def margin(self, outputs: Objects) -> Floats:
        return self.confidence(outputs) / np.maximum(_lengths(_rankings(outputs)), 1)

    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        rankings = _rankings(np.stack(outputs, axis=1).ravel())
        lengths = _lengths(rankings)
        numbers, labels = encode(objects(chain.from_iterable(rankings)))
        starts, size = np.cumsum(lengths) - lengths, max(len(labels), 1)
        tops = np.where(lengths > 0, np.append(numbers, -1)[starts], -1).reshape(len(items), len(outputs))

        # Each mention has an owner, a place in the owner's ranking, and a row among the candidates.
        owner = np.repeat(np.arange(len(rankings)), lengths)
        pairs, row = codes.encode(owner // len(outputs) * size + numbers)
        item, candidate = np.divmod(pairs, size)
        places = np.full((len(pairs), len(outputs)), np.inf)
        np.minimum.at(places, (row, owner % len(outputs)), (np.arange(len(owner)) - starts[owner]) * 1.0)

        listed, last = lengths.reshape(tops.shape)[item], np.bincount(item)[item, None] - 1
        places = np.where(np.isinf(places), (listed + last) / 2, places)
        points = np.where(listed > 0, np.maximum(1 - places / np.maximum(last, 1), 0), np.nan)
        return label_slots(labels, tops, item, candidate, points)

    def assemble(self, items: Batch, slots: Slots, score: Scorer) -> list[Any]:
        order = slots.ranked(slots.item, score(slots))
        labels, bounds = (
            slots.candidates[order].tolist(),
            np.searchsorted(slots.item[order], range(len(items))),
        )
        return [labels[start:end] or NO_QUORUM for start, end in pairwise([*bounds.tolist(), len(order)])]

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        return self._losses(outputs if self.metric else self.decisions(outputs), truths)

    def _losses(self, labels: Objects, truths: Objects) -> Losses:
        if (metric := self.metric) is None:
            return super()._losses(labels, truths)
        return measure(labels, truths, lambda output, truth: metric(list(_ranking(output)), truth))


def _ranking(output: Any) -> Any:
    if isinstance(output, list | tuple | np.ndarray):
        return output
    return [] if isinstance(output, Failure) else [output]


def _rankings(outputs: Objects) -> list[Any]:
    values: list[Any] = outputs.tolist()
    return values if set(map(type, values)) <= {list, tuple} else [_ranking(value) for value in values]


def _lengths(rankings: Sequence[Any]) -> Integers:
    return np.fromiter(map(len, rankings), np.intp, len(rankings))
