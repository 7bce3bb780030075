"""What a file holds: pixels or labels, and where they lie in the world."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import InputError
from metalgo_seg.scene import LabelMap

Pixels = NDArray[Any]
Shape = tuple[int, ...]

MICRONS = {"nm": 1e-3, "um": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6, "inch": 25_400.0}
_SPELLINGS = {"micron": "um", "microns": "um", "µm": "um", "μm": "um", r"\u00b5m": "um", "meter": "m"}


def unit_named(name: str) -> str | None:
    """The key of `MICRONS` for a file's spelling of a unit; None if it is no length, such as "pixel"."""
    unit = _SPELLINGS.get(name.lower(), name.lower())
    return unit if unit in MICRONS else None


@dataclass(frozen=True)
class Geometry:
    """The physical grid of an array.

    Attributes
    ----------
    spacing
        The size of a pixel along each array axis but the channels, if the file gives it.
    unit
        That of `spacing`, a key of `MICRONS`. A NIfTI file may give a spacing without one.
    affine
        NIfTI's 4 × 4 matrix from voxel indices to the world, by rows.
    grid
        NIfTI's three axis lengths, with the axis of length 1 that a single slice's array lacks.
    space
        NIfTI's code for the world that `affine` leads to: 1 scanner, 2 aligned, 4 MNI.
    """

    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    affine: tuple[tuple[float, ...], ...] | None = None
    grid: Shape | None = None
    space: int = 2

    def spacing_in(self, unit: str | None) -> tuple[float, ...]:
        """The spacing in another unit; as it is, where either unit is unknown; empty, where there is none."""
        factor = MICRONS[self.unit] / MICRONS[unit] if self.unit and unit else 1
        return tuple(step * factor for step in self.spacing or ())


@dataclass(frozen=True, eq=False)
class Image:
    """`pixels` is (rows, columns, channels), or (planes, rows, columns, channels), in the file's own type."""

    pixels: Pixels
    geometry: Geometry = Geometry()


@dataclass(frozen=True, eq=False)
class Map:
    """`labels` is a 2-D or 3-D array of integers."""

    labels: LabelMap
    geometry: Geometry = Geometry()


@dataclass(frozen=True, eq=False)
class Raster:
    """An array as stored. `axes` has a letter an axis: Z, Y, X, C for channels, S for colours, Q unknown."""

    values: Pixels
    axes: str
    geometry: Geometry = Geometry()


def pixels_of(image: Image | Pixels, ndim: int) -> Pixels:
    """The pixels, with channels last, of an image that has `ndim` other axes."""
    pixels = image.pixels if isinstance(image, Image) else image
    return pixels[..., None] if pixels.ndim == ndim else pixels


def lossy_map(path: Path) -> InputError:
    return InputError(
        f"{path} is compressed as JPEG, a lossy format that invents labels along every edge; "
        "export the map again as PNG or lossless TIFF"
    )


def shape_text(shape: Shape) -> str:
    return " × ".join(map(str, shape))


def narrowest_type(low: int, high: int) -> type[np.integer[Any]]:
    """The type for labels from `low` to `high`. ImageJ would shift signed ones of under 32 bits."""
    kinds = (np.uint8, np.uint16, np.int32, np.uint32, np.int64, np.uint64)
    return next(kind for kind in kinds if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max)
