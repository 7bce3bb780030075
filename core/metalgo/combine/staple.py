"""Estimating the true labels and each engine's confusions together, with no truth to learn from."""

from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.combine.codes import encode


class Estimate(NamedTuple):
    """Each item's likeliest label and its probability, and each engine's expected accuracy."""

    labels: Integers
    probability: Floats
    accuracy: Floats


def staple(
    votes: Integers, counts: Floats | None = None, *, tolerance: float = 1e-6, most_rounds: int = 200
) -> Estimate:
    """Fuse labels by multi-class STAPLE, which is Dawid and Skene's expectation maximisation.

    It starts from the shares of a plain vote. Unlike the published method it considers for each item only
    the labels that some engine gave it. So unanimity stands, no label is invented, and the cost does not
    grow with the number of classes. A tie goes to the highest label.

    Parameters
    ----------
    votes
        (items, engines), with any integers as labels.
    counts
        How often each item occurs; once by default.
    tolerance, most_rounds
        It stops when no probability moves by more than `tolerance`, or after `most_rounds`.

    Examples
    --------
    The last engine says 1 so freely that it counts for little:

    >>> votes = np.array([[1, 1, 1], [0, 0, 0], [0, 0, 1]])
    >>> estimate = staple(votes, np.array([40.0, 30, 30]))
    >>> estimate.labels.tolist(), estimate.accuracy.round(2).tolist()
    ([1, 0, 0], [1.0, 1.0, 0.7])
    """
    items, engines = votes.shape
    counts = np.ones(items) if counts is None else counts
    ids, codes = encode(votes.ravel())
    said, classes = codes.reshape(votes.shape), np.int64(len(ids))

    # A candidate is an item with a label that it may have. They come sorted by item, then by label.
    candidates, backers = np.unique(np.arange(items)[:, None] * classes + said, return_counts=True)
    item, label = np.divmod(candidates, classes)
    starts = np.searchsorted(item, np.arange(items))
    # For each engine, the cell of its sparse confusion matrix that each candidate falls in.
    cells = [encode(label * classes + column[item])[1] for column in said.T]

    belief = backers / engines
    for _ in range(most_rounds):
        mass = np.maximum(belief * counts[item], 1e-100)
        log_class_mass = np.log(np.bincount(label, mass))[label]
        log_joint = log_class_mass + sum(
            np.log(np.bincount(cell, mass))[cell] - log_class_mass for cell in cells
        )
        joint = np.exp(log_joint - np.maximum.reduceat(log_joint, starts)[item])
        belief, before = joint / np.add.reduceat(joint, starts)[item], belief
        if np.abs(belief - before).max(initial=0) < tolerance:
            break

    best = np.lexsort((-label, -belief.round(8), item))[starts]
    accuracy = (belief * counts[item]) @ (said[item] == label[:, None]) / counts.sum()
    return Estimate(ids[label[best]], belief[best], accuracy)
