import numpy as np
import pytest
from PIL import Image

from metalgo.errors import InputError
from metalgo_kit.images import as_seen, open_image


def seen(path):
    with open_image(path) as image:
        return np.asarray(as_seen(image))


@pytest.mark.parametrize(
    ("name", "image", "options", "expected"),
    [
        ("cmyk.tif", Image.new("CMYK", (2, 2), (0, 255, 255, 0)), {}, [255, 0, 0]),
        ("clear.png", Image.new("RGBA", (2, 2), (0, 0, 0, 0)), {}, [255, 255, 255]),
        ("half.png", Image.new("LA", (2, 2), (0, 128)), {}, 127),
        ("palette.png", Image.new("P", (2, 2), (0, 0, 255)), {}, [0, 0, 255]),
        ("keyed.png", Image.new("P", (2, 2), (0, 0, 255)), {"transparency": 0}, [255, 255, 255]),
        ("16_bit.png", Image.new("I;16", (2, 2), 32896), {}, 128),
        ("12_bit.png", Image.new("I;16", (2, 2), 4095), {}, 255),
        ("1_bit.png", Image.new("1", (2, 2), 1), {}, 255),
        ("bad_profile.png", Image.new("RGB", (2, 2), (1, 2, 3)), {"icc_profile": b"junk"}, [1, 2, 3]),
    ],
)
def test_every_mode_looks_right(tmp_path, name, image, options, expected):
    image.save(tmp_path / name, **options)
    assert seen(tmp_path / name)[0, 0].tolist() == expected


def test_exif_turns_the_image_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.array([[1, 2, 3]], np.uint8)).save(tmp_path / "a.png", exif=exif)
    assert seen(tmp_path / "a.png").tolist() == [[1], [2], [3]]


def test_a_colour_profile_is_applied(data):
    path = data / "images" / "formats" / "rgb-to-gbr-test.jpg"
    with Image.open(path) as stored:
        assert np.abs(seen(path).astype(int) - np.asarray(stored)).max() > 100


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
def test_a_truncated_file_is_named(tmp_path, name):
    path = tmp_path / name
    Image.effect_noise((64, 64), 50).save(path)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(InputError, match=f"{name} is cut short"):
        seen(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"<html>", "not an image"),
        (b"P5 30000 20000 255 ", "limit is 500 megapixels"),
        (b"P5 90000 90000 255 ", "limit is 500 megapixels"),
    ],
)
def test_unusable_files_are_refused_on_opening(tmp_path, content, cause):
    (tmp_path / "a.pgm").write_bytes(content)
    with pytest.raises(InputError, match=cause), open_image(tmp_path / "a.pgm"):
        pass


def test_200_megapixels_are_allowed(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 20000 10000 255 ")
    with open_image(tmp_path / "a.pgm") as image:
        assert image.size == (20000, 10000)
