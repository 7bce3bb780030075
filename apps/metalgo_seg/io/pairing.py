"""Finding, by their names, the maps and images that belong together."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from metalgo.errors import UsageError
from metalgo.files import StrPath
from metalgo_kit.inputs import files_under
from metalgo_seg.io.names import MAP_SUFFIXES, is_map, map_stem, plain_stem


def pair_folders(folders: Sequence[StrPath]) -> dict[str, list[Path | None]]:
    """For each name such as `plate1/x`, in order, its map in each tool's folder, or None."""
    indexes = [_maps_by_name(Path(folder)) for folder in folders]
    return {
        name: [_only(name, index[name]) if name in index else None for index in indexes]
        for name in sorted(set().union(*indexes))
    }


def find_maps(folder: StrPath, images: Iterable[Path]) -> dict[Path, Path]:
    """Map each image to its label map in `folder`, leaving out images that have none.

    The map lies in `folder` itself or in subfolders that mirror the image's, and the deepest mirror wins.
    """
    images = list(images)
    index = _maps_by_name(Path(folder), without=images)
    owners: dict[Path, Path] = {}
    for image in images:
        parents = image.absolute().parent.parts
        names = (
            "/".join([*parents[start:], name])
            for start in range(1, len(parents) + 1)
            for name in (image.name, plain_stem(image), map_stem(image))
        )
        if name := next(filter(index.__contains__, names), None):
            file = _only(name, index[name])
            if owners.setdefault(file, image) != image:
                raise UsageError(
                    f"{file} fits both {owners[file]} and {image}; mirror the images' folders in {folder}, "
                    "or keep their extensions in the names"
                )
    if not owners:
        raise UsageError(f"no map in {folder} has the name of an image; name each map after its image")
    return {image: file for file, image in owners.items()}


def find_truth(image: StrPath) -> list[Path] | None:
    """For `images/NAME.ext`: in `truth/`, `NAME.ext` or each `NAME.K.ext`, then any `NAME.ignore.ext`."""
    image = Path(image).absolute()
    images = next((folder for folder in image.parents if folder.name == "images"), None)
    if images is None:
        return None
    folder, name = images.with_name("truth") / image.parent.relative_to(images), plain_stem(image)
    by_tag = defaultdict(list)
    for file in filter(is_map, sorted(folder.glob(f"{glob.escape(name)}*"))):
        found = name if plain_stem(file) == name else map_stem(file)
        if match := re.fullmatch(rf"{re.escape(name)}(|\.\d+|\.ignore)", found):
            by_tag[match[1]].append(file)
    for tag in list(by_tag):
        if tag and any(image.parent.glob(f"{glob.escape(name + tag)}.*")):  # the truth of the image NAME.K
            del by_tag[tag]
    if by_tag.keys() <= {".ignore"}:
        return None
    tags = sorted(by_tag, key=lambda tag: (tag == ".ignore", len(tag), tag))
    return [_only(name + tag, by_tag[tag]) for tag in tags]


def _maps_by_name(folder: Path, *, without: Iterable[Path] = ()) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder; give one folder of label maps for each tool")
    skipped = {path.resolve() for path in without}
    index = defaultdict(list)
    for file in filter(is_map, files_under(folder)):
        if file.resolve() not in skipped:
            index[(file.parent.relative_to(folder) / map_stem(file)).as_posix()].append(file)
    if not index:
        raise UsageError(f"{folder} holds no label map; the formats are {', '.join(MAP_SUFFIXES)}")
    return dict(index)


def _only(name: str, files: Sequence[Path]) -> Path:
    """Cellpose saves its masks beside the image and its other files, so there the masks are meant."""
    first, *others = [file for file in files if plain_stem(file).endswith("_cp_masks")] or files
    if others:
        raise UsageError(f"{name} needs one map, but both {first} and {others[0]} fit; move one away")
    return first
