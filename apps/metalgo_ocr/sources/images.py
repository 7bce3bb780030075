"""The pages of image files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from metalgo_kit.images import as_seen, check_size, decoding, open_image
from metalgo_ocr.sources.sheet import Sheet

_LOWEST_DPI, _HIGHEST_DPI = 50, 9600
_LONGEST_PIXEL = 4.5
"""Times its width. A fax's pixels are twice or four times as tall as they are wide."""


@dataclass(frozen=True)
class Frame:
    """A page as it is stored, with its EXIF `orientation`, and as it is `seen`: upright, in sRGB.

    `size` is that of `seen` once its pixels are made square, and `dpi` goes with that size.
    """

    stored: Image.Image
    orientation: int
    seen: Image.Image
    size: tuple[int, int]
    dpi: float | None


def image_page_count(path: Path) -> int:
    return len(_page_indices(path))


def image_sheet(path: Path, number: int) -> Sheet:
    with open_frame(path, number) as frame:
        return Sheet(number, np.array(frame.seen.resize(frame.size)), frame.dpi)


@contextmanager
def open_frame(path: Path, number: int) -> Iterator[Frame]:
    with open_image(path) as image:
        with decoding(path), warnings.catch_warnings(action="ignore"):
            image.seek(_page_indices(path)[number - 1])
            frame = _decode(path, image)
        yield frame


def _page_indices(path: Path) -> list[int]:
    status = path.stat()
    return _indices_at(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=4)
def _indices_at(path: Path, version: object) -> list[int]:
    """Only TIFF has pages: other formats' frames are animations and previews, and so are its thumbnails."""
    with open_image(path) as image, warnings.catch_warnings(action="ignore"):
        return (list(_tiff_pages(image)) if isinstance(image, TiffImagePlugin.TiffImageFile) else []) or [0]


def _tiff_pages(image: TiffImagePlugin.TiffImageFile) -> Iterator[int]:
    """A damaged frame counts as a page, and so does the place where the file breaks off: both fail later."""
    is_sound = True
    for index in count():
        try:
            image.seek(index)
        except Exception:
            if image.tell() != index:
                yield from [index] if is_sound and image.tag_v2.next else []
                return
            is_sound = False
        else:
            is_sound = True
        if not (is_sound and image.tag_v2.get(Tag.NewSubfileType, 0) & 1):
            yield index


def _decode(path: Path, image: Image.Image) -> Frame:
    check_size(path, image.size)
    orientation = image.getexif().get(Tag.Orientation, 1)
    across, down = _resolution(image)
    if orientation in (5, 6, 7, 8):
        across, down = down, across
    seen, finest = as_seen(image), max(across, down)
    size = round(seen.width * finest / across), round(seen.height * finest / down)
    check_size(path, size)
    return Frame(image, orientation, seen, size, finest if _LOWEST_DPI <= finest <= _HIGHEST_DPI else None)


def _resolution(image: Image.Image) -> tuple[float, float]:
    """Dots an inch across and down, or ones if the file states none, or nonsense."""
    across, down = map(float, image.info.get("dpi") or image.info.get("resolution") or (1, 1))
    return (across, down) if down > 0 and 1 / _LONGEST_PIXEL < across / down < _LONGEST_PIXEL else (1, 1)
