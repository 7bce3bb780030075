"""Which members vote on a row, given how each did on the row's neighbours.

Throughout, `hits` is (rows, neighbours, members): whether a member was right on a neighbour, nearest first.
Competences and weights are (rows, members).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Integers, Mask

Numbers = NDArray[Any]


class Rule(NamedTuple):
    """How competence is measured, and how it and the number of a chance guesser's hits give weights."""

    competence: Callable[[Mask], Numbers]
    weights: Callable[[Numbers, float], Numbers]


def hit_count(hits: Mask) -> Integers:
    """Return on how many neighbours each member is right."""
    return np.asarray(np.add.reduce(hits.view(np.uint8), axis=1, dtype=np.min_scalar_type(hits.shape[1])))


def first_run(hits: Mask) -> Integers:
    """Return on how many neighbours in a row, from the nearest, each member is right."""
    unbroken = hits.copy()
    for rank in range(1, hits.shape[1]):
        unbroken[:, rank] &= unbroken[:, rank - 1]
    return hit_count(unbroken)


def _first_best(competence: Numbers, _chance: float) -> Numbers:
    chosen = np.zeros(competence.shape, np.uint8)
    chosen[np.arange(len(chosen)), competence.argmax(axis=1)] = 1
    return chosen


def _all_best(competence: Numbers, _chance: float) -> Numbers:
    return np.asarray(competence == competence.max(axis=1, keepdims=True)).view(np.uint8)


RULES = {
    "ola": Rule(hit_count, _first_best),
    "knora-e": Rule(first_run, _all_best),
    "knora-u": Rule(hit_count, lambda competence, _chance: competence),
    "des-p": Rule(hit_count, lambda competence, chance: (competence > int(chance)).view(np.uint8)),
}


def or_everyone(weights: Numbers) -> Numbers:
    """Where no member has any weight, give each the same."""
    return np.asarray(weights + ~weights.any(axis=1, keepdims=True))


def frienemy_survivors(hits: Mask, labels: Integers) -> Mask:
    """Return the members that are right on two neighbours of different classes, or all if none is.

    `labels` is (rows, neighbours). Where they are of one class there is no indecision, and all survive.

    >>> frienemy_survivors(np.array([[[1, 1], [1, 0], [0, 1]]], bool), np.array([[0, 0, 1]])).tolist()
    [[False, True]]
    """
    alike = labels[:, :, None] == labels[:, None, :]
    kind = np.min_scalar_type(hits.shape[1] + 1)
    first = alike.argmax(axis=2).astype(kind)[:, :, None]  # names each class by a small number
    highest = (hits * (first + 1)).max(axis=1)
    lowest = hits.shape[1] + 1 - (hits * (hits.shape[1] - first)).max(axis=1)
    return or_everyone(highest > lowest)
