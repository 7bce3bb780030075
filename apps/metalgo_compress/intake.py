"""Gathering the images to compress, from files, folders and memory, and naming their outputs."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from metalgo.errors import InputError
from metalgo.files import StrPath
from metalgo_compress.original import is_compressible
from metalgo_compress.staging import scratch_folder
from metalgo_kit.inputs import find_inputs
from metalgo_kit.naming import output_names

Source = StrPath | NDArray[Any] | Image.Image
Sources = Source | Iterable[Source]

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".gif", ".tif", ".tiff", ".heic", ".heif")

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


@dataclass(frozen=True)
class Intake:
    """`names` has each input's output name, less its suffix; `left_out`, the size of each other file."""

    names: Mapping[Path, str]
    left_out: Mapping[Path, int]


def find_images(
    paths: Iterable[Path], *, out: Path | None = None, own: Collection[Path | None] = ()
) -> Intake:
    """Search `paths`, passing over the output folder `out` and the command's `own` files."""
    others = set()
    ignored = {path.resolve() for path in own if path}

    def accept(path: Path) -> bool:
        if not (wanted := is_compressible(path)) and path.resolve() not in ignored:
            others.add(path)
        return wanted

    inputs = find_inputs(paths, accept, out=out)
    names = dict(zip((source.path for source in inputs), output_names(inputs, SUFFIXES), strict=True))
    return Intake(names, {path: file_size(path) for path in sorted(others - names.keys())})


def file_size(path: Path) -> int:
    """Bytes, or 0 for a broken link."""
    return path.stat().st_size if os.path.exists(path) else 0  # noqa: PTH110 (it also absorbs EACCES)


@contextmanager
def as_files(images: Sources) -> Iterator[list[Path]]:
    """Yield a path for each source. One in memory is written, without loss, as `image-N`, N from 1."""
    sources = [images] if isinstance(images, str | os.PathLike | np.ndarray | Image.Image) else images
    with scratch_folder() as folder:
        yield [_as_file(source, folder / f"image-{n}.png") for n, source in enumerate(sources, 1)]


def _as_file(source: Source, path: Path) -> Path:
    match source:
        case str() | os.PathLike():
            return Path(source)
        case np.ndarray():
            from imagecodecs import png_encode  # Pillow cannot write 16-bit colour

            path.write_bytes(png_encode(_samples(source)))
            return path
        case Image.Image():
            return _save(source, path)
    raise InputError(f"an image is a path, an array or a Pillow image; got {type(source).__name__}")


def _save(image: Image.Image, path: Path) -> Path:
    if image.mode not in _PNG_MODES or (image.format == "TIFF" and getattr(image, "n_frames", 1) > 1):
        path = path.with_suffix(".tif")
    frames = (
        getattr(image, "n_frames", 1) > 1 and image.format != "MPO"
    )  # a photo's extra frames are previews
    image.save(path, save_all=frames, exif=image.getexif(), icc_profile=image.info.get("icc_profile"))
    return path


def _samples(array: NDArray[Any]) -> NDArray[Any]:
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise InputError(f"an image has shape (height, width) or (height, width, 1 to 4); got {array.shape}")
    if array.dtype in (np.uint8, np.uint16):
        return np.ascontiguousarray(array)
    if array.dtype.kind in "bf" and array.min() >= 0 and array.max() <= 1:
        return np.ascontiguousarray(np.rint(array * 255.0), np.uint8)
    raise InputError(
        "an image holds uint8, uint16, or floats from 0 to 1; "
        f"got {array.dtype} from {array.min()} to {array.max()}, so convert it"
    )
