"""Opening image files with clear errors, and showing them as a viewer would."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from metalgo.errors import InputError, MetalgoError
from metalgo.files import StrPath

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".avif", ".pgm", ".ppm")
MAX_PIXELS = 500_000_000

_LIMIT = f"the limit is {MAX_PIXELS // 10**6} megapixels; crop it, or cut it into tiles"


def check_size(path: StrPath, shape: Sequence[int]) -> None:
    """Refuse an image whose header promises more than `MAX_PIXELS`, or none."""
    if (pixels := math.prod(shape)) > MAX_PIXELS:
        raise InputError(f"{path} has {pixels / 1e6:,.0f} megapixels, and {_LIMIT}")
    if not pixels:
        raise InputError(f"{path} has no pixels; export it again")


@contextmanager
def decoding(path: StrPath, faults: tuple[type[Exception], ...] = (Exception,)) -> Iterator[None]:
    """Turn the `faults` that a decoder raises on a missing, empty or damaged file into an `InputError`."""
    if not Path(path).is_file():
        raise InputError(f"there is no file {path}; check the name")
    if not Path(path).stat().st_size:
        raise InputError(f"{path} is empty; copy or export it again")
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is not an image of a known kind; save it as PNG, JPEG or TIFF") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is too large: {_LIMIT}") from error
    except faults as error:
        if isinstance(error, MetalgoError | MemoryError) or getattr(error, "errno", None):
            raise
        raise InputError(
            f"{path} is cut short, damaged or not what its name says ({error}); copy or export it again"
        ) from error


@contextmanager
def open_image(path: StrPath) -> Iterator[Image.Image]:
    """Open an image by its header. Pixels are decoded on demand, so use them within the block.

    Pillow's own limit on pixels, which holds for the whole process, is raised to `MAX_PIXELS`.
    """
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    with decoding(path, (OSError, SyntaxError, EOFError)), Path(path).open("rb") as file:
        with decoding(path), warnings.catch_warnings(action="ignore"):
            image = Image.open(file)
        with image:
            check_size(path, image.size)
            yield image


def as_seen(image: Image.Image) -> Image.Image:
    """The current frame upright, in 8-bit L or RGB and in sRGB, with what is transparent over white."""
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    alpha = None
    if image.has_transparency_data:
        image = image.convert(f"{mode}A")
        alpha = image.getchannel("A")
    seen = _in_srgb(image if image.mode in (mode, "CMYK") else image.convert(mode), profile, mode)
    if alpha is not None:
        seen = Image.composite(seen, Image.new(mode, seen.size, "white"), alpha)
    seen.info.pop("icc_profile", None)
    return seen


def _eight_bit(image: Image.Image) -> Image.Image:
    """White is the top of the smallest usual range that holds the data: a 12-bit scan is not black."""
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    top = float(values.max())
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if top < 2**bits), top)
    grey = Image.fromarray(np.rint(values * (255 / white)).clip(0, 255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _in_srgb(image: Image.Image, profile: bytes | None, mode: str) -> Image.Image:
    """A profile that is damaged, or is for other colours than the image's, is passed over."""
    if profile:
        with suppress(OSError, ImageCms.PyCMSError):
            source, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    return image.convert(mode)
