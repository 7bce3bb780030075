"""The pages of image files."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence
from PIL.ExifTags import Base as Tag

from metalgo_kit.images import as_seen, check_size, decoding, open_image
from metalgo_ocr.sources.selection import PageSelection
from metalgo_ocr.sources.sheet import Sheet

_LOWEST_DPI, _HIGHEST_DPI = 50, 9600
_LONGEST_PIXEL = 4.5
"""Times its width. A fax's pixels are twice or four times as tall as they are wide."""


@dataclass(frozen=True)
class Frame:
    """A page as it is stored, with its EXIF `orientation`, and as it is `seen`: upright, in sRGB.

    `size` is that of `seen` once its pixels are made square, and `dpi` goes with that size.
    """

    number: int
    stored: Image.Image
    orientation: int
    seen: Image.Image
    size: tuple[int, int]
    dpi: float | None


def image_sheets(path: Path, pages: PageSelection) -> Iterator[Sheet]:
    for frame in frames(path, pages):
        yield Sheet(frame.number, np.array(frame.seen.resize(frame.size)), frame.dpi)


def frames(path: Path, pages: PageSelection) -> Iterator[Frame]:
    """Decode the chosen pages. A frame's `stored` image lasts until the next is asked for."""
    with open_image(path) as image:
        with decoding(path), warnings.catch_warnings(action="ignore"):
            indices = _page_indices(image)
        for number in pages.numbers(path, len(indices)):
            with decoding(path), warnings.catch_warnings(action="ignore"):
                image.seek(indices[number - 1])
                frame = _decode(path, image, number)
            yield frame


def _page_indices(image: Image.Image) -> list[int]:
    """Only TIFF has pages: other formats' frames are animations and previews, and so are its thumbnails."""
    if image.format != "TIFF":
        return [0]
    kinds = [frame.getexif().get(Tag.NewSubfileType, 0) for frame in ImageSequence.Iterator(image)]
    return [index for index, kind in enumerate(kinds) if not kind & 1] or [0]


def _decode(path: Path, image: Image.Image, number: int) -> Frame:
    check_size(path, image.size)
    orientation = image.getexif().get(Tag.Orientation, 1)
    across, down = _resolution(image)
    if orientation in (5, 6, 7, 8):
        across, down = down, across
    seen, finest = as_seen(image), max(across, down)
    size = round(seen.width * finest / across), round(seen.height * finest / down)
    check_size(path, size)
    return Frame(
        number, image, orientation, seen, size, finest if _LOWEST_DPI <= finest <= _HIGHEST_DPI else None
    )


def _resolution(image: Image.Image) -> tuple[float, float]:
    """Dots an inch across and down, or ones if the file states none, or nonsense."""
    across, down = map(float, image.info.get("dpi") or image.info.get("resolution") or (1, 1))
    return (across, down) if down > 0 and 1 / _LONGEST_PIXEL < across / down < _LONGEST_PIXEL else (1, 1)
