"""Voting on class labels."""

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.combine.weights import normalised, smoothed_accuracy, voting_weights


def plurality(votes: Integers, weights: Floats | None = None) -> tuple[Integers, Floats]:
    """Return each item's winning label, and its share of the weight.

    `votes` is (items, engines), with any integers as labels. A tie goes to the highest of the tied labels,
    so the order of the engines never matters.

    >>> winners, shares = plurality(np.array([[4, 9, 9], [4, 4, 9]]), np.array([2.0, 1, 1]))
    >>> winners.tolist(), shares.tolist()
    ([9, 4], [0.5, 0.75])
    """
    weights = normalised(np.ones(votes.shape[1]) if weights is None else weights)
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
