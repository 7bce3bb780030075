"""Dividing photographs into regions."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from metalgo import Decisioner, Engine, Pattern, Voting, WeightedVoting
from metalgo_seg.regions.engines import BASINS, CLASSICAL, LEARNED
from metalgo_seg.regions.task import RegionTask
from metalgo_seg.regions.view import WORKING_PIXELS
from metalgo_seg.scene import Scene

__all__ = ["ENGINES", "STEPS", "RegionTask", "designs", "prepare"]

ENGINES: Sequence[Engine] = (*LEARNED, *CLASSICAL)
STEPS: Sequence[Engine] = (BASINS,)


def prepare(image: NDArray[Any], *, shape: tuple[int, ...] | None = None) -> Scene:
    """Return `image` (rows, columns, channels) as RGB, at `shape` or near the size that the engines know."""
    rows, columns = image.shape[:2]
    if shape is None:
        scale = np.sqrt(WORKING_PIXELS / (rows * columns))
        shape = (
            (rows, columns)
            if 0.85 < scale < 1.5
            else (max(round(rows * scale), 8), max(round(columns * scale), 8))
        )
    method = cv2.INTER_AREA if shape[0] < rows else cv2.INTER_LINEAR
    channels = [
        cv2.resize(
            np.nan_to_num(image[:, :, n].astype(np.float32), posinf=0, neginf=0),
            shape[::-1],
            interpolation=method,
        )
        for n in range(min(image.shape[2], 3))
    ]
    pixels = np.dstack([channels[n % len(channels)] for n in range(3)])
    low, high = (0, 255) if image.dtype == np.uint8 else np.quantile(pixels, [0.001, 0.999])
    if image.dtype.kind == "f" and low >= 0 and 0.5 < high <= 1:
        low, high = 0, 1
    return Scene(shape, np.clip((pixels - low) / max(high - low, 1e-30), 0, 1).astype(np.float32))


def designs(outside: Sequence[Engine] = ()) -> list[Pattern]:
    """Engines split too readily, each in its own places, so well under half of the vote joins two regions."""
    cheap = [engine for engine in CLASSICAL if engine.name in ("felzenszwalb", "slic-texture", "ward")]
    return [
        Voting(CLASSICAL, name="classical-voting", threshold=0.3),
        Voting([*ENGINES, *outside], threshold=0.35),
        WeightedVoting(
            [*ENGINES, *outside], weights=[4, 2, *[1] * len(CLASSICAL), *[4] * len(outside)], threshold=0.4
        ),
        Decisioner([BASINS, *LEARNED, *cheap, *outside], trees=120, leaves=24, threshold=0.45),
    ]
