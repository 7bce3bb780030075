"""From an open image file to a `Picture`."""

import io
import math
import struct
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from metalgo_compress.picture import Picture, in_srgb, srgb_transform
from metalgo_kit.images import as_seen

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_CREDITS = (Base.Make, Base.Model, Base.DateTime, Base.Artist, Base.Copyright)
_CAPTURE = (Base.DateTimeOriginal, Base.OffsetTimeOriginal, Base.SubsecTimeOriginal)
_LARGE = 20_000_000  # pixels
_BAD_EXIF = (SyntaxError, ValueError, TypeError, struct.error)


def frame_numbers(image: Image.Image) -> range:
    """A JPEG's further images are previews or gain maps; an APNG's default image is not played."""
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    return range(int(count > 1 and bool(image.info.get("default_image"))), count)


def orientation(image: Image.Image) -> int:
    """The EXIF orientation still to be applied. The TIFF and HEIF readers apply their own."""
    if image.format in ("TIFF", "HEIF"):
        return 1
    value = _exif(image).get(Base.Orientation)
    return int(value) if value in _UPRIGHT else 1


def read(image: Image.Image, *, keep_location: bool = False, source: Path | None = None) -> Picture:
    """Decode every frame. The picture may take over the pixels of `image`."""
    numbers = frame_numbers(image)
    turn = _UPRIGHT.get(orientation(image))
    exif, dpi, loop = _minimal_exif(image, keep_location), _dpi(image), _plays(image)
    frames, profiles, durations = [], [], []
    for number in numbers:
        image.seek(number)
        image.load()
        frame, profile = _plain(image if len(numbers) == 1 else image.copy(), image.format)
        frames.append(frame if turn is None else frame.transpose(turn))
        profiles.append(profile)
        durations.append(round(image.info.get("duration", 0)))
    icc = profiles[0] if len(set(profiles)) == 1 else None
    if not icc:
        frames = [
            in_srgb(frame, srgb_transform(profile, Image.getmodebase(frame.mode)))
            for frame, profile in zip(frames, profiles, strict=True)
        ]
    animated = len(frames) > 1 and image.format not in ("TIFF", "HEIF")
    if animated or len(frames) == 1:
        mode = "RGB" if any(frame.mode.startswith("RGB") for frame in frames) else "L"
        mode += "A" * any(frame.mode.endswith("A") for frame in frames)
        frames = [frame if frame.mode == mode else frame.convert(mode) for frame in frames]
    if dpi and orientation(image) > 4:
        dpi = dpi[1], dpi[0]
    return Picture(tuple(frames), tuple(durations) if animated else (), loop, icc, exif, dpi, source)


def decode(data: bytes) -> Picture:
    """Read back what a codec wrote."""
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image:
        if image.format != "AVIF" or len(frame_numbers(image)) > 1 or math.prod(image.size) < _LARGE:
            return read(image)
        from imagecodecs import avif_decode  # Pillow holds the pixels once more

        decoded = Image.fromarray(avif_decode(data, numthreads=1))
        decoded.info = image.info
        return read(decoded)


def _plain(image: Image.Image, format: str | None) -> tuple[Image.Image, bytes | None]:
    """The frame in a mode that a `Picture` allows, and its profile if that still matters."""
    icc = image.info.get("icc_profile")
    icc = icc if isinstance(icc, bytes) else None
    if image.mode.startswith(("I", "F")):
        image, icc = (_from_16_bits(image), icc) if format == "PNG" else (as_seen(image), None)
    elif image.mode == "CMYK":
        image, icc = in_srgb(image, srgb_transform(icc, "CMYK")), None
    mode = "1" if image.mode == "1" else "L" if image.mode in ("L", "LA") else "RGB"
    if image.has_transparency_data:
        clear = "RGBA" if mode == "RGB" else "LA"
        image = image if image.mode == clear else image.convert(clear)
        if image.getchannel("A").getextrema()[0] != 255:
            mode = clear
    # A bare image over the same pixels: no copy, and no metadata for an encoder to pick up unasked.
    frame = image._new(image.im) if image.mode == mode else image.convert(mode)
    frame.info = {}
    return frame, icc if icc and _alters_colours(icc, Image.getmodebase(mode)) else None


def _from_16_bits(image: Image.Image) -> Image.Image:
    """In a PNG white is 65,535, however dark the picture."""
    values = np.asarray(image)
    grey = Image.fromarray((values >> 8).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


@lru_cache(maxsize=8)
def _alters_colours(icc: bytes, mode: str) -> bool:
    """Profiles of sRGB go by many names, so judge by what it does to a grid of colours."""
    colours = np.array([list(product(range(0, 256, 51), repeat=3))], np.uint8)
    probe = Image.fromarray(colours).convert(mode)
    shift = np.asarray(in_srgb(probe, srgb_transform(icc, mode)), int) - np.asarray(probe)
    return bool(np.abs(shift).mean() > 0.5)


def _exif(image: Image.Image) -> Image.Exif:
    with suppress(*_BAD_EXIF):
        # A PNG's own `getexif` decodes every pixel, in case EXIF follows them.
        return image.getexif() if _ends_with_exif(image) else Image.Image.getexif(image)
    return Image.Exif()


def _ends_with_exif(image: Image.Image) -> bool:
    if image.format != "PNG" or (file := getattr(image, "fp", None)) is None:
        return False
    position = file.tell()
    file.seek(max(0, file.seek(0, io.SEEK_END) - 2**17))
    tail = file.read()
    file.seek(position)
    return b"eXIf" in tail and not getattr(image, "is_animated", False)


def _minimal_exif(image: Image.Image, keep_location: bool) -> bytes | None:
    found, kept = _exif(image), Image.Exif()
    # Pillow reads text as Latin-1 and writes it as ASCII; as bytes, a name keeps its accents.
    kept.update({tag: text.encode("latin-1", "replace") for tag, text in _texts(found, _CREDITS).items()})
    with suppress(*_BAD_EXIF):
        if capture := _texts({**found, **found.get_ifd(IFD.Exif)}, _CAPTURE):
            kept[IFD.Exif] = capture
    if keep_location:
        with suppress(*_BAD_EXIF):
            if place := found.get_ifd(IFD.GPSInfo):
                trial = Image.Exif()
                trial[IFD.GPSInfo] = place
                trial.tobytes()  # a malformed position must not cost the date
                kept[IFD.GPSInfo] = place
    return kept.tobytes() if kept else None


def _texts(found: Mapping[int, object], tags: tuple[int, ...]) -> dict[int, str]:
    texts = {tag: value.strip("\0 ") for tag in tags if isinstance(value := found.get(tag), str)}
    return {tag: text for tag, text in texts.items() if text}


def _dpi(image: Image.Image) -> tuple[float, float] | None:
    """Readers report 1 or 72 for a file that does not say."""
    across, down = (float(value) for value in image.info.get("dpi", (0, 0)))
    known = all(math.isfinite(value) and 1 < value < 2**16 for value in (across, down))
    return (across, down) if known and (round(across), round(down)) != (72, 72) else None


def _plays(image: Image.Image) -> int:
    """A GIF counts repeats, and plays once if it has no count. The other formats count plays."""
    loop = image.info.get("loop")
    if image.format == "GIF":
        return 1 if loop is None else loop and loop + 1
    return int(loop or 0)
