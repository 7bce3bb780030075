"""Reading any file of pixels as it is stored, be it an image or a label map."""

from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from metalgo.errors import InputError
from metalgo_kit.images import as_seen, check_size, decoding, open_image
from metalgo_seg.io.content import Pixels, Raster, lossy_map
from metalgo_seg.io.names import NIFTI, TIFF, suffix


def read_raster(path: Path, *, as_labels: bool) -> Raster:
    """With `as_labels`, a palette's indices and the alpha channel stay, and a lossy file is refused."""
    with decoding(path):
        if suffix(path) == ".npy":
            return _read_npy(path)
        if suffix(path) in NIFTI:
            from metalgo_seg.io.nifti import read_nifti

            return read_nifti(path)
        if suffix(path) in TIFF:
            from metalgo_seg.io.tiff import is_for_print, read_tiff

            if as_labels or not is_for_print(path):
                return read_tiff(path, as_labels=as_labels)
        return _read_picture(path, as_labels)


def _read_npy(path: Path) -> Raster:
    with path.open("rb") as file:
        npy = np.lib.format
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        )
        shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{path} holds pickled Python objects, and loading those can run any code; save the masks "
            "as PNG or TIFF (in Cellpose, --save_png or --save_tif), or alone with numpy.save"
        )
    check_size(path, shape)
    values = np.load(path, allow_pickle=False)
    values = values.squeeze() if values.ndim > 2 else values
    return Raster(values, "Q" * values.ndim)


def _read_picture(path: Path, as_labels: bool) -> Raster:
    with open_image(path) as image:
        if as_labels and image.format in ("JPEG", "MPO"):
            raise lossy_map(path)
        if _is_deep_colour(image):
            import imagecodecs

            values = imagecodecs.png_decode(path.read_bytes())
        elif as_labels or image.mode.startswith(("I", "F")):
            values = np.array(ImageOps.exif_transpose(image))
        else:
            values = np.array(as_seen(image))
    return Raster(values, "YXS"[: values.ndim])


def _is_deep_colour(image: Pillow.Image) -> bool:
    """Whether this is a PNG with several 16-bit channels, of which Pillow would keep the top 8 bits."""
    tiles = getattr(image, "tile", ())
    return image.format == "PNG" and any(tile.args in ("RGB;16B", "RGBA;16B", "LA;16B") for tile in tiles)


def without_redundant_colours(colours: Pixels) -> Pixels:
    """Drop from the last axis a constant alpha channel, then two of three channels that are equal."""
    if colours.shape[-1] in (2, 4) and colours[..., -1].min() == colours[..., -1].max():
        colours = colours[..., :-1]
    if colours.shape[-1] == 3 and all(np.array_equal(colours[..., 0], colours[..., c]) for c in (1, 2)):
        colours = colours[..., :1]
    return colours
