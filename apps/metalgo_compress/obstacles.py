"""The files that lie where outputs go, and which of them `--force` may replace."""

import os
from collections.abc import Mapping
from pathlib import Path

from PIL import Image, ImageChops, ImageStat

from metalgo.errors import InputError, UsageError
from metalgo_compress.delivery import SUFFIXES, is_foreign_archive
from metalgo_compress.original import Original
from metalgo_kit.guards import check_apart, check_outputs, check_replaceable, check_writable

_THUMBNAIL = (16, 16)
_MOST_DRIFT = 12  # mean levels of a channel between the thumbnails of an image and its coarsest palette


def earlier_images(names: Mapping[Path, str], out: Path, *, force: bool) -> dict[Path, Path]:
    """The earlier outputs to replace, under any suffix, each with its input. Anything else is refused."""
    for folder in {(out / name).parent for name in names.values()}:
        check_writable(folder)
    found = {
        path: source
        for source, name in names.items()
        for suffix in dict.fromkeys((*SUFFIXES, source.suffix))
        if os.path.lexists(path := out / (name + suffix))
    }
    obstacles = {_identity(path): path for path in found}.values()  # a.jpg may also answer to a.JPG
    check_outputs(*obstacles, inputs=names, force=force)
    for path in obstacles:
        if _may_be_original(path, found[path]):
            raise UsageError(
                f"{path} is not an earlier output of {found[path]}, and --force replaces nothing else; "
                "remove it, or write elsewhere"
            )
    return {path: found[path] for path in obstacles}


def earlier_archive(path: Path, inputs: Mapping[Path, str], *, force: bool) -> dict[Path, None]:
    """The earlier archive to replace, if there is one. It belongs to no single input."""
    check_apart([path], inputs)
    if is_foreign_archive(path):
        raise UsageError(f"{path} was made by another program, and is never replaced; write elsewhere")
    check_replaceable(path, force=force)
    return {path: None} if os.path.lexists(path) else {}


def _identity(path: Path) -> tuple[int, int]:
    status = path.lstat()
    return status.st_dev, status.st_ino


def _may_be_original(path: Path, source: Path) -> bool:
    """No record is kept, so an output is known by its looks: the same picture as `source`, and no more."""
    if (found := _glance(path)) is None:
        return False
    if (expected := _glance(source)) is None:
        return True
    (pixels, thumbnail), (source_pixels, source_thumbnail) = found, expected
    has_grown = path.suffix.lower() == source.suffix.lower() and path.stat().st_size > source.stat().st_size
    drift = max(ImageStat.Stat(ImageChops.difference(thumbnail, source_thumbnail)).mean)
    return has_grown or pixels > source_pixels or drift > _MOST_DRIFT


def _glance(path: Path) -> tuple[int, Image.Image] | None:
    """An image's number of pixels and its thumbnail, or None if it cannot be read."""
    try:
        image = Image.fromarray(Original.open(path).picture().seen())
    except (InputError, OSError):
        return None
    return image.width * image.height, image.convert("RGB").resize(_THUMBNAIL, Image.Resampling.BOX)
