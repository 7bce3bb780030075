"""A user's knowledge of what a segment looks like, as an expert for the core's decisioner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from skimage.measure import regionprops

from metalgo import Engine, ExpertDecisioner, Slots, UsageError
from metalgo.arrays import Floats, Mask
from metalgo.combine.codes import encode
from metalgo_seg.regions.limits import within_areas
from metalgo_seg.regions.task import Unions
from metalgo_seg.scene import LabelMap, Scene


@dataclass(frozen=True, kw_only=True)
class Rule:
    """What a segment may be. Areas are in the image's own pixels, or voxels.

    `scorer(region)` gets a candidate as scikit-image's `regionprops` describes it, and rates it from 0 (ruled
    out) to 1; its rating counts as much as the vote. For objects the candidates are whole objects. For
    regions they are unions of two neighbours, and the areas hold even against every engine: a region under
    `min_area` joins a neighbour, and one over `max_area` is cut straight across.

    >>> round_nuclei = Rule(min_area=30, max_area=2000, scorer=lambda region: 1 - region.eccentricity**4)
    """

    min_area: float = 0
    max_area: float = np.inf
    min_solidity: float = 0
    scorer: Callable[[Any], float] | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.min_area <= self.max_area or not 0 <= self.min_solidity <= 1:
            raise UsageError(
                "A rule needs 0 <= least area <= greatest area, and a solidity from 0 to 1; "
                f"got {self.min_area}, {self.max_area} and {self.min_solidity}."
            )

    def pattern(self, members: Sequence[Engine], scene: Scene, pixel_size: float = 1) -> ExpertDecisioner:
        """`pixel_size` is the side of the maps' pixels, in those of the image."""
        scene.notes["largest"] = self.max_area / pixel_size ** len(scene.shape)
        return ExpertDecisioner(members, expert=partial(self._ratings, pixel_size))

    def enforce(self, labels: LabelMap, *, background: bool) -> LabelMap:
        """Apply the limits to a finished map, whose segments packing and resampling may have changed."""
        if not background:
            return within_areas(labels, self.min_area, self.max_area)
        ids, codes = encode(labels.ravel())
        areas = np.bincount(codes)
        kept = (ids != 0) & (self.min_area <= areas) & (areas <= self.max_area)
        codes = codes.reshape(labels.shape)
        if self.min_solidity:
            for region in regionprops((codes + 1) * kept[codes]):
                kept[region.label - 1] = region.solidity >= self.min_solidity
        limited: LabelMap = labels * kept[codes]
        return limited

    def _ratings(self, pixel_size: float, slots: Slots) -> Floats:
        merging = isinstance(slots.candidates, Unions)
        # Where the rule has no view, the majority decides a merge, and a third of the votes an object.
        unrated, least = (0.5, 0.0) if merging else (0.7, self.min_area)
        ratings = np.array(
            [self._rating(mask, pixel_size, least, unrated) for _, mask in slots.candidates.masks()]
        )
        if merging:
            areas = slots.candidates.areas() * pixel_size**2
            ratings[(areas.min(axis=1) < self.min_area) & (areas.sum(axis=1) <= self.max_area)] = 1
        return ratings

    def _rating(self, mask: Mask, pixel_size: float, least: float, unrated: float) -> float:
        if not least <= mask.sum() * pixel_size**mask.ndim <= self.max_area:
            return 0
        if not (self.min_solidity or self.scorer):
            return unrated
        (region,) = regionprops(mask.astype(np.uint8), spacing=pixel_size)
        if self.min_solidity and region.solidity < self.min_solidity:
            return 0
        if not self.scorer:
            return unrated
        rating = self.scorer(region)
        if not isinstance(rating, Real | np.bool_) or not 0 <= float(rating) <= 1:
            raise UsageError(f"A scorer must return a number from 0 to 1; got {rating!r}.")
        return float(rating)
