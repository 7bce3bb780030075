"""Decoded pixels, and what must travel with them."""

import io
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from metalgo_compress.sampling import mosaic

_STRIP = 256  # rows converted at a time, so that a large image is never held three times over


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright frames in L, LA, RGB or RGBA. Pages may differ in size and mode, and may be bilevel.

    `durations` are in milliseconds, and empty for a still or for pages. `loop` counts plays; 0 is for ever.
    Without `icc` the colours are sRGB. `source` is the file with exactly these pixels, if there is one.
    """

    frames: tuple[Image.Image, ...]
    durations: tuple[int, ...] = ()
    loop: int = 0
    icc: bytes | None = None
    exif: bytes | None = None
    dpi: tuple[float, float] | None = None
    source: Path | None = None

    @property
    def dimensions(self) -> tuple[int, int]:
        return self.frames[0].size

    @property
    def area(self) -> int:
        return sum(frame.width * frame.height for frame in self.frames)

    @property
    def has_alpha(self) -> bool:
        return any(frame.mode.endswith("A") for frame in self.frames)

    @cached_property
    def is_graphic(self) -> bool:
        """Whether it has few colours or large flat areas, as a screenshot, chart or bilevel scan does."""
        first = self.frames[0]
        rows = first.resize((first.width, min(first.height, 128)), Image.Resampling.NEAREST)
        if rows.getcolors(256 if first.mode.startswith("RGB") else 32):
            return True
        pixels = np.asarray(rows.convert("RGBA")).view(np.uint32)[..., 0]
        same = pixels[:, 1:] == pixels[:, :-1]
        # Runs of eight, since smooth photographs often repeat a pixel once or twice.
        runs = same[:, : same.shape[1] // 8 * 8].reshape(len(same), -1, 8).all(axis=2)
        return bool(runs.size and runs.mean() > 0.4)

    def resized(self, scale: float) -> "Picture":
        """Every frame at `scale` times its width and height. Its size on paper stays the same."""
        if scale == 1:
            return self
        dpi = self.dpi and (self.dpi[0] * scale, self.dpi[1] * scale)
        frames = tuple(_resized(frame, scale) for frame in self.frames)
        return replace(self, frames=frames, dpi=dpi, source=None)

    def seen(self) -> NDArray[np.uint8]:
        """The first frame in sRGB over white: (height, width) if grey, or (height, width, 3)."""
        first = self.frames[0]
        width, height = first.size
        mode = Image.getmodebase(first.mode)
        transform = srgb_transform(self.icc, mode)
        pixels = np.empty((height, width) if mode == "L" else (height, width, 3), np.uint8)
        for top in range(0, height, _STRIP):
            strip = in_srgb(first.crop((0, top, width, min(top + _STRIP, height))), transform)
            if strip.mode.endswith("A"):
                strip = Image.composite(strip.convert(mode), Image.new(mode, strip.size, "white"), strip)
            pixels[top : top + _STRIP] = np.asarray(strip.convert(mode))
        return pixels

    def sample(self, tile: int, count: int) -> "Picture":
        """A mosaic of about `count` tiles that stands for the first frame, or that frame if it is small.

        It has no metadata, not even the profile, so that its bytes are those of pixels alone.
        """
        first = self.frames[0]
        tile = 16 * math.ceil(tile / 16)
        if first.width * first.height <= 2 * count * tile**2:
            return Picture((first,))
        return Picture((mosaic(first, tile, count),))


def srgb_transform(icc: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if the profile is missing, damaged or for other colours than those of `mode`."""
    if not icc:
        return None
    try:
        return ImageCms.ImageCmsTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(icc)),
            ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")),
            mode,
            "RGB",
        )
    except (OSError, ValueError):
        return None


def in_srgb(frame: Image.Image, transform: ImageCms.ImageCmsTransform | None) -> Image.Image:
    """Grey stays grey, and transparency is kept."""
    if transform is None or frame.mode == "1":
        return frame
    converted = transform.apply(
        frame if frame.mode == transform.input_mode else frame.convert(transform.input_mode)
    )
    if transform.input_mode == "L":
        converted = converted.convert("L")
    if frame.mode.endswith("A"):
        converted.putalpha(frame.getchannel("A"))
    converted.info.clear()
    return converted


def _resized(frame: Image.Image, scale: float) -> Image.Image:
    if frame.mode == "1":  # in grey, a scanned page would grow as it shrank
        return _resized(frame.convert("L"), scale).convert("1", dither=Image.Dither.NONE)
    size = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
    return frame.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
