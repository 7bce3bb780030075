"""ImageJ's regions of interest: one in a `.roi` file, or a set in a `.zip` file."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from roifile import ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from metalgo.errors import InputError
from metalgo_seg.io.names import suffix
from metalgo_seg.io.polygons import Outline, Ring

LONGEST_SIDE = 60_000  # coordinates are stored in 16 bits

_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_MOVE, _LINE, _CLOSE = 0, 1, 4  # the steps of a composite's path


def read_rois(path: Path) -> list[Outline]:
    if suffix(path) == ".roi":
        return [_outline(path.read_bytes())]
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
        rois = [name for name in names if suffix(name) == ".roi"]
        if names and not rois:
            raise InputError(f"{path} is not an ImageJ ROI set; unpack it, and name the maps in it")
        return [_outline(archive.read(name)) for name in rois]


def write_rois(path: Path, outlines: Sequence[Outline], *, stack: bool) -> None:
    if suffix(path) == ".roi":
        path.write_bytes(_roi(outlines[0], stack).tobytes())
        return
    with zipfile.ZipFile(path, "w") as archive:
        for outline in outlines:
            entry = zipfile.ZipInfo(f"{outline.name}.roi")  # undated, so that equal maps give equal files
            archive.writestr(entry, _roi(outline, stack).tobytes(), zipfile.ZIP_DEFLATED)


def _outline(data: bytes) -> Outline:
    roi = ImagejRoi.frombytes(data)
    plane = max(roi.z_position or roi.position, 1) - 1
    if roi.roitype not in _AREAS or roi.subtype in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE):
        return Outline(roi.name, plane, [])
    rings = [_oval(roi)] if roi.roitype == ROI_TYPE.OVAL else list(roi.coordinates(multi=True))
    return Outline(roi.name, plane, [rings])


def _oval(roi: ImagejRoi) -> Ring:
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    in_unit_square = (np.column_stack([np.cos(angles), np.sin(angles)]) + 1) / 2
    return np.asarray((roi.left, roi.top) + in_unit_square * (roi.right - roi.left, roi.bottom - roi.top))


def _roi(outline: Outline, stack: bool) -> ImagejRoi:
    """A traced polygon; or a composite, for an object with holes or in several pieces."""
    rings = [ring for polygon in outline.polygons for ring in polygon]
    points = np.concatenate(rings)
    roi = ImagejRoi(name=outline.name, position=outline.plane + 1 if stack else 0)
    (roi.left, roi.top), (roi.right, roi.bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    if len(rings) == 1:
        roi.roitype, roi.n_coordinates = ROI_TYPE.TRACED, len(points)
        roi.integer_coordinates = (points - points.min(axis=0)).astype(np.int32)
    else:
        steps = np.concatenate([_path(ring) for ring in rings], dtype=np.float32)
        roi.roitype, roi.shape_roi_size, roi.multi_coordinates = ROI_TYPE.RECT, len(steps), steps
    return roi


def _path(ring: Ring) -> Ring:
    return np.append(np.column_stack([[_MOVE] + [_LINE] * (len(ring) - 1), ring]), _CLOSE)
