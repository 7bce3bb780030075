"""A small mosaic that costs as much a pixel to encode as the image it is cut from."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def mosaic(image: Image.Image, tile: int, count: int) -> Image.Image:
    """Rank the tiles by detail, and take the middle one of each of about `count` equal strata."""
    width, height = (min(tile, side // 16 * 16 or side) for side in image.size)
    detail = _detail(image, width, height)
    count = max(1, min(count * tile**2 // (width * height), detail.size))
    columns = min(count, max(1, round(math.sqrt(count * height / width))))
    rows = min(round(count / columns), detail.size // columns)
    ranks = ((np.arange(rows * columns) + 0.5) * detail.size / (rows * columns)).astype(int)
    # In reading order neighbours tend to be alike, which softens the seams.
    chosen = np.sort(np.argsort(detail, axis=None, kind="stable")[ranks])
    result = Image.new(image.mode, (columns * width, rows * height))
    for place, index in enumerate(chosen.tolist()):
        row, column = divmod(index, detail.shape[1])
        piece = image.crop((column * width, row * height, (column + 1) * width, (row + 1) * height))
        result.paste(piece, (place % columns * width, place // columns * height))
    return result


def _detail(image: Image.Image, width: int, height: int) -> NDArray[np.float32]:
    """For each tile, the mean root of the steps between pixels along some of its rows: bits grow slowly."""
    columns, rows = image.width // width, image.height // height
    lines = min(height, 8)
    box = (0, 0, columns * width, rows * height)
    grey = image.resize((columns * width, rows * lines), Image.Resampling.NEAREST, box).convert("L")
    steps = np.abs(np.diff(np.asarray(grey, np.float32), prepend=np.asarray(grey)[:, :1]))
    return np.asarray(np.sqrt(steps).reshape(rows, lines, columns, width).mean(axis=(1, 3)))
