"""Reading the images that are segmented."""

from pathlib import Path

import numpy as np

from metalgo.errors import InputError
from metalgo.files import StrPath
from metalgo_seg.io.content import Image, Raster, shape_text
from metalgo_seg.io.rasters import read_raster, without_redundant_colours

_MOST_UNNAMED_CHANNELS = 4


def read_image(path: StrPath) -> Image:
    """Read an image or a stack, with its channels last and its values in the file's own type.

    Where the file does not name its axes, one of at most four entries is taken for the channels.
    """
    raster = read_raster(Path(path), as_labels=False)
    values, axes = raster.values, _named_axes(raster)
    if values.dtype.kind not in "buif":
        raise InputError(f"an image must hold real numbers, and {path} holds {values.dtype}; convert it")
    channels = [index for index, axis in enumerate(axes) if axis in "CS"]
    shape = tuple(length for index, length in enumerate(values.shape) if index not in channels)
    if len(shape) not in (2, 3):
        raise InputError(
            f"an image must be a plane or one stack of planes, and {path} is {shape_text(values.shape)}; "
            "save each time point by itself"
        )
    pixels = np.moveaxis(values, channels, range(-len(channels), 0)).reshape(*shape, -1)
    if "C" not in axes:
        pixels = without_redundant_colours(pixels)
    return Image(np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("=")), raster.geometry)


def _named_axes(raster: Raster) -> str:
    axes, shape = raster.axes, raster.values.shape
    if "Q" in axes and len(axes) > 2 and not {"C", "S"} & set(axes):
        if shape[-1] <= _MOST_UNNAMED_CHANNELS:
            return axes[:-1] + "S"
        if shape[-3] <= _MOST_UNNAMED_CHANNELS:
            return axes[:-3] + "C" + axes[-2:]
    return axes
