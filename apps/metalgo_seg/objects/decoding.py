"""Ways to read objects from the network's maps, averaged over one or more views."""

import cv2
import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Mask
from metalgo.compiled import compiled
from metalgo_seg.objects.contrast import Image
from metalgo_seg.objects.network import DEPTH, DOWN, INSIDE, RIGHT, Maps, mean_plane
from metalgo_seg.scene import LabelMap

_STEPS = 40  # of about a pixel each: enough to reach the centre of an object thrice the usual size


def follow_headings(views: list[Maps]) -> LabelMap:
    """Pixels that walk to the same place are one object, as in Cellpose (Stringer et al., 2021)."""
    inside = mean_plane(views, INSIDE) > 0.5
    ends = _walk(inside, mean_plane(views, DOWN), mean_plane(views, RIGHT))
    reached = np.zeros(inside.shape, np.uint8)
    reached.ravel()[ends] = 1
    places = cv2.connectedComponents(cv2.dilate(reached, np.ones((2, 2), np.uint8)))[1]
    labels = np.zeros(inside.shape, np.int32)
    labels[inside] = places.ravel()[ends]
    return labels


def grow_cores(views: list[Maps], *, depth: float, chance: float) -> LabelMap:
    """Flood from where the network sees more than `depth`, over what is inside with more than `chance`."""
    from metalgo_seg.objects.classical import flood

    relief, inside = mean_plane(views, DEPTH), mean_plane(views, INSIDE) > chance
    return flood(-relief, (relief > depth) & inside, inside)


@compiled
def _walk(inside: Mask, down: Image, right: Image) -> NDArray[np.int64]:
    """Return the flat index at which each inside pixel ends up."""
    rows, columns = inside.shape
    starts = np.flatnonzero(inside)
    ys, xs = (starts // columns + 0.5).astype(np.float32), (starts % columns + 0.5).astype(np.float32)
    for first in range(0, len(starts), 1024):  # walkers in step hide each other's waits for memory
        for _ in range(_STEPS):
            for n in range(first, min(first + 1024, len(starts))):
                y, x = int(ys[n]), int(xs[n])
                ys[n] = min(max(ys[n] + down[y, x], 0.5), rows - 0.5)
                xs[n] = min(max(xs[n] + right[y, x], 0.5), columns - 0.5)
    ends: NDArray[np.int64] = ys.astype(np.int64) * columns + xs.astype(np.int64)
    return ends
