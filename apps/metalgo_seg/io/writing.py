"""Writing maps in the format that their name asks for."""

from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from metalgo.arrays import Floats
from metalgo.errors import InputError
from metalgo.files import StrPath, atomic_path
from metalgo_seg.io.content import Geometry, Pixels, narrowest_type, shape_text
from metalgo_seg.io.names import NIFTI, OUTLINES, TIFF, check_map_suffix, suffix
from metalgo_seg.io.polygons import trace
from metalgo_seg.io.qupath import write_geojson
from metalgo_seg.scene import LabelMap


def write_map(path: StrPath, labels: LabelMap, geometry: Geometry | None = None) -> None:
    """Write a 2-D or 3-D label map, or refuse if the format would change any label."""
    check_map_suffix(path)
    if suffix(path) in OUTLINES:
        _write_outlines(Path(path), labels)
        return
    low, high = int(labels.min()), int(labels.max())
    if suffix(path) == ".png" and not 0 <= low <= high < 2**16:
        raise InputError(f"PNG holds labels from 0 to 65,535, and {path} needs {low:,} to {high:,}; use .tif")
    _write_array(Path(path), labels.astype(narrowest_type(low, high), copy=False), geometry or Geometry())


def write_values(path: StrPath, values: Floats, geometry: Geometry | None = None) -> None:
    """Write a map of values as 32-bit floats; in a PNG, values from 0 to 1 as 16-bit greys."""
    check_map_suffix(path, values=True)
    stored: Pixels = values.astype(np.float32, copy=False)
    if suffix(path) == ".png":
        if not 0 <= stored.min() <= stored.max() <= 1:
            raise InputError(f"PNG holds values from 0 to 1, and {path} needs others; use .tif")
        stored = np.rint(stored * 65_535).astype(np.uint16)
    _write_array(Path(path), stored, geometry or Geometry())


def _write_array(path: Path, values: Pixels, geometry: Geometry) -> None:
    if suffix(path) == ".png" and values.ndim != 2:
        raise InputError(
            f"PNG holds one plane, and {path} is {shape_text(values.shape)}; use .tif or .nii.gz"
        )
    with atomic_path(path) as draft:
        if suffix(path) in TIFF:
            from metalgo_seg.io.tiff import write_tiff

            write_tiff(draft, values, geometry)
        elif suffix(path) in NIFTI:
            from metalgo_seg.io.nifti import write_nifti

            write_nifti(draft, values, geometry)
        elif suffix(path) == ".png":
            Pillow.fromarray(values).save(draft)
        else:
            with draft.open("wb") as file:
                np.save(file, values)


def _write_outlines(path: Path, labels: LabelMap) -> None:
    from metalgo_seg.io.imagej import LONGEST_SIDE, write_rois

    if suffix(path) != ".geojson" and max(labels.shape) > LONGEST_SIDE:
        raise InputError(f"ImageJ's outlines reach {LONGEST_SIDE:,} pixels, too few for {path}; use .geojson")
    outlines = list(trace(labels))
    if suffix(path) == ".roi" and len(outlines) != 1:
        raise InputError(f"a .roi file holds one outline, and {path} needs {len(outlines)}; use .zip")
    with atomic_path(path) as draft:
        if suffix(path) == ".geojson":
            write_geojson(draft, outlines)
        else:
            write_rois(draft, outlines, stack=labels.ndim == 3)
