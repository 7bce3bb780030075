"""Bringing an image to the contrast and the magnification that the engines work at."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, prod
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from metalgo.errors import InputError, UsageError
from metalgo_seg.objects.contrast import Contrast, Image, grey
from metalgo_seg.objects.network import INSIDE, SHIPPED, SIZE, UNIT_DIAMETER, Maps, predict
from metalgo_seg.scene import Scene
from metalgo_seg.tiles import WHOLE, Tile, Window, tiles

PRESETS = ("nuclei", "stained")
_NEAR = (12, 34)  # diameters at which resampling would cost more than it gains
_ENLARGED, _REDUCED = 18, 26
_MOST_ENLARGEMENT = 4
_PATCH, _PATCHES = 256, 8
_TILE, _MARGIN = 1400, 64  # in the engines' pixels: the margin is two to five objects wide
_MOST_REDUCED_TILE = 3000  # in the image's pixels
_MOST_UNTILED = 50_000_000  # in the engines' pixels, which take about 200 bytes each
_FIELD, _FIELDS = 2048, 3  # the side and the number of the parts of a large image that tell the diameter


def prepare(
    image: ArrayLike, preset: str, *, diameter: float | None = None, weights: Path = SHIPPED
) -> Scene:
    """Normalise a raw (rows, columns[, channels]) image, and resample it if its objects are large or small.

    `diameter` is a typical object's, in the image's pixels; by default the network, whose `weights` may be
    another ONNX file, estimates it.
    """
    whole = _Preparation.of(image, preset, diameter, weights)
    if (pixels := prod(np.shape(image)[:2]) * whole.scale**2) > _MOST_UNTILED:
        raise InputError(
            f"a labelled image is worked on whole, up to {_MOST_UNTILED / 1e6:g} megapixels, and at the "
            f"engines' scale this one has {pixels / 1e6:.0f}; crop it and its truth"
        )
    return whole.scene(WHOLE)


def prepare_tiles(
    image: ArrayLike, preset: str, *, diameter: float | None = None
) -> Iterator[tuple[Tile, Scene]]:
    """Like `prepare`, a tile at a time. All the tiles have the contrast and the scale of the whole image."""
    whole = _Preparation.of(image, preset, diameter, SHIPPED)
    margin = ceil(_MARGIN / whole.scale)
    side = min(ceil(_TILE / whole.scale), max(_MOST_REDUCED_TILE, 4 * margin))
    return ((tile, whole.scene(tile.window)) for tile in tiles(np.shape(image), side, margin))


@dataclass(frozen=True, eq=False)
class _Preparation:
    contrast: Contrast
    diameter: float
    weights: Path

    @classmethod
    def of(cls, image: ArrayLike, preset: str, diameter: float | None, weights: Path) -> Self:
        require_preset(preset)
        if diameter is not None and not 0 < diameter < np.inf:
            raise UsageError(f"The diameter must be a positive number of pixels; got {diameter}.")
        contrast = Contrast.of(image, stained=preset == "stained")
        return cls(contrast, diameter or _estimated_diameter(contrast, weights), weights)

    @property
    def scale(self) -> float:
        if self.diameter < _NEAR[0]:
            return min(_ENLARGED / self.diameter, _MOST_ENLARGEMENT)
        return _REDUCED / self.diameter if self.diameter > _NEAR[1] else 1

    def scene(self, window: Window) -> Scene:
        pixels = _rescale(self.contrast.normalised(window), self.scale)
        notes = {} if self.weights == SHIPPED else {"weights": self.weights}
        return Scene(pixels.shape[:2], pixels, self.diameter * self.scale, notes=notes)


def require_preset(preset: str) -> None:
    if preset not in PRESETS:
        raise UsageError(f"Unknown preset {preset!r} for objects; choose from {', '.join(PRESETS)}.")


def _estimated_diameter(contrast: Contrast, weights: Path) -> float:
    """The median over the fields with the most contrast. One in which nothing is seen has no say."""
    windows = [tile.window for tile in tiles(contrast.pixels.shape, _FIELD)]
    if len(windows) > _FIELDS:
        windows.sort(key=lambda window: -float(grey(contrast.normalised(window)[::4, ::4]).std()))
    estimates = [_field_diameter(contrast.normalised(window), weights) for window in windows[:_FIELDS]]
    return float(np.median([estimate for estimate in estimates if estimate] or UNIT_DIAMETER))


def _field_diameter(image: Image, weights: Path) -> float | None:
    """Ask the network how large the objects are, zooming until they are of a size that it judges well."""
    scale, estimate = 1.0, None
    for _ in range(4):
        view = _rescale(image, scale)
        seen = _typical_diameter(predict(_busiest_part(view), weights))
        if seen is None:  # the objects may be too large to recognise
            scale /= 3
        else:
            estimate = seen / scale
            if seen <= _NEAR[1]:
                break
            scale = _REDUCED / estimate
        if min(image.shape[:2]) * scale < 16:
            break
    return estimate


def _typical_diameter(maps: Maps) -> float | None:
    """The median over objects' widths: by area, clumps would decide it, and by count, specks."""
    diameters = UNIT_DIAMETER * 2 ** np.sort(maps[SIZE][maps[INSIDE] > 0.7].astype(float))
    if len(diameters) < 10:
        return None
    widths = np.cumsum(1 / diameters)
    return float(diameters[np.searchsorted(widths, widths[-1] / 2)])


def _busiest_part(image: Image) -> Image:
    """A strip of the patches with the most contrast, so that a large image costs no more than a small one."""
    rows, columns = image.shape[:2]
    if rows * columns <= _PATCHES * _PATCH**2:
        return image
    high, wide = min(rows, _PATCH), min(columns, _PATCH)
    patches = [
        image[top : top + high, left : left + wide]
        for top in range(0, rows - high + 1, high)
        for left in range(0, columns - wide + 1, wide)
    ]
    patches.sort(key=lambda patch: -float(grey(patch[::4, ::4]).std()))
    return np.concatenate(patches[:_PATCHES])


def _rescale(image: Image, scale: float) -> Image:
    if scale == 1:
        return image
    rows, columns = (max(1, round(extent * scale)) for extent in image.shape[:2])
    resized = cv2.resize(
        image, (columns, rows), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    return np.atleast_3d(np.clip(resized, 0, 1)).astype(np.float32, copy=False)
