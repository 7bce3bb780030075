"""META-DES: learning when a member is right, from how it did on similar rows."""

import numpy as np

from metalgo.arrays import Floats, Integers, Mask
from metalgo.ensemble.competence import hit_count
from metalgo.ensemble.neighbours import Neighbours

_PROFILES = 5
_TOP = 10  # every feature is a whole number of tenths
_TENTHS = np.linspace(0.1, 1, _TOP)
_CELLS = 2**14  # pairs of a row and a member whose features are held at a time


class MetaCompetence:
    """A multinomial naive Bayes model of whether a member is right, learned on the validation rows.

    Its features are the member's correctness and true-class score on each neighbour, its local accuracy,
    its correctness on the five rows for which the pool's scores are most alike, and its top score.
    Cruz, Sabourin, Cavalcanti and Ren, Pattern Recognition 48 (2015), with DESlib's default model.

    `scores` is (rows, members, classes), `hits` (rows, members), and `around` holds each validation row's
    neighbours among them, itself first.
    """

    def __init__(self, scores: Floats, hits: Mask, truth: Integers, around: Integers) -> None:
        self.hits = hits
        self.true_scores = _tenths(scores[np.arange(len(truth)), :, truth])
        self.profiles = Neighbours(_profiles(scores), _PROFILES + 1)
        alike, tops = self.profiles.nearest(_profiles(scores)), _top_tenths(scores)
        sums = 1.0  # Laplace's smoothing
        for rows in self._blocks(len(hits)):
            features = self._features(around[rows, 1:], alike[rows, 1:], tops[rows])
            outcomes = np.stack([~hits[rows].ravel(), hits[rows].ravel()], axis=1)
            sums = sums + features.astype(float) @ outcomes
        wrong, right = np.log(sums / np.sum(sums, axis=0)).T
        self.slopes: Floats = right - wrong
        self.prior = float(np.log(max(hits.sum(), 1e-300)) - np.log(max((~hits).sum(), 1e-300)))

    def is_right(self, scores: Floats, neighbours: Integers) -> Mask:
        """Say which members are more likely right than wrong, (rows, members)."""
        alike, tops = self.profiles.nearest(_profiles(scores))[:, :-1], _top_tenths(scores)
        log_odds = [
            self.slopes @ self._features(neighbours[rows], alike[rows], tops[rows]).astype(float)
            for rows in self._blocks(len(scores))
        ]
        return np.concatenate(log_odds).reshape(tops.shape) > -self.prior

    def _blocks(self, count: int) -> list[slice]:
        size = max(_CELLS // self.hits.shape[1], 1)
        return [slice(start, start + size) for start in range(0, count, size)]

    def _features(self, neighbours: Integers, alike: Integers, tops: Integers) -> Integers:
        """Return (features, rows × members)."""
        near, top = self.hits[neighbours.T], np.uint8(_TOP)
        accuracy = _tenths(np.arange(len(near) + 1) / max(len(near), 1)).take(hit_count(near.swapaxes(0, 1)))
        parts = near * top, self.true_scores[neighbours.T], [accuracy], self.hits[alike.T] * top, [tops]
        return np.concatenate(parts).reshape(-1, tops.size)


def _profiles(scores: Floats) -> Floats:
    """Of two classes, the second says nothing new."""
    return scores[:, :, 0] if scores.shape[2] == 2 else scores.reshape(len(scores), -1)


def _tenths(shares: Floats) -> Integers:
    return np.searchsorted(_TENTHS, shares, side="right").astype(np.uint8)


def _top_tenths(scores: Floats) -> Integers:
    top = scores[:, :, 0].copy()
    for code in range(1, scores.shape[2]):  # NumPy is slow to reduce a short last axis
        np.maximum(top, scores[:, :, code], out=top)
    return _tenths(top)
