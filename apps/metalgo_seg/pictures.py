"""Pictures of label maps: outlines over the image."""

import colorsys
import io
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from metalgo.files import StrPath, atomic_path
from metalgo_kit.report.blocks import Block, Gallery, Picture
from metalgo_seg.io.content import Image, Pixels, pixels_of
from metalgo_seg.scene import LabelMap

Rgb = NDArray[np.uint8]

# Steps of the golden ratio round the hue circle keep labels that are close in number far apart in colour.
_COLOURS = np.array([colorsys.hsv_to_rgb((0.15 + 0.618034 * i) % 1, 0.85, 255) for i in range(251)], np.uint8)
_CHANNEL_TINTS = np.array([(0, 1, 0), (1, 0, 1), (0, 0.4, 1), (1, 0.6, 0), (0, 1, 1), (1, 0, 0)], np.float32)
_TILE_SIDE = 384
_STRIP = 128  # rows that are held as floats at a time


def overlay(image: Image | Pixels | None, labels: LabelMap, *, longest_side: int | None = None) -> Rgb:
    """Outline each non-zero label over the image, or over its own colour; of a volume, the middle plane.

    The picture has the size of `labels`, or is shrunk to `longest_side`.
    """
    side = max(labels.shape[-2:])
    return _drawn(image, labels, min(side, longest_side or side))


def write_overlay(path: StrPath, image: Image | Pixels | None, labels: LabelMap) -> None:
    """Write the overlay as a PNG at full size, favouring speed over bytes."""
    with atomic_path(path) as draft:
        Pillow.fromarray(overlay(image, labels)).save(draft, "PNG", compress_level=1)


def gallery(image: Image | Pixels | None, maps: Mapping[str, LabelMap]) -> Block:
    """A grid of small overlays with their titles. The maps may be at another scale than the image."""
    tiles = []
    for title, labels in maps.items():
        buffer = io.BytesIO()
        tile = Pillow.fromarray(_drawn(image, labels, _TILE_SIDE))
        tile.save(buffer, "JPEG", quality=65, subsampling=0, optimize=True)  # thin lines keep their colour
        tiles.append(Picture(buffer.getvalue(), title))
    return Gallery(tiles)


def _drawn(image: Image | Pixels | None, labels: LabelMap, side: int) -> Rgb:
    plane = _resampled(_middle(labels, 2), side)
    if image is None:
        picture = _colours(plane) // 3
        picture[plane == 0] = 0
    else:
        pixels = _middle(pixels_of(image, labels.ndim), 3)
        pixels = _resampled(pixels, min(2 * side, max(pixels.shape[:2])))
        picture = _stretched(pixels)
        if picture.shape[:2] != plane.shape:
            picture = np.array(Pillow.fromarray(picture).resize(plane.shape[::-1]))
        if picture.ndim == 2:
            picture = np.dstack([picture] * 3)
    border = np.zeros(plane.shape, bool)
    for inside, marks in ((plane, border), (plane.T, border.T)):
        differs = inside[1:] != inside[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    border &= plane != 0
    picture[border] = _colours(plane[border])
    return picture


def _middle(array: Pixels, ndim: int) -> Pixels:
    return array[len(array) // 2] if array.ndim > ndim else array


def _resampled(array: Pixels, side: int) -> Pixels:
    """By nearest neighbour, so that the longer of the first two axes has `side` entries."""
    if (scale := side / max(array.shape[:2])) == 1:
        return array
    counts = [(length, max(1, round(length * scale))) for length in array.shape[:2]]
    return array[np.ix_(*(((np.arange(new) + 0.5) * old / new).astype(int) for old, new in counts))]


def _colours(labels: LabelMap) -> Rgb:
    return _COLOURS[labels.astype(np.uint32) % len(_COLOURS)]


def _stretched(pixels: Pixels) -> Rgb:
    """Grey or RGB in 8 bits. A colour photo keeps its balance; other channels are stretched one by one."""
    channels = np.moveaxis(pixels, -1, 0)
    if len(channels) == 3 and pixels.dtype == np.uint8:
        return _to_bytes(pixels, keep_black=True)
    if len(channels) == 1:
        return _to_bytes(channels[0])
    if len(channels) == 3:
        return np.dstack([_to_bytes(channel) for channel in channels])
    picture = np.zeros((*pixels.shape[:2], 3), np.uint8)
    for index, channel in enumerate(channels):
        tint = (np.arange(256)[:, None] * _CHANNEL_TINTS[index % len(_CHANNEL_TINTS)]).astype(np.uint8)
        np.maximum(picture, tint[_to_bytes(channel)], out=picture)
    return picture


def _to_bytes(values: Pixels, *, keep_black: bool = False) -> Rgb:
    """Stretch between quantiles of a sample, which hot pixels do not move. NaN is black."""
    step = max(1, round((values.size / 1e6) ** 0.5))
    sample = values[::step, ::step].astype(np.float32)
    if not (sample := sample[np.isfinite(sample)]).size:
        return np.zeros(values.shape, np.uint8)
    low, high = np.quantile(sample, [0.005, 0.999])
    low = 0 if keep_black else low
    gain, result = 255 / ((high - low) or (sample.max() - low) or 1), np.empty(values.shape, np.uint8)
    for top in range(0, len(values), _STRIP):
        scaled = np.subtract(values[top : top + _STRIP], low, dtype=np.float32)
        scaled *= gain
        result[top : top + _STRIP] = np.fmin(np.fmax(scaled, 0, out=scaled), 255, out=scaled)
    return result
