"""From a raw image to bright objects on a dark ground, between 0 and 1."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.errors import InputError

Image = NDArray[np.float32]
_SAMPLE = 1 << 20  # pixels that are enough for a percentile


def normalise(image: ArrayLike, *, stained: bool) -> Image:
    """Return (rows, columns, 3) if `stained`, else (rows, columns, 1). Mere noise becomes all zeros."""
    pixels = _channels(np.asarray(image), colour=stained)
    clean = _without_hot_pixels(pixels)
    smooth = np.asarray(cv2.medianBlur(grey(clean), 3), np.float32)
    if _is_noise(grey(clean)):
        return np.zeros((*smooth.shape, 3 if stained else 1), np.float32)
    if stained or _is_dark_on_bright(smooth):
        clean, smooth = -clean, -smooth
    low, high = np.percentile(_sample(smooth), [1, 99.99])
    if high - low < 0.25 * (smooth.max() - low):  # objects too sparse for the percentile to see
        high = smooth.max()
    clean -= np.percentile(_sample(clean), 1, axis=0).astype(np.float32) if stained else np.float32(low)
    clean /= np.float32(high - low or 1)
    np.clip(clean, 0, 1, out=clean)
    return np.repeat(clean, 3, axis=2) if stained and clean.shape[2] == 1 else clean


def grey(image: Image) -> Image:
    """Average the channels, which come last."""
    channels = image.shape[-1]
    return image[..., 0] if channels == 1 else image @ np.full(channels, 1 / channels, np.float32)


def _channels(image: NDArray[Any], *, colour: bool) -> Image:
    if image.ndim not in (2, 3) or not image.size:
        raise InputError(f"An image is (rows, columns) or (rows, columns, channels); got {image.shape}.")
    pixels = np.atleast_3d(image).astype(np.float32)
    if not (finite := np.isfinite(pixels)).all():
        pixels[~finite] = np.median(pixels[finite]) if finite.any() else 0
    if pixels.shape[2] in (2, 4) and np.ptp(pixels[..., -1]) == 0:  # opaque alpha
        pixels = pixels[..., :-1]
    return np.ascontiguousarray(pixels if colour and pixels.shape[2] == 3 else grey(pixels)[..., None])


def _without_hot_pixels(pixels: Image) -> Image:
    median = cv2.medianBlur(pixels, 3).reshape(pixels.shape)
    wild = cv2.absdiff(pixels, median).reshape(pixels.shape) > np.ptp(median)
    np.copyto(pixels, median, where=wild)
    return pixels


def _is_noise(plane: Image) -> bool:
    """Whether no 4 x 4 block stands out by more than independent pixel noise would make it."""
    if min(plane.shape) < 8:
        return bool(np.ptp(plane) == 0)
    noise = np.std(_sample(plane[1:] - plane[:-1])) / np.sqrt(2)
    blocks = cv2.blur(plane, (4, 4))[2:-2, 2:-2]
    return bool(np.ptp(blocks) <= 13 * noise / 4)


def _is_dark_on_bright(plane: Image) -> bool:
    """The ground is the commoner level, so objects are on the side of the longer tail."""
    low, middle, high = np.percentile(_sample(plane), [0.1, 50, 99.9])
    if low == high:
        low, high = plane.min(), plane.max()
    return bool(middle - low > 1.5 * (high - middle))


def _sample(image: Image) -> Image:
    step = int(np.ceil(np.sqrt(image.shape[0] * image.shape[1] / _SAMPLE)))
    return image[::step, ::step].reshape(-1, *image.shape[2:])
