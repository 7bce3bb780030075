"""Our own view of an image, as a vote that settles disputes among other tools' objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.combine.codes import encode
from metalgo_seg.choices import PresetName
from metalgo_seg.measures import object_scores
from metalgo_seg.scene import LabelMap, Truth
from metalgo_seg.segmentation import segment

REFEREE_WEIGHT = 0.9  # under a map's, so that it breaks ties and overturns no majority
_LEAST_F1 = 0.5


def referee(pixels: NDArray[Any], maps: Sequence[LabelMap], voted: LabelMap) -> LabelMap | None:
    """Return the nuclei in `pixels` (rows, columns, channels), if they are what the `maps` are of.

    That is so if they match most of the objects that the maps have `voted` for. Whole cells, or anything else
    that the presets were not made for, get no referee; nor do maps that are all the same.
    """
    ids, codes = encode(voted.ravel())
    areas = np.bincount(codes)[ids != 0]
    if not len(areas) or all(np.array_equal(labels, maps[0]) for labels in maps[1:]):
        return None
    diameter = max(2 * float(np.sqrt(np.median(areas) / np.pi)), 2)
    presets: list[PresetName] = ["nuclei", "stained"] if pixels.shape[2] == 3 else ["nuclei"]
    views = [segment(pixels[None], preset=preset, diameter=diameter).labels[0] for preset in presets]
    scores = [object_scores(view, Truth([voted]))["f1"] for view in views]
    return views[np.argmax(scores)] if max(scores) > _LEAST_F1 else None
