"""A user's knowledge of what a segment looks like, as an expert for the core's decisioner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from skimage.measure import regionprops

from metalgo import Engine, ExpertDecisioner, Slots, UsageError
from metalgo.arrays import Floats, Mask
from metalgo_seg.regions.task import Unions


@dataclass(frozen=True, kw_only=True)
class Rule:
    """What a segment may be. Areas are in the image's own pixels, or voxels.

    `scorer(region)` gets a candidate as scikit-image's `regionprops` describes it, and rates it from 0 (ruled
    out) to 1; its rating counts as much as the vote. For objects the candidates are whole objects. For
    regions they are unions of two neighbours, and a region under `min_area` joins one that some engine joins
    it to.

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

    def pattern(self, members: Sequence[Engine], pixel_size: float = 1) -> ExpertDecisioner:
        """`pixel_size` is the side of the maps' pixels, in those of the image."""
        return ExpertDecisioner(members, expert=partial(self._ratings, pixel_size))

    def _ratings(self, pixel_size: float, slots: Slots) -> Floats:
        merging = isinstance(slots.candidates, Unions)
        # Where the rule has no view, the majority decides a merge, and a third of the votes an object.
        unrated, least = (0.5, 0.0) if merging else (0.7, self.min_area)
        ratings = np.array(
            [self._rating(mask, pixel_size, least, unrated) for _, mask in slots.candidates.masks()]
        )
        if merging:
            ratings[slots.candidates.smaller_areas() * pixel_size**2 < self.min_area] = 1
        return ratings

    def _rating(self, mask: Mask, pixel_size: float, least: float, unrated: float) -> float:
        if not least <= mask.sum() * pixel_size**mask.ndim <= self.max_area:
            return 0
        if not (self.min_solidity or self.scorer):
            return unrated
        (region,) = regionprops(mask.astype(np.uint8), spacing=pixel_size)
        if self.min_solidity and region.solidity < self.min_solidity:
            return 0
        return float(self.scorer(region)) if self.scorer else unrated
