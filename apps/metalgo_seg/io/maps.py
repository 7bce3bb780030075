"""Reading label maps: one, several on one grid, or the truth of an image."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np

from metalgo.errors import InputError
from metalgo.files import StrPath
from metalgo_kit.images import decoding
from metalgo_seg.io.content import Geometry, Map, Pixels, Shape, shape_text
from metalgo_seg.io.names import OUTLINES, plain_stem, suffix
from metalgo_seg.io.polygons import paint
from metalgo_seg.io.qupath import read_geojson
from metalgo_seg.io.rasters import read_raster, without_redundant_colours
from metalgo_seg.scene import LabelMap, Truth

_GRID_TOLERANCE = 0.25  # pixels by which two grids may be apart, anywhere


def read_map(path: StrPath, *, shape: Shape | None = None) -> Map:
    """Read a 2-D or 3-D label map. `shape` is the image's: outlines need it, and other maps must have it."""
    return read_maps([path], shape=shape)[0]


def read_maps(
    paths: Iterable[StrPath], *, shape: Shape | None = None, like: Geometry | None = None
) -> list[Map]:
    """Read maps that lie on one grid: that of the image whose `shape` and geometry, `like`, are given.

    Without an image, NIfTI files are turned to the orientation of the first, and outlines take the other
    maps' shape. Maps whose shapes or physical grids differ are refused.
    """
    files = [Path(path) for path in paths]
    maps = {path: _read_array(path) for path in files if suffix(path) not in OUTLINES}
    image = {} if like is None else {"the image": like}
    if oriented := [g for g in (*image.values(), *(m.geometry for m in maps.values())) if g.affine]:
        from metalgo_seg.io.nifti import reoriented

        maps = {path: reoriented(found, oriented[0]) for path, found in maps.items()}

    shapes = {"the image": tuple(shape)} if shape else {}
    shapes |= {str(path): found.labels.shape for path, found in maps.items()}
    if shapes:
        shape = _common_shape(shapes)
        _check_grids(image | {str(path): found.geometry for path, found in maps.items()}, shape)
    return [maps.get(path) or _read_outlines(path, shape) for path in files]


def read_truth(paths: Iterable[StrPath], shape: Shape, *, like: Geometry | None = None) -> Truth:
    """Read the files that `find_truth` found for an image of `shape`."""
    paths = list(paths)
    raters: list[LabelMap] = []
    ignored: list[LabelMap] = []
    for path, found in zip(paths, read_maps(paths, shape=shape, like=like), strict=True):
        (ignored if plain_stem(path).endswith(".ignore") else raters).append(found.labels)
    return Truth(raters, np.any(ignored, axis=0) if ignored else None)


def _read_array(path: Path) -> Map:
    raster = read_raster(path, as_labels=True)
    values = raster.values
    if raster.axes.endswith("S") and values.dtype.kind == "u" and values.itemsize <= 2:
        values = _colour_ids(values)
    if values.ndim not in (2, 3):
        raise InputError(
            f"a label map must have two or three axes, and {path} has {values.ndim} "
            f"({shape_text(values.shape)}); save one channel and one time point"
        )
    fits = len(raster.geometry.spacing or ()) == values.ndim
    return Map(_whole_numbers(path, values), raster.geometry if fits else Geometry())


def _colour_ids(colours: Pixels) -> Pixels:
    """Each colour as one number, the same in every file. Black is 0, or else what is transparent."""
    colours = without_redundant_colours(colours)
    if colours.shape[-1] == 1:
        return colours[..., 0]
    ids = np.zeros(colours.shape[:-1], f"u{4 * colours.itemsize}")
    for channel in np.moveaxis(colours, -1, 0):
        ids = ids << 8 * colours.itemsize | channel
    return ids * (colours[..., -1] > 0) if colours.shape[-1] in (2, 4) else ids


def _whole_numbers(path: Path, values: Pixels) -> LabelMap:
    match values.dtype.kind:
        case "b":
            return values.astype(np.uint8)
        case "u" | "i":
            return np.ascontiguousarray(values, values.dtype.newbyteorder("="))
        case "f" if (top := float(np.abs(values).max())) < 2**63 and (values == np.rint(values)).all():
            return values.astype(np.int32 if top < 2**31 else np.int64, order="C")
    raise InputError(
        f"labels must be whole numbers, and {path} holds other {values.dtype} values; "
        "if they are probabilities, threshold them first"
    )


def _read_outlines(path: Path, shape: Shape | None) -> Map:
    from metalgo_seg.io.imagej import read_rois

    if shape is None:
        raise InputError(f"{path} holds outlines, but not the image's size; give the image too, with --image")
    with decoding(path):
        return Map(paint(path, read_geojson(path) if suffix(path) == ".geojson" else read_rois(path), shape))


def _common_shape(shapes: dict[str, Shape]) -> Shape:
    (first, shape), *others = shapes.items()
    for name, other in others:
        if other != shape:
            raise InputError(
                f"shapes must be equal, but {first} is {shape_text(shape)} and {name} is "
                f"{shape_text(other)}; export every map at the size of the image"
            )
    return shape


def _check_grids(geometries: dict[str, Geometry], shape: Shape) -> None:
    known = [(name, geometry) for name, geometry in geometries.items() if geometry.spacing]
    for name, geometry in known[1:]:
        if difference := _difference(known[0][1], geometry, shape):
            raise InputError(
                f"{known[0][0]} and {name} lie on different grids: {difference}; "
                "resample one onto the other, by nearest neighbour"
            )


def _difference(first: Geometry, second: Geometry, shape: Shape) -> str | None:
    steps, other = np.array(first.spacing), np.array(second.spacing_in(first.unit))
    if (np.abs(other / steps - 1) * shape).max() > _GRID_TOLERANCE:
        sizes = (" × ".join(f"{step:g}" for step in each) for each in (steps, other))
        return f"their pixels measure {' and '.join(sizes)} {first.unit or 'units'}"
    if first.affine and second.affine and first.grid:
        corners = np.array(list(product(*((0, length) for length in first.grid), [1])))
        apart = np.linalg.norm(corners @ np.subtract(first.affine, second.affine).T, axis=1).max()
        if apart > _GRID_TOLERANCE * steps.min():
            return f"their corners are up to {apart:.3g} {first.unit or 'units'} apart"
    return None
