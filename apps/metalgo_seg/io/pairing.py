"""Finding, by their names, the maps and images that belong together."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from metalgo.errors import UsageError
from metalgo.files import StrPath
from metalgo_kit.inputs import files_under
from metalgo_kit.outside import pair_mirrored
from metalgo_seg.io.names import MAP_SUFFIXES, is_image, is_map, map_stem, plain_stem


def pair_folders(folders: Sequence[StrPath]) -> dict[str, list[Path | None]]:
    """For each name such as `plate1/x`, in order, its map in each tool's folder, or None."""
    indexes = [
        {
            (parent.relative_to(folder) / name).as_posix(): files
            for (parent, name), files in _index(folder).items()
        }
        for folder in map(Path, folders)
    ]
    return {
        name: [_only(name, index[name]) if name in index else None for index in indexes]
        for name in sorted(set().union(*indexes))
    }


def find_maps(folder: StrPath, images: Iterable[Path]) -> dict[Path, Path]:
    """Map each image to its label map in `folder`, leaving out images that have none.

    The map lies in `folder` itself or in subfolders that mirror the image's, and the deepest mirror wins.
    """
    images = list(images)
    index = _index(Path(folder), without=images)
    return pair_mirrored(
        Path(folder), images, index, lambda path: (path.name, plain_stem(path), map_stem(path))
    )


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
    return [_only(name + tag, _preferred(by_tag[tag])) for tag in tags]


def _index(folder: Path, *, without: Iterable[Path] = ()) -> dict[tuple[Path, str], list[Path]]:
    """The maps under `folder`, by their parent and the name of their image."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder; give one folder of label maps for each tool")
    skipped = {path.resolve() for path in without}
    files = [file for file in files_under(folder) if is_map(file) and file.resolve() not in skipped]
    # Cellpose saves beside the images, and an image that it left without masks must not pass for a map.
    with_images = {file.parent for file in files if _is_masks(file) or _is_session(file)}
    index = defaultdict(list)
    for file in files:
        if not (file.parent in with_images and is_image(file)):
            index[file.parent, map_stem(file)].append(file)
    if not index:
        raise UsageError(f"{folder} holds no label map; the formats are {', '.join(MAP_SUFFIXES)}")
    return {place: _preferred(found) for place, found in index.items()}


def _preferred(files: list[Path]) -> list[Path]:
    """Of one image's maps: Cellpose's masks before any other, and its pickle last."""
    return list(filter(_is_masks, files)) or [file for file in files if not _is_session(file)] or files


def _is_masks(file: Path) -> bool:
    return plain_stem(file).endswith("_cp_masks")


def _is_session(file: Path) -> bool:
    return file.name.endswith("_seg.npy")


def _only(name: str, files: Sequence[Path]) -> Path:
    if len(files) > 1:
        raise UsageError(f"{name} needs one map, but both {files[0]} and {files[1]} fit; move one away")
    return files[0]
