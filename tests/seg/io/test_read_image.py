import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from metalgo.errors import InputError
from metalgo_seg.io import Geometry, read_image, read_map

PIXELS = np.random.default_rng(0).integers(0, 60000, (6, 10, 12, 3), np.uint16)
PLANE = PIXELS[0]
IMAGEJ = {"imagej": True, "resolution": (2, 4)}
OME = {"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.25}


@pytest.mark.parametrize(
    ("stored", "options", "expected", "spacing"),
    [
        (PLANE, {"photometric": "rgb", "compression": "lzw", "resolution": (300, 300)}, PLANE, None),
        (PLANE.transpose(2, 0, 1), {"photometric": "minisblack"}, PLANE, None),
        (PIXELS[..., 0] / 2, {}, PIXELS[..., :1] / 2, None),
        (PLANE.transpose(2, 0, 1), {"ome": True, "metadata": {"axes": "CYX", **OME}}, PLANE, (0.25, 0.5)),
        (
            PIXELS.transpose(0, 3, 1, 2),
            {**IMAGEJ, "metadata": {"axes": "ZCYX", "unit": "micron", "spacing": 2}},
            PIXELS,
            (2, 0.25, 0.5),
        ),
        (
            PIXELS[:2, ..., 0],
            {**IMAGEJ, "metadata": {"axes": "TYX", "unit": "um"}},
            PIXELS[:2, ..., :1],
            None,
        ),
    ],
)
def test_tiff_channels_come_last(tmp_path, stored, options, expected, spacing):
    tifffile.imwrite(tmp_path / "a.tif", stored, **options)
    image = read_image(tmp_path / "a.tif")
    np.testing.assert_array_equal(image.pixels, expected, strict=True)
    assert image.geometry == Geometry(spacing, spacing and "um")


def test_colour_png_keeps_16_bits(tmp_path):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(PLANE))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png").pixels, PLANE, strict=True)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_grey_saved_as_rgba_is_one_channel(tmp_path, name):
    grey = PLANE[..., 0].astype(np.uint8)
    Image.fromarray(grey).convert("RGBA").save(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name).pixels, grey[..., None], strict=True)
    np.testing.assert_array_equal(read_map(tmp_path / name).labels, grey, strict=True)


def test_a_series_of_stacks_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((5, 6, 7, 8)))
    with pytest.raises(InputError, match="5 × 6 × 7 × 8"):
        read_image(tmp_path / "a.npy")
