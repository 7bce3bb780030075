"""How the core aligns, assembles and scores maps of objects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from metalgo.arrays import Floats, Objects
from metalgo.engines import Failure, failed
from metalgo.run import Batch
from metalgo.task import Losses, Scorer, Slots
from metalgo_seg.scene import LabelMap, Scene, Truth

if TYPE_CHECKING:
    from metalgo_seg.objects.candidates import Pool

MEASURES = ("f1", "ap", "aji", "dice")


class ObjectTask:
    """Items are `Scene`s, outputs are 2-D or 3-D label maps with 0 as background, and truths are `Truth`s.

    The candidates are every map's objects and the consensus shapes of those that match. They are packed
    greedily by score; one scored exactly a half is left out. Maps that are all the same keep their ids.
    """

    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        from metalgo_seg.objects.candidates import Candidates, gather
        from metalgo_seg.objects.features import describe

        answered = ~np.column_stack([failed(column) for column in outputs])
        pools = [
            gather([outputs[n][row] for n in np.flatnonzero(ok).tolist()]) for row, ok in enumerate(answered)
        ]
        item = np.repeat(np.arange(len(pools)), [len(pool) for pool in pools])
        votes, confidence = np.full((2, len(item), len(outputs)), np.nan)
        votes[answered[item]] = np.concatenate([pool.votes.ravel() for pool in pools])
        confidence[answered[item]] = np.concatenate([pool.confidence.ravel() for pool in pools])
        return Slots(
            item, votes, confidence, Candidates(pools), lambda: np.vstack(list(map(describe, items, pools)))
        )

    def assemble(self, items: Batch, slots: Slots, score: Scorer) -> Iterator[LabelMap]:
        from metalgo_seg.objects.packing import pack

        pools = slots.candidates.pools
        scores = np.asarray(score(slots), float) if len(slots) else np.empty(0)
        return map(pack, pools, np.split(scores, np.cumsum([len(pool) for pool in pools])[:-1]))

    def targets(self, items: Batch, slots: Slots, truths: Objects) -> Floats:
        return np.concatenate(list(map(_worth, slots.candidates.pools, truths)))

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        scores = list(map(_scores, items, outputs, truths))
        counts = {name: np.array([score[name] for score in scores]) for name in MEASURES}
        return Losses(1 - counts["ap"], np.ones(len(scores)), counts)


def _scores(scene: Scene, labels: LabelMap | Failure, truth: Truth) -> dict[str, float]:
    from metalgo_seg.measures import object_scores
    from metalgo_seg.resampling import resize_labels

    if isinstance(labels, Failure):
        return dict.fromkeys(MEASURES, 0.0)
    return object_scores(resize_labels(scene.restored(labels), truth.maps[0].shape), truth)


def _worth(pool: Pool, truth: Truth) -> Floats:
    """0 for a candidate that matches no true object; from 0.3 at an IoU of a half up to 1, as AP rises."""
    from metalgo_seg.resampling import resize_labels

    shape = pool.primitives.shape
    overlap = np.array([pool.overlap_with(resize_labels(labels, shape)) for labels in truth.maps])
    worth: Floats = np.where(overlap > 0.5, 0.3 + 1.4 * (overlap - 0.5), 0).mean(axis=0)
    if truth.ignore is not None:
        ignored = resize_labels(truth.ignore.astype(np.uint8), shape) > 0
        worth[
            pool.sets @ np.bincount(pool.primitives[ignored], minlength=len(pool.sizes)) > pool.areas / 2
        ] = np.nan
    return worth
