"""TIFF files, with the axes and pixel sizes that ImageJ and OME put in them."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from metalgo_kit.images import check_size
from metalgo_seg.io.content import Geometry, Pixels, Raster, lossy_map, unit_named

_COARSEST_MICROSCOPE = 1e-3  # cm a pixel; a coarser resolution tag gives a size on paper, not in the specimen


def read_tiff(path: Path, *, as_labels: bool) -> Raster:
    """The first image of a file, or all its pages where they were saved one by one and are alike."""
    with tifffile.TiffFile(path) as file:
        first = file.series[0]
        if as_labels and first.keyframe.compression == tifffile.COMPRESSION.JPEG:
            raise lossy_map(path)
        alike = not file.is_ome and all((s.shape, s.dtype) == (first.shape, first.dtype) for s in file.series)
        parts = file.series if alike else [first]
        check_size(path, [len(parts), *(n for n, a in zip(first.shape, first.axes, strict=True) if a != "S")])
        values = np.stack([part.asarray() for part in parts]) if len(parts) > 1 else first.asarray()[None]
        named = zip("Q" + first.axes.replace("I", "Q"), values.shape, strict=True)
        kept = [(axis, length) for axis, length in named if length > 1 or axis in "YX"]
        axes = "".join(axis for axis, _ in kept)
        return Raster(values.reshape([length for _, length in kept]), axes, _geometry(file, axes))


def is_for_print(path: Path) -> bool:
    """Whether the values are amounts of ink: CMYK, or one bilevel page."""
    with tifffile.TiffFile(path) as file:
        return file.pages.first.photometric == tifffile.PHOTOMETRIC.SEPARATED or (
            file.pages.first.dtype == bool and len(file.pages) == 1
        )


def write_tiff(path: Path, values: Pixels, geometry: Geometry) -> None:
    """Write what ImageJ opens as a calibrated image or stack.

    The description is made here because tifffile's ImageJ mode refuses 32-bit integers, which ImageJ reads.
    """
    *depth, height, width = geometry.spacing or (1.0, 1.0)
    facts: dict[str, Any] = {"unit": geometry.unit, "spacing": depth[0] if depth else None}
    description = tifffile.imagej_description(
        values.shape, axes="ZYX"[-values.ndim :], **{key: fact for key, fact in facts.items() if fact}
    )
    tifffile.imwrite(
        path,
        values,
        photometric="minisblack",
        compression="zlib",
        compressionargs={"level": 1},
        resolution=(1 / width, 1 / height),
        resolutionunit="NONE",
        description=description,
        metadata=None,
    )


def _geometry(file: tifffile.TiffFile, axes: str) -> Geometry:
    """A stack whose planes are times, or are at unknown depths, has no spacing."""
    steps, unit = _ome_steps(file) if file.is_ome else _tagged_steps(file)
    spacing = tuple(round(steps.get(axis, 0.0), 12) for axis in axes if axis not in "CS")
    return Geometry(spacing, unit) if unit and min(spacing) > 0 else Geometry()


def _ome_steps(file: tifffile.TiffFile) -> tuple[dict[str, float], str | None]:
    images = tifffile.xml2dict(file.ome_metadata or "")["OME"]["Image"]
    facts = (images[0] if isinstance(images, list) else images)["Pixels"]
    steps = {}
    for axis in "ZYX":
        if unit := unit_named(facts.get(f"PhysicalSize{axis}Unit", "um")):
            (steps[axis],) = Geometry((float(facts.get(f"PhysicalSize{axis}", 0)),), unit).spacing_in("um")
    return steps, "um"


def _tagged_steps(file: tifffile.TiffFile) -> tuple[dict[str, float], str | None]:
    page = file.pages.first
    steps = {axis: 1 / density for axis, density in zip("XY", page.resolution, strict=True) if density}
    if imagej := file.imagej_metadata:
        return steps | {"Z": float(imagej.get("spacing", 1))}, unit_named(str(imagej.get("unit")))
    if page.resolutionunit == tifffile.RESUNIT.CENTIMETER and steps.get("X", 1) < _COARSEST_MICROSCOPE:
        return {axis: step * 1e4 for axis, step in steps.items()}, "um"
    return {}, None
