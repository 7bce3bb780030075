"""Writing a `Picture` in each format. Every encoder takes a picture, a level from 0 to 100, and an effort."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PIL import Image, ImageChops, TiffImagePlugin
from PIL.ExifTags import IFD, Base

from metalgo_compress import palette, reading
from metalgo_compress.containers import jpeg_end, jpeg_segment, png_chunk, png_chunks
from metalgo_compress.grid import avif_grid
from metalgo_compress.jpeg import encode as encode_jpeg
from metalgo_compress.jpeg import encode_rgb
from metalgo_compress.picture import Picture, in_srgb, srgb_transform
from metalgo_compress.settings import Effort

_AVIF_SPEED = {"fast": 9, "normal": 6, "max": 4}  # 6 needs a tenth fewer bytes than 7, in twice the time
_MOST_AVIF_PIXELS = 13_000_000  # in one piece: the encoder takes 50 MB a megapixel
_WEBP_METHOD = {"fast": 2, "normal": 5, "max": 6}
_WEBP_LOSSLESS = {"fast": (1, 20), "normal": (4, 60), "max": (5, 100)}  # method, and how hard it searches
_ZOPFLI_PIXELS = 2_000_000  # beyond this it takes minutes
_LEAST_TIFF_QUALITY = 24  # lower tables are not baseline JPEG, and libtiff says so on stderr
_ICC_SEGMENT = 65_519


def jpeg(picture: Picture, level: float, effort: Effort, *, subsample: bool = True) -> bytes:
    metadata: dict[str, Any] = {"icc": picture.icc, "exif": picture.exif, "dpi": picture.dpi}
    return encode_jpeg(picture.frames[0], level, effort, subsample=subsample, **metadata)


def rgb_jpeg(picture: Picture, level: float, effort: Effort) -> bytes:
    return encode_rgb(picture.frames[0], level, icc=picture.icc, exif=picture.exif, dpi=picture.dpi)


def repacked_jpeg(picture: Picture, level: float, effort: Effort) -> bytes:
    """The coefficients of `picture.source` in better entropy coding, with the picture's own metadata."""
    from mozjpeg_lossless_optimization import optimize

    if picture.source is None:
        raise ValueError("Only a whole JPEG file can be repacked; got a resized or sampled picture.")
    data = picture.source.read_bytes()
    exif = Image.Exif()
    exif.load(picture.exif or b"")
    with Image.open(io.BytesIO(data)) as image:
        if (orientation := reading.orientation(image)) != 1:  # the coefficients are not turned upright
            exif[Base.Orientation] = orientation
    for tag in (Base.Make, Base.Model, Base.Artist, Base.Copyright):
        if tag in exif:
            exif[tag] = exif[tag].encode("latin-1")
    segments = [jpeg_segment(0xE1, exif.tobytes())] if exif else []
    icc = picture.icc or b""
    parts = [icc[at : at + _ICC_SEGMENT] for at in range(0, len(icc), _ICC_SEGMENT)]
    for number, part in enumerate(parts, start=1):
        segments.append(jpeg_segment(0xE2, b"ICC_PROFILE\0" + bytes((number, len(parts))) + part))
    bare: bytes = optimize(data[: jpeg_end(data)])
    head = 4 + int.from_bytes(bare[4:6])  # the JFIF or Adobe segment stays first
    return bare[:head] + b"".join(segments) + bare[head:]


def png(picture: Picture, level: float, effort: Effort) -> bytes:
    """The smaller of direct colour and an exact palette."""
    frames = picture.frames
    if not picture.icc and all(map(_is_grey, frames)):
        frames = tuple(frame.convert("LA" if picture.has_alpha else "L") for frame in frames)
    colours = None if _has_grey_profile(picture) else palette.exact_colours(frames)
    if colours is None:
        return _polished(_png(picture, frames, effort), picture, effort)
    forms = [[palette.indexed(frame, colours) for frame in frames]]
    if len(colours) > 16:
        forms.append(list(frames))
    return _polished(min((_png(picture, form, effort) for form in forms), key=len), picture, effort)


def palette_png(picture: Picture, level: float, effort: Effort) -> bytes:
    picture = _without_grey_profile(picture)
    return _png(picture, _quantised(picture.frames, level), effort)


def gif(picture: Picture, level: float, effort: Effort) -> bytes:
    """A pixel is clear or opaque, and colours are sRGB, since a GIF holds no more."""
    transform = srgb_transform(picture.icc, Image.getmodebase(picture.frames[0].mode))
    frames = [in_srgb(frame, transform).copy() for frame in picture.frames]
    if picture.has_alpha:
        for frame in frames:
            frame.putalpha(frame.getchannel("A").point([0] * 128 + [255] * 128))
    options: dict[str, Any] = {"duration": list(picture.durations) or 0, "disposal": 1 + picture.has_alpha}
    if picture.loop != 1:
        options["loop"] = max(0, picture.loop - 1)
    return _saved(_quantised(frames, level), "GIF", optimize=not picture.has_alpha, **options)


def exact_gif(picture: Picture, level: float, effort: Effort) -> bytes:
    return gif(picture, 100, effort)


def webp(picture: Picture, level: float, effort: Effort) -> bytes:
    return _webp(picture, quality=level, method=_WEBP_METHOD[effort])


def lossless_webp(picture: Picture, level: float, effort: Effort) -> bytes:
    method, search = _WEBP_LOSSLESS[effort]
    return _webp(picture, lossless=True, quality=search, method=method)


def avif(picture: Picture, level: float, effort: Effort) -> bytes:
    """Colour is at full resolution, which at an equal score takes fewer bytes even for photographs."""
    picture = _without_grey_profile(picture)
    options: dict[str, Any] = {"quality": round(level), "speed": _AVIF_SPEED[effort], "max_threads": 1}

    def saved(*frames: Image.Image, **extras: Any) -> bytes:
        subsampling = "4:0:0" if frames[0].mode == "L" else "4:4:4"
        return _saved(frames, "AVIF", subsampling=subsampling, autotiling=False, **options, **extras)

    if picture.area > _MOST_AVIF_PIXELS and not picture.durations:
        return avif_grid(picture, saved)
    return saved(*picture.frames, **_extras(picture))


def tiff(picture: Picture, level: float, effort: Effort, *, lossy: bool = False) -> bytes:
    """Each page in the coding that suits it. Bilevel and transparent pages are always exact."""
    exif = Image.Exif()
    exif.load(picture.exif or b"")
    # libtiff writes no EXIF directory, so the capture date goes in TIFF's own field.
    tags = {tag: value.encode("latin-1") for tag, value in exif.items() if isinstance(value, str)}
    if date := exif.get_ifd(IFD.Exif).get(Base.DateTimeOriginal):
        tags[Base.DateTime] = date
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as pages:
        for page in picture.frames:
            options: dict[str, Any] = {"compression": "tiff_adobe_deflate", "tiffinfo": tags}
            if page.mode == "1":
                options |= {"compression": "group4", "strip_size": 2**30}
            elif lossy and page.mode in ("L", "RGB"):
                options |= {"compression": "jpeg", "quality": max(_LEAST_TIFF_QUALITY, round(level))}
                page = page.convert("YCbCr") if page.mode == "RGB" else page
            else:
                options["tiffinfo"] = tags | {TiffImagePlugin.PREDICTOR: 2}
            pages.write(_saved([page], "TIFF", icc_profile=picture.icc, dpi=picture.dpi, **options))
            pages.newFrame()
    return file.getvalue()


def _saved(frames: Sequence[Image.Image], format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    options = {name: value for name, value in options.items() if value is not None}
    frames[0].save(file, format, save_all=len(frames) > 1, append_images=frames[1:], **options)
    return file.getvalue()


def _extras(picture: Picture) -> dict[str, Any]:
    timing = {"duration": list(picture.durations), "loop": picture.loop} if picture.durations else {}
    return {"icc_profile": picture.icc, "exif": picture.exif, **timing}


def _webp(picture: Picture, **options: Any) -> bytes:
    picture = _without_grey_profile(picture)
    data = bytearray(_saved(picture.frames, "WEBP", **options, **_extras(picture)))
    if picture.has_alpha and data[12:16] == b"VP8X":
        data[20] |= 0x10  # libwebp omits the alpha flag if it can crop every frame to an opaque rectangle
    return bytes(data)


def _png(picture: Picture, frames: Sequence[Image.Image], effort: Effort) -> bytes:
    # The highest level of zlib is slow on photographs and gains them little.
    thorough = effort == "max" or (effort == "normal" and picture.is_graphic)
    return _saved(frames, "PNG", compress_level=9 if thorough else 6, dpi=picture.dpi, **_extras(picture))


def _polished(data: bytes, picture: Picture, effort: Effort) -> bytes:
    """At the highest effort, deflate a still's pixels again with Zopfli."""
    if effort != "max" or picture.durations or picture.area > _ZOPFLI_PIXELS:
        return data
    from imagecodecs import zopfli_encode

    chunks = list(png_chunks(data))
    pixels = zlib.decompress(b"".join(content for kind, content in chunks if kind == b"IDAT"))
    headers = [chunk for chunk in chunks if chunk[0] not in (b"IDAT", b"IEND")]
    chunks = [*headers, (b"IDAT", bytes(zopfli_encode(pixels, numiterations=3))), (b"IEND", b"")]
    return min(data, data[:8] + b"".join(png_chunk(*chunk) for chunk in chunks), key=len)


def _quantised(frames: Sequence[Image.Image], level: float) -> list[Image.Image]:
    """From 2 colours at level 0 to 256 at 100, evenly in bits."""
    colours = palette.choose_colours(frames, round(2 ** (1 + 7 * level / 100)))
    return [palette.indexed(frame, colours) for frame in frames]


def _is_grey(frame: Image.Image) -> bool:
    if not frame.mode.startswith("RGB"):
        return True
    red, green, blue = frame.split()[:3]
    return not (ImageChops.difference(red, green).getbbox() or ImageChops.difference(red, blue).getbbox())


def _has_grey_profile(picture: Picture) -> bool:
    return bool(picture.icc) and picture.frames[0].mode.startswith("L")


def _without_grey_profile(picture: Picture) -> Picture:
    """Formats that store grey as colour cannot carry a grey profile, so apply it."""
    if not _has_grey_profile(picture):
        return picture
    transform = srgb_transform(picture.icc, "L")
    return replace(picture, frames=tuple(in_srgb(frame, transform) for frame in picture.frames), icc=None)
