"""Voting on class labels."""

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.combine.weights import normalised, smoothed_accuracy, voting_weights

_BLOCK = 2**14  # items counted at a time, so that their ballots stay in the processor's cache


def plurality(votes: Integers, weights: Floats | None = None) -> tuple[Integers, Floats]:
    """Return each item's winning label, and its share of the weight.

    `votes` is (items, engines), with any integers as labels. A tie goes to the highest of the tied labels,
    so the order of the engines never matters.

    >>> winners, shares = plurality(np.array([[4, 9, 9], [4, 4, 9]]), np.array([2.0, 1, 1]))
    >>> winners.tolist(), shares.tolist()
    ([9, 4], [0.5, 0.75])
    """
    winners, shares = np.empty(len(votes), votes.dtype), np.empty(len(votes))
    for start in range(0, len(votes), _BLOCK):
        block = slice(start, start + _BLOCK)
        winners[block], shares[block] = (
            _count(votes[block]) if weights is None else _weigh(votes[block], normalised(weights))
        )
    return winners, shares


def _count(votes: Integers) -> tuple[Integers, Floats]:
    """Equal votes, on bytes where the labels fit: each pair of engines is compared once."""
    engines, bits = votes.shape[1], int(np.bitwise_or.reduce(votes, axis=None))
    if not 0 <= bits < 256 or engines > 255:
        return _weigh(votes, np.full(engines, 1 / engines))
    ballots = np.ascontiguousarray(votes.astype(np.uint8).T)
    backers = np.zeros_like(ballots)
    for engine in range(engines):  # a label's first backer ends with its full count
        (ballots[engine:] == ballots[engine]).view(np.uint8).sum(axis=0, out=backers[engine], dtype=np.uint8)
    best = (backers.astype(np.uint16) * 256 + ballots).max(axis=0)  # by count, and then by label
    return best & 255, (best >> 8) / engines


def _weigh(votes: Integers, weights: Floats) -> tuple[Integers, Floats]:
    ballots = np.ascontiguousarray(votes.T)
    winners, shares = ballots[0].copy(), np.zeros(len(votes))
    for label in ballots:  # only what an engine said can win, however many classes there are
        share = (weights @ (ballots == label)).round(10)  # so that an even split is exactly even
        wins = (share > shares) | ((share == shares) & (label > winners))
        winners, shares = np.where(wins, label, winners), np.maximum(share, shares)
    return winners, shares


def agreement_weights(votes: Integers, counts: Floats) -> Floats:
    """Return voting weights without any truth: the log-odds that each engine agrees with another.

    `votes` is (items, engines), and item `i` occurs `counts[i]` times.

    >>> agreement_weights(np.array([[0, 0, 0], [1, 1, 0]]), np.array([50.0, 50])).round(2).tolist()
    [0.5, 0.5, 0.0]
    """
    others = max(votes.shape[1] - 1, 1)
    dissent = [counts @ (votes != own[:, None]).sum(axis=1) / others for own in votes.T]
    accuracy = np.array([smoothed_accuracy(errors, counts.sum()) for errors in dissent])
    # Two classes, because errors do not spread evenly: a rare class would flatter an engine that guesses.
    return voting_weights(accuracy, classes=2)
