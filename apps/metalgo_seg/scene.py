"""What segmentation engines work on, and what their results are scored against."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Mask

LabelMap = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Scene:
    """One item: an image, ready for a preset's engines. Every engine returns a label map of `shape`.

    Attributes
    ----------
    shape
        The size at which the engines work, which may differ from the file's.
    image
        (rows, columns, channels) of `shape`, from 0 to 1; None when maps are fused without an image.
    diameter
        That of a typical object, in pixels of `shape`; None for regions.
    originals
        For each outside map that had to be resampled, the map at `shape` and as it came.
    notes
        Where engines and tasks keep what they have worked out about this image.
    """

    shape: tuple[int, ...]
    image: NDArray[np.float32] | None = None
    diameter: float | None = None
    originals: list[tuple[LabelMap, LabelMap]] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)

    def restored(self, labels: LabelMap) -> LabelMap:
        """Return an outside engine's map as it came, with the detail lost at `shape`; any other as it is."""
        return next((original for resampled, original in self.originals if resampled is labels), labels)


@dataclass(frozen=True, eq=False)
class Truth:
    """One map for each rater, at the file's size, and the pixels that do not count."""

    maps: Sequence[LabelMap]
    ignore: Mask | None = None
