"""The table of regions: a row of measurements for each label."""

import math

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.errors import InputError
from metalgo_kit.tables import Table
from metalgo_seg.io.content import Geometry, Image, Pixels, pixels_of, shape_text
from metalgo_seg.scene import LabelMap

_STRIP = 128


def region_table(
    labels: LabelMap,
    *,
    image: Image | Pixels | None = None,
    geometry: Geometry | None = None,
    agreement: Floats | None = None,
) -> Table:
    """Measure each non-zero label of a 2-D or 3-D map. `agreement` is indexed by label.

    Centres are in pixels from the centre of the first, with x along the last axis. The sums are taken over
    runs of equal labels along that axis, so that no array of coordinates is ever built.

    >>> table = region_table(np.array([[0, 7, 7], [0, 0, 0]]), geometry=Geometry((0.5, 0.5), "um"))
    >>> table.columns
    ['label', 'area', 'area_um2', 'centre_x', 'centre_y', 'touches_edge']
    >>> table.rows
    [(7, 2, 0.5, 1.5, 0.0, True)]
    """
    changes = np.ones(labels.shape, bool)
    np.not_equal(labels[..., 1:], labels[..., :-1], out=changes[..., 1:])
    starts = np.flatnonzero(changes)
    lengths = np.diff(starts, append=labels.size)
    first = np.unravel_index(starts, labels.shape)
    last = (*first[:-1], first[-1] + lengths - 1)
    ids, region = np.unique(labels[first], return_inverse=True)
    area = np.bincount(region, lengths)

    size = "volume" if labels.ndim == 3 else "area"
    columns: dict[str, Pixels] = {"label": ids, size: area.astype(np.int64)}
    if geometry and geometry.spacing and geometry.unit:
        columns[f"{size}_{geometry.unit}{labels.ndim}"] = _rounded(area * math.prod(geometry.spacing))
    for name, start, end in zip("xyz", reversed(first), reversed(last), strict=False):
        columns[f"centre_{name}"] = (np.bincount(region, lengths * (start + end) / 2) / area).round(3)
    if image is not None:
        for name, channel in _channels(image, labels).items():
            columns[name] = _rounded(np.bincount(region, _run_sums(channel, starts)) / area)
    if agreement is not None:
        columns["agreement"] = np.asarray(agreement, float)[ids].round(4)
    at_edge = [(a == 0) | (b == n - 1) for a, b, n in zip(first, last, labels.shape, strict=True)]
    columns["touches_edge"] = np.bincount(region, np.any(at_edge, axis=0)) > 0

    rows = zip(*(column[ids != 0].tolist() for column in columns.values()), strict=True)
    return Table(list(columns), list(rows), "Regions")


def _channels(image: Image | Pixels, labels: LabelMap) -> dict[str, Pixels]:
    pixels = pixels_of(image, labels.ndim)
    if pixels.shape[:-1] != labels.shape:
        raise InputError(
            f"the image is {shape_text(pixels.shape[:-1])} and its labels are {shape_text(labels.shape)}; "
            "give the image that was segmented"
        )
    if pixels.shape[-1] == 1:
        return {"mean_intensity": pixels[..., 0]}
    return {f"mean_intensity_{index}": pixels[..., index] for index in range(pixels.shape[-1])}


def _run_sums(channel: Pixels, starts: Integers) -> Floats:
    """Sum a strip of rows at a time, since NumPy first copies what it sums to floats."""
    rows, width = channel.reshape(-1, channel.shape[-1]), channel.shape[-1]
    tops = np.arange(0, len(rows), _STRIP)
    runs = np.split(starts, np.searchsorted(starts, tops[1:] * width))
    return np.concatenate(
        [
            np.add.reduceat(rows[top : top + _STRIP].ravel(), own - top * width, dtype=np.float64)
            for top, own in zip(tops, runs, strict=True)
        ]
    )


def _rounded(values: Pixels) -> Pixels:
    """To seven significant digits, so that a file shows 0.3 and not 0.30000000000000004."""
    sizes = np.abs(np.where(np.isfinite(values) & (values != 0), values, 1))
    scale = 10.0 ** (6 - np.floor(np.log10(sizes))).clip(0, 22)
    return np.asarray(np.rint(values * scale) / scale)
