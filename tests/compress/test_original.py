import pickle

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.ExifTags import Base

from metalgo.errors import InputError
from metalgo_compress.original import Original, is_compressible
from metalgo_compress.picture import Picture


def noise(width=48, height=32):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def opened(path, image, **options):
    image.save(path, **options)
    return Original.open(path)


def test_images_are_known_by_name():
    assert [is_compressible(name) for name in ("a.HEIC", "a.mpo", "a.mov")] == [True, True, False]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_picture_is_upright(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    original = opened(tmp_path / f"a.{suffix}", noise(), exif=exif.tobytes())
    with original.path.open("rb") as file, Image.open(file) as image:
        expected = ImageOps.exif_transpose(image)
    assert original.dimensions == expected.size == ((32, 48) if orientation > 4 else (48, 32))
    assert np.array_equal(pickle.loads(pickle.dumps(original)).picture().seen(), expected)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tif", "gif", "bmp"])
@pytest.mark.parametrize("method", [Original.picture, Original.unchanged])
def test_truncated_file_is_refused(tmp_path, suffix, method):
    path = tmp_path / f"a.{suffix}"
    noise().save(path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=r"a\.\w+ is (cut short|not an image)"):
        method(Original.open(path))


@pytest.mark.parametrize(("data", "cause"), [(b"", "is empty"), (b"words", "not an image")])
def test_foreign_file_is_refused(tmp_path, data, cause):
    (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        Original.open(tmp_path / "a.jpg")


@pytest.mark.parametrize("frames", [1, 2])
@pytest.mark.parametrize("lossless", [True, False])
def test_webp_knows_whether_it_is_lossy(tmp_path, frames, lossless):
    more = [noise().rotate(180)] * (frames - 1)
    original = opened(tmp_path / "a.webp", noise(), save_all=True, append_images=more, lossless=lossless)
    assert original.is_lossy != lossless
    fits = [original.fits(format) for format in ("portable", "best", "webp", "jpeg")]
    assert fits == [frames > 1, True, True, False]


def test_further_images_of_a_jpeg_are_not_frames(tmp_path):
    original = opened(tmp_path / "a.mpo", noise(), save_all=True, append_images=[noise()])
    assert (original.format, original.frames, len(original.picture().frames)) == ("JPEG", 1, 1)


@pytest.mark.parametrize(
    ("name", "mode", "colour", "seen"),
    [
        ("a.png", "I;16", 0x2020, 0x20),
        ("a.tif", "CMYK", (0, 255, 255, 0), [255, 0, 0]),
        ("a.png", "RGBA", (0, 0, 0, 55), [200, 200, 200]),
    ],
)
def test_modes_look_right(tmp_path, name, mode, colour, seen):
    assert opened(tmp_path / name, Image.new(mode, (4, 4), colour)).picture().seen()[0, 0].tolist() == seen


def test_unused_transparency_is_dropped(tmp_path):
    assert not opened(tmp_path / "a.png", noise().convert("RGBA")).picture().has_alpha


def test_pages_are_resized_each_by_its_own_size():
    picture = Picture((noise(), noise(20, 60)), dpi=(300, 300)).resized(0.5)
    assert [page.size for page in picture.frames] == [(24, 16), (10, 30)]
    assert (picture.area, picture.dpi) == (684, (150, 150))


def test_sample_has_the_same_share_of_detail():
    image = Image.new("RGB", (512, 512))
    image.paste(noise(128, 512))
    sample = Picture((image,), exif=b"Exif").sample(32, 16)
    assert (sample.dimensions, sample.exif) == ((128, 128), None)
    assert sample.seen().any(axis=2).mean() == pytest.approx(0.25, abs=0.01)
    assert Picture((image,)).is_graphic
    assert not Picture((noise(),)).is_graphic


@pytest.mark.parametrize("size", [(5000, 3), (3, 5000), (700, 40)])
def test_sample_of_a_thin_image_is_smaller(size):
    assert 0 < Picture((noise(*size),)).sample(32, 4).area <= 5000
