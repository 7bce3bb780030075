"""NIfTI files. Arrays keep the file's axis order, and the affine says where each axis points."""

import gzip
from dataclasses import replace
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from metalgo.errors import InputError
from metalgo_kit.images import check_size
from metalgo_seg.io.content import Geometry, Map, Pixels, Raster, Shape, shape_text, unit_named

_nibabel: Any = nibabel  # its functions are mostly untyped
_UNITS = {"m": "meter", "mm": "mm", "um": "micron", None: "unknown"}


def read_nifti(path: Path) -> Raster:
    file = _nibabel.load(path, mmap=False)
    check_size(path, file.shape)
    if np.prod(file.shape[3:]) > 1:
        raise InputError(f"{path} holds several volumes ({shape_text(file.shape)}); save each by itself")
    values = np.asarray(file.dataobj).reshape((*file.shape, 1, 1)[:3])
    header = file.header
    space = int(header["sform_code"] or header["qform_code"])
    values, geometry = _placed(values, file.affine, Geometry(unit=unit_named(header.get_xyzt_units()[0])))
    return Raster(values, "ZYX"[-values.ndim :], replace(geometry, space=space))


def write_nifti(path: Path, values: Pixels, geometry: Geometry) -> None:
    unit = geometry.unit if geometry.unit in _UNITS else "um"
    if geometry.affine and geometry.grid:
        values, affine = values.reshape(geometry.grid), np.array(geometry.affine)
    else:
        affine = np.diag([*geometry.spacing_in(unit), 1.0, 1.0, 1.0, 1.0][:4])
    file = _nibabel.Nifti1Image(values, affine, dtype=values.dtype)
    file.set_sform(affine, geometry.space or "aligned")
    file.set_qform(affine, geometry.space or "aligned")
    file.header.set_xyzt_units(_UNITS[unit])
    data = file.to_bytes()
    path.write_bytes(gzip.compress(data, compresslevel=3, mtime=0) if path.suffix.lower() == ".gz" else data)


def reoriented(source: Map, like: Geometry) -> Map:
    """Flip and swap the axes of `source` until they point as those of `like` do. Nothing is resampled."""
    if not (source.geometry.affine and source.geometry.grid and like.affine):
        return source
    turns, affine, grid = _nibabel.orientations, np.array(source.geometry.affine), source.geometry.grid
    turn = turns.ornt_transform(turns.io_orientation(affine), turns.io_orientation(np.array(like.affine)))
    volume = turns.apply_orientation(source.labels.reshape(grid), turn)
    return Map(*_placed(volume, affine @ turns.inv_ornt_aff(turn, grid), source.geometry))


def _placed(volume: Pixels, affine: Pixels, geometry: Geometry) -> tuple[Pixels, Geometry]:
    """The array of a volume, which is 2-D for a single slice, and `geometry` moved to `affine`."""
    grid: Shape = volume.shape
    flat = [axis for axis in range(3) if grid[axis] == 1][-1:]
    spacing = np.delete(np.linalg.norm(affine[:3, :3], axis=0), flat)
    rows = tuple(map(tuple, affine.tolist()))
    values = np.ascontiguousarray(volume.squeeze(tuple(flat)))
    return values, replace(geometry, spacing=tuple(spacing.tolist()), affine=rows, grid=grid)
