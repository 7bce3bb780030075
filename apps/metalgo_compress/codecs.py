"""The codecs, and which of them are worth trying on a picture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from metalgo.errors import InputError
from metalgo_compress import encoders, palette, reading
from metalgo_compress.original import Original
from metalgo_compress.picture import Picture
from metalgo_compress.settings import Effort, Settings
from metalgo_kit.images import open_image


@dataclass(frozen=True)
class Codec:
    """One way to write a picture, in a file that grows with a level from 0 to 100.

    `levels` span scores of about 20 to 92 on photographs, and are empty for a lossless codec. `step` is the
    smallest change of level that matters, or 0 if any does.
    """

    name: str
    suffix: str
    encoder: Callable[[Picture, float, Effort], bytes]
    levels: tuple[float, ...] = ()
    step: float = 0
    longest_side: int = 2**31 - 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Codec) and self.name == other.name  # a pickled `partial` equals nothing

    def __hash__(self) -> int:
        return hash(self.name)

    def encode(self, picture: Picture, level: float | None, effort: Effort) -> bytes:
        return self.encoder(picture, 100.0 if level is None else min(100.0, max(0.0, level)), effort)

    def decode(self, data: bytes) -> Picture:
        return reading.decode(data)


_JPEG_LEVELS, _PALETTE_LEVELS = (12, 40, 75, 96), (25, 55, 78, 100)

JPEG = Codec("jpeg", ".jpg", encoders.jpeg, _JPEG_LEVELS, 0, 65_500)
JPEG_444 = Codec("jpeg-444", ".jpg", partial(encoders.jpeg, subsample=False), _JPEG_LEVELS, 0, 65_500)
JPEG_RGB = Codec("jpeg-rgb", ".jpg", encoders.rgb_jpeg, (0, 50, 100), 0, 65_500)
JPEG_REPACKED = Codec("jpeg-repacked", ".jpg", encoders.repacked_jpeg)
PNG = Codec("png", ".png", encoders.png)
PNG_PALETTE = Codec("png-palette", ".png", encoders.palette_png, _PALETTE_LEVELS, 1)
GIF = Codec("gif", ".gif", encoders.exact_gif, longest_side=65_535)
GIF_PALETTE = Codec("gif-palette", ".gif", encoders.gif, _PALETTE_LEVELS, 1, 65_535)
WEBP = Codec("webp", ".webp", encoders.webp, (5, 40, 80, 98), 0.5, 16_383)
WEBP_LOSSLESS = Codec("webp-lossless", ".webp", encoders.lossless_webp, longest_side=16_383)
AVIF = Codec("avif", ".avif", encoders.avif, (15, 45, 72, 93), 1, 32_768)
TIFF = Codec("tiff", ".tif", encoders.tiff)
TIFF_JPEG = Codec("tiff-jpeg", ".tif", partial(encoders.tiff, lossy=True), _JPEG_LEVELS, 1, 65_500)

JPEG_LADDER = (JPEG, JPEG_444, JPEG_RGB)  # each goes on improving where the one before levels off


def lossless_codecs(original: Original, picture: Picture, settings: Settings) -> list[Codec]:
    """Those that keep every pixel. Raises `InputError` if the chosen format cannot hold the picture."""
    lossy = lossy_codecs(original, picture, settings)
    if original.format == "JPEG" and original.fits(settings.format) and _can_repack(picture):
        return [JPEG_REPACKED]
    if original.is_lossy and lossy and lossy != [PNG_PALETTE]:
        return []  # an exact copy of coding errors is larger than the original
    if _has_pages(picture):
        return [TIFF]
    if settings.format in ("jpeg", "avif"):
        return []
    if settings.format != "portable" or (picture.durations and original.format == "WEBP"):
        return _holding(picture, [WEBP_LOSSLESS]) or [PNG]
    if picture.durations and original.format == "GIF":
        return [] if palette.exact_colours(picture.frames) is None else [GIF]
    return [PNG]


def lossy_codecs(original: Original, picture: Picture, settings: Settings) -> list[Codec]:
    """Those that trade quality for size. Raises `InputError` if the chosen format cannot hold the picture."""
    _check_content(original, picture, settings)
    if _has_pages(picture):
        return _holding(picture, [TIFF_JPEG] if any(p.mode in ("L", "RGB") for p in picture.frames) else [])
    wanted = _suited(original, picture, settings)
    if held := _holding(picture, wanted):
        return held
    if settings.format in ("portable", "best"):
        return _holding(picture, [] if picture.has_alpha or picture.durations else [JPEG]) or [PNG_PALETTE]
    raise InputError(
        f"{original.path} is {max(picture.dimensions):,} pixels long, and {settings.format} holds "
        f"{wanted[0].longest_side:,}; use --format portable"
    )


def _suited(original: Original, picture: Picture, settings: Settings) -> list[Codec]:
    if settings.format == "webp":
        return [WEBP]
    # Halving the resolution of colour blurs coloured text and lines.
    sharp_colour = picture.frames[0].mode.startswith("RGB") and picture.is_graphic
    jpegs = [JPEG, JPEG_444] if sharp_colour else [JPEG]
    if settings.format == "jpeg":
        return jpegs
    if settings.format == "avif":
        return [AVIF]
    if picture.durations:
        if settings.format == "best":  # an AVIF written here would play for ever
            return [WEBP] if picture.loop else [AVIF, WEBP]
        return [{"GIF": GIF_PALETTE, "WEBP": WEBP, "AVIF": AVIF}.get(original.format, PNG_PALETTE)]
    # Only a real score can tell whether a palette bands a gradient.
    may_band = settings.effort == "fast" and picture.frames[0].getcolors(4096) is None
    palettes = [PNG_PALETTE] if picture.is_graphic and not (original.is_lossy or may_band) else []
    if settings.format == "best":
        return [AVIF, *palettes]
    return [PNG_PALETTE] if picture.has_alpha else [*jpegs, *palettes]


def _check_content(original: Original, picture: Picture, settings: Settings) -> None:
    if _has_pages(picture) and settings.format not in ("portable", "best"):
        lost = f"{len(picture.frames)} pages"
    elif settings.format == "jpeg" and (picture.durations or picture.has_alpha):
        lost = f"{len(picture.frames)} frames" if picture.durations else "transparency"
    else:
        return
    raise InputError(
        f"{original.path} has {lost}, which {settings.format} cannot hold; use --format portable or best"
    )


def _has_pages(picture: Picture) -> bool:
    return len(picture.frames) > 1 and not picture.durations


def _holding(picture: Picture, codecs: list[Codec]) -> list[Codec]:
    longest = max(max(frame.size) for frame in picture.frames)
    return [codec for codec in codecs if longest <= codec.longest_side]


def _can_repack(picture: Picture) -> bool:
    """Not CMYK, whose profile the picture no longer has."""
    if picture.source is None:
        return False
    with open_image(picture.source) as image:
        return image.mode != "CMYK"
