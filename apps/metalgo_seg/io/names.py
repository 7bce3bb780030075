"""What a file's name says about it."""

import re
from pathlib import Path

from metalgo.errors import UsageError
from metalgo.files import StrPath
from metalgo_kit.images import IMAGE_SUFFIXES
from metalgo_kit.inputs import stem

TIFF = (".tif", ".tiff")
NIFTI = (".nii", ".nii.gz")
ARRAYS = (*TIFF, ".npy", *NIFTI)
OUTLINES = (".roi", ".zip", ".geojson")
MAP_SUFFIXES = (".png", *ARRAYS, *OUTLINES)

_MAP_TAG = re.compile(r"(?<=.)[_.-](cp_masks|masks?|labels?|seg|rois|roiset)$", re.IGNORECASE)
_BY_PRODUCT_TAG = re.compile(r"(\.overlay|\.disagreement|_cp_output|_outlines|_flows|_dP)$")


def suffix(path: StrPath) -> str:
    """The extension in lower case, which may be a double one such as `.nii.gz`."""
    return Path(path).name.removeprefix(stem(Path(path))).lower()


def plain_stem(path: StrPath) -> str:
    """The name without its extension, of which `.ome` is a part."""
    return stem(Path(path)).removesuffix(".ome")


def map_stem(path: StrPath) -> str:
    """The name of the image that a map belongs to: the map's, without its extension and its tool's tag.

    >>> map_stem("well_3_cp_masks.png"), map_stem("liver.labels.nii.gz")
    ('well_3', 'liver')
    """
    return _MAP_TAG.sub("", plain_stem(path))


def is_map(path: StrPath) -> bool:
    """Whether a file in a folder of label maps is one of them."""
    return suffix(path) in MAP_SUFFIXES and not _BY_PRODUCT_TAG.search(plain_stem(path))


def is_image(path: StrPath) -> bool:
    """Whether a file in a folder of images is one of them, and not a result that was saved beside them."""
    if suffix(path) in MAP_SUFFIXES and (not is_map(path) or map_stem(path) != plain_stem(path)):
        return False
    return suffix(path) in (*IMAGE_SUFFIXES, *ARRAYS)


def check_map_suffix(path: StrPath, *, values: bool = False) -> None:
    """Refuse a name under which `write_map` cannot write; or `write_values`, with `values`."""
    kind, known = ("map of values", (".png", *ARRAYS)) if values else ("label map", MAP_SUFFIXES)
    if suffix(path) not in known:
        raise UsageError(f"cannot write a {kind} as {path}; end its name in one of {', '.join(known)}")
