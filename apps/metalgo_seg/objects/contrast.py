"""From a raw image to bright objects on a dark ground, between 0 and 1."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.errors import InputError
from metalgo_seg.tiles import WHOLE, Window, tiles

Image = NDArray[np.float32]
_SAMPLE = 1 << 20  # pixels that are enough for a percentile
_PART = 2048  # the side of what is held as floats at a time


@dataclass(frozen=True, eq=False)
class Contrast:
    """Levels that are measured over a whole image, so that all its windows are normalised alike."""

    pixels: NDArray[Any]
    stained: bool
    fill: float  # stands in for values that are not finite
    ground: Image  # for each channel
    span: np.float32  # from the ground to the strongest objects; negative if they are dark

    @classmethod
    def of(cls, image: ArrayLike, *, stained: bool) -> Self:
        pixels = _without_alpha(np.asarray(image))
        step = _step(pixels)
        sample = pixels[::step, ::step]
        finite = sample[np.isfinite(sample)]
        fill = float(np.median(finite)) if pixels.dtype.kind == "f" and len(finite) else 0
        colours, greys, extremes = [], [], []
        for tile in tiles(pixels.shape, _PART):
            clean = _cleaned(pixels[tile.window], fill, colour=stained)
            smooth = cv2.medianBlur(grey(clean), 3)
            colours.append(clean[::step, ::step].reshape(-1, clean.shape[2]).copy())
            greys.append(smooth[::step, ::step].flatten())
            extremes += [smooth.min(), smooth.max()]
        levels = np.concatenate(greys, dtype=np.float32)
        sign = -1 if stained or _is_dark_on_bright(levels, min(extremes), max(extremes)) else 1
        low, high = np.percentile(sign * levels, [1, 99.99])
        top = max(sign * level for level in extremes)
        if high - low < 0.25 * (top - low):  # objects too sparse for the percentile to see
            high = top
        ground = np.percentile(sign * np.concatenate(colours), 1, axis=0) if stained else np.array([low])
        return cls(
            pixels, stained, fill, sign * ground.astype(np.float32), np.float32(sign * (high - low or 1))
        )

    def normalised(self, window: Window = WHOLE) -> Image:
        """Return (rows, columns, 3) if `stained`, else (rows, columns, 1). Mere noise becomes all zeros."""
        clean = _cleaned(self.pixels[window], self.fill, colour=self.stained)
        if _is_noise(grey(clean)):
            clean[:] = self.ground
        clean -= self.ground
        clean /= self.span
        np.clip(clean, 0, 1, out=clean)
        return np.repeat(clean, 3, axis=2) if self.stained and clean.shape[2] == 1 else clean


def grey(image: Image) -> Image:
    """Average the channels, which come last."""
    channels = image.shape[-1]
    return image[..., 0] if channels == 1 else image @ np.full(channels, 1 / channels, np.float32)


def _without_alpha(image: NDArray[Any]) -> NDArray[Any]:
    if image.ndim not in (2, 3) or not image.size:
        raise InputError(f"An image is (rows, columns) or (rows, columns, channels); got {image.shape}.")
    pixels = np.atleast_3d(image)
    is_opaque = pixels.shape[2] in (2, 4) and pixels[..., -1].min() == pixels[..., -1].max()
    return pixels[..., :-1] if is_opaque else pixels


def _cleaned(part: NDArray[Any], fill: float, *, colour: bool) -> Image:
    """As floats in colour or grey, without hot pixels."""
    pixels = part.astype(np.float32)
    pixels[~np.isfinite(pixels)] = fill
    pixels = np.ascontiguousarray(pixels if colour and pixels.shape[2] == 3 else grey(pixels)[..., None])
    median = cv2.medianBlur(pixels, 3).reshape(pixels.shape)
    wild = cv2.absdiff(pixels, median).reshape(pixels.shape) > np.ptp(median)
    np.copyto(pixels, median, where=wild)
    return pixels


def _is_noise(plane: Image) -> bool:
    """Whether no 4 x 4 block stands out by more than independent pixel noise would make it."""
    if min(plane.shape) < 8:
        return bool(np.ptp(plane) == 0)
    step = _step(plane)
    noise = np.std(plane[1::step, ::step] - plane[:-1:step, ::step]) / np.sqrt(2)
    blocks = cv2.blur(plane, (4, 4))[2:-2, 2:-2]
    return bool(np.ptp(blocks) <= 13 * noise / 4)


def _is_dark_on_bright(levels: Image, least: float, greatest: float) -> bool:
    """The ground is the commoner level, so objects are on the side of the longer tail."""
    low, middle, high = np.percentile(levels, [0.1, 50, 99.9])
    if low == high:
        low, high = least, greatest
    return bool(middle - low > 1.5 * (high - middle))


def _step(image: NDArray[Any]) -> int:
    return int(np.ceil(np.sqrt(image.shape[0] * image.shape[1] / _SAMPLE)))
