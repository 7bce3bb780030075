"""An input file, known by its header until its pixels are needed."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from metalgo.errors import InputError
from metalgo.files import StrPath
from metalgo_compress import containers, reading
from metalgo_compress.location import without_location
from metalgo_compress.picture import Picture
from metalgo_compress.settings import Format
from metalgo_kit.images import IMAGE_SUFFIXES, check_size, decoding, open_image

_SUFFIXES = {*IMAGE_SUFFIXES, ".apng", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".mpo", ".pbm"}
_FORMATS = ("JPEG", "PNG", "GIF", "TIFF", "BMP", "WEBP", "AVIF", "HEIF", "PPM")
_ALLOWED = {"portable": ("JPEG", "PNG"), "best": ("JPEG", "PNG", "WEBP", "AVIF")}


def is_compressible(path: StrPath) -> bool:
    """Whether the name is that of an image."""
    return Path(path).suffix.lower() in _SUFFIXES


@dataclass(frozen=True)
class Original:
    """`size` is in bytes, `format` is Pillow's name for it, and `dimensions` are upright."""

    path: Path
    size: int
    format: str
    dimensions: tuple[int, int]
    frames: int
    is_lossy: bool
    keep_location: bool = False

    @classmethod
    def open(cls, path: StrPath, *, keep_location: bool = False) -> "Original":
        """Read the header. Raises `InputError` for a file that is empty, foreign or too large."""
        path = Path(path)
        with _opened(path) as image:
            format = "JPEG" if image.format == "MPO" else image.format or ""
            if format not in _FORMATS:
                raise InputError(f"{path} is a {format} file; save it as PNG, JPEG or TIFF")
            width, height = image.size
            dimensions = (height, width) if reading.orientation(image) > 4 else (width, height)
            frames = len(reading.frame_numbers(image))
            check_size(path, (frames, width, height))
            is_lossy = (
                format in ("JPEG", "HEIF", "AVIF")
                or "jpeg" in str(image.info.get("compression"))
                or (format == "WEBP" and containers.webp_is_lossy(path.read_bytes()))
            )
        return cls(path, path.stat().st_size, format, dimensions, frames, is_lossy, keep_location)

    def picture(self) -> Picture:
        """Decode every frame. Raises `InputError` if the file is cut short or damaged."""
        with _opened(self.path) as image:
            return reading.read(image, keep_location=self.keep_location, source=self.path)

    def unchanged(self) -> bytes | None:
        """The file with no recompression, but without its location unless that is to be kept.

        None if the location cannot be removed safely. Raises `InputError` if the file is cut short.
        """
        with decoding(self.path):
            data = self.path.read_bytes()
            if self.format == "JPEG":
                containers.jpeg_end(data)
            elif self.format == "PNG":
                for _ in containers.png_chunks(data):
                    pass
            elif self.format != "WEBP":  # a short WebP does not open at all
                self.picture()
            return data if self.keep_location else without_location(data, self.format)

    def fits(self, format: Format) -> bool:
        """Whether the file may stay in the format it has."""
        if format in _ALLOWED:
            return self.frames > 1 or self.format in _ALLOWED[format]
        return self.format == format.upper()


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with decoding(path), warnings.catch_warnings(action="ignore"):
        with path.open("rb") as file:
            head = file.read(12)
        if head[4:8] == b"ftyp" and head[8:] not in (b"avif", b"avis"):
            import pi_heif  # only when needed, for the sake of start-up time

            pi_heif.register_heif_opener(thumbnails=False, decode_threads=1)
        with open_image(path) as image:
            yield image
