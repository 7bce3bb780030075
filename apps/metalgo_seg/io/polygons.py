"""Between label maps and polygons, exactly.

Points are (x, y), and pixel (row, column) is the square from (column, row) to (column + 1, row + 1), as in
ImageJ and QuPath. Outlines run along the pixels' edges; a pixel is inside where its centre is.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from metalgo.arrays import Mask
from metalgo.errors import InputError
from metalgo_kit.streams import warn
from metalgo_seg.io.content import Pixels, Shape, narrowest_type, shape_text
from metalgo_seg.scene import LabelMap

Ring = Pixels  # (points, 2); the last point joins the first
Polygon = Sequence[Ring]  # the outer ring, then the holes

_OUR_NAME = re.compile(r"label (-?\d+)(?: plane \d+)?")


@dataclass(frozen=True, eq=False)
class Outline:
    """One object in one plane, counted from 0. A point or a line has no `polygons`."""

    name: str
    plane: int
    polygons: Sequence[Polygon]


def trace(labels: LabelMap) -> Iterator[Outline]:
    """An outline for each non-zero label in each plane, with a name from which `paint` gets the label."""
    from scipy.ndimage import find_objects
    from skimage.measure import label as connected_pieces

    for index, plane in enumerate(labels.reshape(-1, *labels.shape[-2:])):
        pieces = connected_pieces(plane, connectivity=1)
        polygons = defaultdict(list)
        for piece, box in enumerate(find_objects(pieces), start=1):
            mask = pieces[box] == piece
            corner = np.array([box[1].start, box[0].start])
            polygons[int(plane[box][mask][0])].append([ring + corner for ring in _rings(mask)])
        for label in sorted(polygons):
            name = f"label {label} plane {index + 1}" if labels.ndim == 3 else f"label {label}"
            yield Outline(name, index, polygons[label])


def paint(path: Path, outlines: Sequence[Outline], shape: Shape) -> LabelMap:
    """The label map of the outlines from the file `path`. Of two that overlap, the smaller is on top."""
    areas = [outline for outline in outlines if outline.polygons]
    if outlines and not areas:
        raise InputError(f"{path} holds only points and lines; export outlines that enclose an area")
    if len(areas) < len(outlines):
        warn(f"{path}: left out {len(outlines) - len(areas)} points or lines, which enclose no area")
    if len(shape) == 2 and len({outline.plane for outline in areas}) > 1:
        raise InputError(f"{path} has outlines in several planes, but the image has one; export one plane")

    ids = _ids(areas)
    labels = np.zeros(shape, narrowest_type(min(ids, default=0), max(ids, default=0)))
    planes = labels.reshape(-1, *shape[-2:])
    fills = []
    for label, outline in zip(ids, areas, strict=True):
        plane = outline.plane if len(shape) == 3 else 0
        box, mask = _fill([ring for polygon in outline.polygons for ring in polygon], shape[-2:])
        if plane >= len(planes) or box[0].start == shape[-2] or box[1].start == shape[-1]:
            raise InputError(
                f"{path} has an outline outside the image, which is {shape_text(shape)}; "
                "check that it was drawn on this image, at this size"
            )
        fills.append((label, planes[plane][box], mask))
    for label, window, mask in sorted(fills, key=lambda fill: -np.count_nonzero(fill[2])):
        window[mask] = label
    return labels


def _ids(outlines: Sequence[Outline]) -> list[int]:
    """The labels in the names, if `trace` gave them all; otherwise 1, 2, 3 and so on."""
    ids = [int(match[1]) for outline in outlines if (match := _OUR_NAME.fullmatch(outline.name))]
    return ids if len(ids) == len(outlines) else list(range(1, len(outlines) + 1))


def _rings(mask: Mask) -> Iterator[Ring]:
    """The outer ring of one connected piece, then its holes, which run the other way round.

    Along each row of the pixel grid, the corners pair off into horizontal edges, and along each column into
    vertical ones. Where the piece touches itself diagonally there are two corners, ordered so that each
    goes round a background pixel: no ring then touches itself, which QuPath would reject.
    """
    padded = np.pad(mask, 1)
    nw, ne, sw, se = padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]
    diagonal = (nw == se) & (ne == sw) & (nw != ne)
    y, x = np.nonzero((nw ^ ne ^ sw ^ se) | diagonal)
    y, x = np.repeat([y, x], 1 + diagonal[y, x], axis=1)
    index = np.arange(len(x))
    by_column = np.lexsort((np.where(nw[y, x], -index, index), y, x))
    vertical = dict(zip(by_column.tolist(), by_column[index ^ 1].tolist(), strict=True))
    corners = np.column_stack([x, y])
    for start in range(len(corners)):
        ring, corner = [], start
        while corner in vertical:
            ring += [corner, corner ^ 1]
            del vertical[corner]
            corner = vertical.pop(corner ^ 1)
        if ring:
            yield corners[ring[::-1] if start else ring]


def _fill(rings: Sequence[Ring], shape: Shape) -> tuple[tuple[slice, slice], Mask]:
    """The box of the rings within `shape`, and its pixels that have an odd number of edges to their left."""
    starts = np.concatenate(rings, dtype=float) - 0.5  # pixel centres are now whole numbers
    ends = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings], dtype=float) - 0.5
    (left, top), (right, bottom) = np.ceil([starts.min(0), starts.max(0)]).clip(0, shape[::-1]).astype(int)
    first, last = np.sort(np.ceil([starts[:, 1], ends[:, 1]]).clip(top, bottom).astype(int), axis=0)
    edge = np.repeat(np.arange(len(starts)), last - first)
    rows = last[edge] + np.arange(len(edge)) - np.cumsum(last - first)[edge]
    (x0, y0), (x1, y1) = starts[edge].T, ends[edge].T
    columns = np.ceil(x0 + (rows - y0) * (x1 - x0) / (y1 - y0)).clip(left, right).astype(int)
    crossings = np.zeros((bottom - top, right - left + 1), bool)
    np.logical_xor.at(crossings, (rows - top, columns - left), True)
    return (slice(top, bottom), slice(left, right)), np.logical_xor.accumulate(crossings, axis=1)[:, :-1]
