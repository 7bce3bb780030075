"""Choosing some members of an ensemble by their votes.

`votes` is (rows, members) of class codes, with `LEARNED` where the member was fitted on the row, so that
its vote is no evidence. `truth` is (rows,). Each function returns members' numbers; ties go to the lowest.
"""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.utils import check_random_state

from metalgo.arrays import Floats, Integers
from metalgo.errors import InputError, UsageError

LEARNED = -1
_DIMENSIONS = 256  # longer prediction vectors are projected at random, which nearly keeps their distances
_CASES = 32  # compared at a time by lexigarden, as the bits of one number


def held_out_accuracy(votes: Integers, truth: Integers) -> Floats:
    """Return each member's (right + 1) / (rows + 2), so that a few lucky rows do not put it first."""
    right, judged = (votes == truth[:, None]).sum(axis=0), (votes != LEARNED).sum(axis=0)
    accuracy: Floats = (right + 1) / (judged + 2)
    return accuracy


def by_accuracy(votes: Integers, truth: Integers, size: int) -> Integers:
    """Return the `size` most accurate members, best first: order-based pruning (Sipper and Moore, 2021).

    >>> by_accuracy(np.array([[1, 0, 0], [1, 0, 1]]), np.array([0, 1]), 2).tolist()
    [2, 0]
    """
    return np.argsort(-held_out_accuracy(votes, truth), kind="stable")[:size]


def by_diversity(votes: Integers, truth: Integers, size: int) -> Integers:
    """Add, one at a time, the member that is most often right where those chosen so far are wrong.

    This is complementariness ordering (Martínez-Muñoz and Suárez, 2004), except that a row counts by
    degrees: the more, the lower the margin of right over wrong votes among the chosen.
    """
    signs = np.where(votes == truth[:, None], np.float32(1), np.float32(-1))
    gains, typical = _centred(signs, votes)
    margin, spent, chosen = np.zeros(len(truth), np.float32), np.zeros(votes.shape[1]), []
    for count in range(1, min(size, votes.shape[1]) + 1):
        best = int(np.argmax(expit(-margin / count**0.5) @ gains + spent))
        margin += gains[:, best] + typical
        spent[best] = -np.inf
        chosen.append(best)
    return np.array(chosen)


def by_clustering(votes: Integers, truth: Integers, size: int, rng: np.random.Generator) -> Integers:
    """Group the members by k-means into at most `size` clusters, and return the most accurate of each.

    Sipper and Moore (2021) cluster label numbers; we cluster one-hot votes, as labels have no order.
    """
    classes = max(int(votes.max()) + 1, 1)
    length = classes * len(votes)
    axes = np.eye(length) if length <= _DIMENSIONS else rng.normal(size=(length, _DIMENSIONS))
    points = np.zeros((votes.shape[1], axes.shape[1]), np.float32)
    for code, own_axes in enumerate(np.split(axes.astype(np.float32), classes)):
        points += _centred((votes == code).astype(np.float32), votes)[0].T @ own_axes
    distinct = len(np.unique(points.round(2), axis=0))
    cluster = KMeans(min(size, distinct), random_state=int(rng.integers(2**31))).fit_predict(points)
    ranking = by_accuracy(votes, truth, len(cluster))
    return ranking[np.sort(np.unique(cluster[ranking], return_index=True)[1])]


def lexigarden(votes: Integers, truth: Integers, size: int, rng: np.random.Generator) -> Integers:
    """Make `size` independent picks by lexicase selection, with repeats (Sipper and Moore, 2021).

    Row by row in a random order, the members that are right survive, unless none is; a tie at the end is
    drawn. On a row that it learned from, a member counts as right at random, at its held-out accuracy.
    """
    right, learned, accuracy = votes == truth[:, None], votes == LEARNED, held_out_accuracy(votes, truth)
    telling = np.flatnonzero(right.any(axis=1) & ~(right | learned).all(axis=1))
    bits, picks = 0.5 ** np.arange(_CASES), []
    for _ in range(size):
        alive, order = np.arange(votes.shape[1]), rng.permutation(telling)
        for start in range(0, len(order), _CASES):
            cells = np.ix_(order[start : start + _CASES], alive)
            passed = right[cells] | (learned[cells] & (rng.random(right[cells].shape) < accuracy[alive]))
            rank = bits[: len(passed)] @ passed
            if len(alive := alive[rank == rank.max()]) == 1:
                break
        picks.append(rng.choice(alive))
    return np.array(picks)


SELECTIONS: dict[str, Callable[[Integers, Integers, int, np.random.Generator], Integers]] = {
    "accuracy": lambda votes, truth, size, rng: by_accuracy(votes, truth, size),
    "diversity": lambda votes, truth, size, rng: by_diversity(votes, truth, size),
    "clustering": by_clustering,
    "lexigarden": lexigarden,
}


def select(method: str, votes: Integers, truth: Integers, size: int, rng: np.random.Generator) -> Integers:
    """Apply one of the `SELECTIONS` to the members that have any held-out row."""
    judged = np.flatnonzero((votes != LEARNED).any(axis=0))
    if not len(judged):
        raise InputError(
            f"Members are judged on rows that they did not learn from; all {votes.shape[1]} learned from "
            f"the {len(votes)} sample(s) given. Give other rows."
        )
    return judged[SELECTIONS[method](votes[:, judged], truth, size, rng)]


def generator(random_state: Any) -> np.random.Generator:
    """Return a generator that is seeded by a scikit-learn `random_state`."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def member_count(size: Any, members: int) -> int:
    """Return how many to pick, from a whole number or a share of the `members`."""
    if isinstance(size, Integral) and int(size) >= 1:
        return int(size)
    if isinstance(size, Real) and 0 < float(size) <= 1:
        return max(1, round(float(size) * members))
    raise UsageError(f"size is a number of members from 1, or a share above 0 and up to 1.0; got {size!r}.")


def _centred(values: Floats, votes: Integers) -> tuple[Floats, Floats]:
    """Take each row's held-out mean off `values`, in place, and return both. A learned row says nothing."""
    held_out = votes != LEARNED
    means = values.sum(axis=1, where=held_out) / np.maximum(held_out.sum(axis=1), 1).astype(np.float32)
    values -= means[:, None]
    values *= held_out
    return values, means
