"""Fusion straight from a pool's arrays, which spares a run its Python object for each row and member."""

from collections.abc import Sequence

import numpy as np

from metalgo.arrays import Floats, Mask, objects
from metalgo.engines import Engine
from metalgo.evaluate.regression import Average
from metalgo.patterns.base import Fusion, Pattern
from metalgo.patterns.combination import Combination
from metalgo.patterns.pool import LogPool
from metalgo.patterns.voting import Voting, WeightedVoting
from metalgo.tasks.classification import label_slots

_FUSIONS = (Combination, LogPool, Voting, WeightedVoting)
_CLEAR_LEAD = 1e-7
_CELLS = 2**15  # fused at a time, so that they stay in the processor's cache


def is_direct(pattern: Engine, members: Sequence[Engine]) -> bool:
    """Say whether the pattern only fuses these members' outputs. A subclass may do more."""
    if not isinstance(pattern, Pattern) or list(pattern.members) != list(members):
        return False
    return type(pattern) is Average or (type(pattern) in _FUSIONS and getattr(pattern, "threshold", 0) == 0.5)


def fused(pattern: Fusion, scores: Floats) -> tuple[Floats, Mask]:
    """Fuse (rows, members, classes) into (rows, classes), and mark the rows that need a run after all.

    Those are the ties, the rows that the pattern declines, and those where a member's scores are faulty.
    """
    size = max(_CELLS // scores[0].size, 1)
    blocks = [_fused_block(pattern, scores[start : start + size]) for start in range(0, len(scores), size)]
    shares, unsettled = map(np.concatenate, zip(*blocks, strict=True))
    return shares, unsettled


def _fused_block(pattern: Fusion, scores: Floats) -> tuple[Floats, Mask]:
    rows, members, classes = scores.shape
    ones = np.ones(classes)
    if not (
        scores.min() >= 0
        and 0 < (totals := scores.reshape(-1, classes) @ ones).min() <= totals.max() < np.inf
    ):
        return np.empty((rows, classes)), np.ones(rows, bool)
    confidence = (scores / totals.reshape(rows, members, 1)).transpose(0, 2, 1).reshape(-1, members)
    item, candidate = np.indices((rows, classes)).reshape(2, -1)
    slots = label_slots(objects(range(classes)), scores.argmax(axis=2), item, candidate, confidence)
    rated = np.fmax(pattern.score(slots), 0).reshape(rows, classes)
    best = rated[np.arange(rows), rated.argmax(axis=1)]
    tied = (rated > best[:, None] - _CLEAR_LEAD) @ ones > 1
    return rated / np.where(best > 0, rated @ ones, 1)[:, None], tied | (best == 0)
