"""Reducing frames to one shared palette, exactly if they have few enough colours."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Colours = NDArray[np.uint32]  # RGBA, packed

_SAMPLE = 2**17  # pixels from which a palette is chosen
_CHUNK = 2**14  # colours matched at a time
_STRIP = 2**20  # pixels mapped at a time


def exact_colours(frames: Sequence[Image.Image], limit: int = 256) -> Colours | None:
    """Every colour of the frames, or None if there are more than `limit`."""
    found = np.empty(0, np.uint32)
    for frame in frames:
        if (counts := (frame.convert("RGBA") if frame.mode == "LA" else frame).getcolors(limit)) is None:
            return None
        swatch = Image.new("RGBA" if frame.mode == "LA" else frame.mode, (len(counts), 1))
        for index, (_, colour) in enumerate(counts):
            swatch.putpixel((index, 0), cast("float | tuple[int, ...]", colour))
        found = np.union1d(found, _packed(swatch))
    return found if len(found) <= limit else None


def choose_colours(frames: Sequence[Image.Image], count: int) -> Colours:
    """At most `count` colours, by k-means. Flat areas keep their colour, and clear and opaque stay so."""
    if (exact := exact_colours(frames, count)) is not None:
        return exact
    pixels = np.concatenate([_packed(_thinned(frame, _SAMPLE // len(frames))).ravel() for frame in frames])
    colours, counts = np.unique(pixels, return_counts=True)
    weights = counts**0.7  # or a background would take the colours that text and lines need
    points, channels = _points(colours), _channels(colours)
    seeds = [0 if colours[0] == 0 else int(weights.argmax())]
    distances = np.full(len(points), np.inf)
    while len(seeds) < min(count, len(points)):
        offsets = points - points[seeds[-1]]
        distances = np.minimum(distances, np.einsum("ij,ij->i", offsets, offsets))
        seeds.append(int((distances * weights).argmax()))
    palette = colours[seeds]
    for _ in range(4):
        labels = np.unique(_nearest(colours, palette), return_inverse=True)[1]
        totals = np.bincount(labels, weights)
        means = np.stack([np.bincount(labels, weights * channel) / totals for channel in channels.T], axis=1)
        means[means[:, 3] > 247, 3] = 255
        palette = np.rint(means).astype(np.uint8).view("<u4")[:, 0]
        pinned = (counts > np.bincount(labels, counts)[labels] / 2) | (colours == 0)
        palette[labels[pinned][::-1]] = colours[pinned][::-1]  # reversed, so that clear comes last and wins
    return np.unique(palette)


def indexed(frame: Image.Image, palette: Colours) -> Image.Image:
    """The frame in the nearest colours of `palette`. There is no dither: it costs more than it hides."""
    indices = np.empty((frame.height, frame.width), np.uint8)
    rows = max(1, _STRIP // frame.width)
    for top in range(0, frame.height, rows):
        pixels = _packed(frame.crop((0, top, frame.width, min(top + rows, frame.height))))
        colours, inverse = np.unique(pixels, return_inverse=True)
        indices[top : top + rows] = _nearest(colours, palette)[inverse].reshape(pixels.shape)
    image = Image.fromarray(indices)
    image.putpalette(_channels(palette)[:, :3].tobytes())
    if alphas := _channels(palette)[:, 3].tobytes().rstrip(b"\xff"):
        image.info["transparency"] = 0 if alphas == b"\0" else alphas
    return image


def _thinned(frame: Image.Image, pixels: int) -> Image.Image:
    stride = math.ceil(math.sqrt(frame.width * frame.height / max(1, pixels)))
    return frame.resize((-(-frame.width // stride), -(-frame.height // stride)), Image.Resampling.NEAREST)


def _packed(frame: Image.Image) -> Colours:
    """Alpha is the high byte, and all that is clear is 0."""
    pixels = np.asarray(frame.convert("RGBA")).view("<u4")[..., 0]
    return np.where(pixels < 2**24, np.uint32(0), pixels)


def _channels(colours: Colours) -> NDArray[np.uint8]:
    return np.ascontiguousarray(colours).view(np.uint8).reshape(-1, 4)


def _points(colours: Colours) -> NDArray[np.float64]:
    """Coordinates in which distance is roughly visible difference: faint colours lie close together."""
    points = _channels(colours).astype(np.float64)
    points[:, :3] *= (points[:, 3:] + 1) / 256
    points *= (0.8, 1.0, 0.6, 1.5)
    return points


def _nearest(colours: Colours, palette: Colours) -> NDArray[np.uint8]:
    centres = _points(palette)
    bias = (centres**2).sum(axis=1) / 2
    chunks = np.split(colours, range(_CHUNK, len(colours), _CHUNK))
    return np.concatenate([(_points(c) @ centres.T - bias).argmax(axis=1).astype(np.uint8) for c in chunks])
