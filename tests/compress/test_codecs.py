import io
import pickle

import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.ExifTags import GPS, IFD, Base

from metalgo.errors import InputError
from metalgo_compress import codecs
from metalgo_compress.original import Original
from metalgo_compress.picture import Picture
from metalgo_compress.settings import Settings

ALL = [codec for codec in vars(codecs).values() if isinstance(codec, codecs.Codec)]
DATE = "2020:02:29 12:00:00"
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED = SRGB.replace(b"rXYZ", b"____").replace(b"gXYZ", b"rXYZ").replace(b"____", b"gXYZ")


def each(*suffixes):
    chosen = [codec for codec in ALL if codec.suffix in suffixes]
    return pytest.mark.parametrize("codec", chosen, ids=lambda codec: codec.name)


def photo():
    y, x = np.mgrid[:48, :64]
    grain = np.random.default_rng(0).integers(0, 12, (48, 64, 3))
    return Image.fromarray((np.dstack([x * 3, y * 5, x + y]) + grain).astype(np.uint8))


def sprite(left):
    frame = Image.new("RGBA", (48, 32))
    frame.paste((200, 30, 30, 255), (left, 0, left + 16, 16))
    return frame


def from_camera(path, *, icc=SWAPPED, keep_location=False):
    exif = Image.Exif()
    exif.update({Base.Orientation: 6, Base.Artist: "Zoë".encode()})
    exif[IFD.Exif] = {Base.DateTimeOriginal: DATE}
    exif[IFD.GPSInfo] = {GPS.GPSMapDatum: "Atlantis"}
    photo().save(path, exif=exif, icc_profile=icc, quality=95)
    return Original.open(path, keep_location=keep_location).picture()


@each(".jpg", ".png", ".webp", ".avif", ".tif")
def test_orientation_profile_and_date_survive_and_location_does_not(tmp_path, codec):
    picture = from_camera(tmp_path / "a.jpg")
    data = pickle.loads(pickle.dumps(codec)).encode(picture, 95, "normal")
    back = codec.decode(data)
    assert (back.dimensions, back.icc) == ((48, 64), SWAPPED)
    assert np.abs(back.seen().astype(int) - picture.seen()).mean() <= (6 if codec.levels else 0)
    assert DATE.encode() in back.exif
    assert "Zoë".encode() in data
    assert b"Atlantis" not in data


@each(".jpg", ".png", ".webp", ".avif")
def test_location_is_kept_if_asked_and_an_srgb_profile_is_not(tmp_path, codec):
    data = codec.encode(from_camera(tmp_path / "a.jpg", icc=SRGB, keep_location=True), 50, "fast")
    with Image.open(io.BytesIO(data)) as image:
        assert image.getexif().get_ifd(IFD.GPSInfo) == {GPS.GPSMapDatum: "Atlantis"}
        assert not image.info.get("icc_profile")


@each(".png", ".gif", ".webp", ".avif", ".tif")
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_survives(codec, mode):
    frame = sprite(0).convert(mode)
    back = codec.decode(codec.encode(Picture((frame,)), 90, "max"))
    assert np.array_equal(np.asarray(back.frames[0])[..., -1] > 127, np.asarray(frame)[..., -1] > 127)


@each(".png", ".gif", ".webp", ".avif")
@pytest.mark.parametrize("loop", [0, 1, 3])
def test_animation_survives(codec, loop):
    picture = Picture((sprite(0), sprite(16), sprite(32)), (40, 100, 250), loop)
    back = codec.decode(codec.encode(picture, 90, "fast"))
    assert back.durations == picture.durations
    assert back.loop == (0 if codec.suffix == ".avif" else loop)
    for before, after in zip(picture.frames, back.frames, strict=True):
        assert np.abs(Picture((before,)).seen().astype(int) - Picture((after,)).seen()).mean() < 3


@each(".tif")
def test_pages_survive(codec):
    pages = (photo(), photo().convert("1").resize((20, 90)), photo().convert("L"), sprite(0))
    back = codec.decode(codec.encode(Picture(pages, dpi=(300, 300)), 90, "fast"))
    assert [(page.mode, page.size) for page in back.frames] == [(page.mode, page.size) for page in pages]
    assert (back.dpi, back.durations) == ((300, 300), ())


@pytest.mark.parametrize("codec", [codec for codec in ALL if codec.levels], ids=lambda codec: codec.name)
def test_size_rises_with_level(codec):
    picture = Picture((photo().resize((192, 144)),))
    sizes = [len(codec.encode(picture, level, "normal")) for level in codec.levels]
    assert sizes == sorted(set(sizes))


@pytest.mark.parametrize(
    ("name", "image", "format", "expected"),
    [
        ("a.jpg", photo(), "portable", ["jpeg-repacked", "jpeg"]),
        ("a.jpg", photo(), "avif", ["avif"]),
        ("a.png", photo(), "best", ["webp-lossless", "avif"]),
        ("a.png", sprite(0), "portable", ["png", "png-palette"]),
        ("a.png", sprite(0).convert("RGB"), "portable", ["png", "jpeg", "jpeg-444", "png-palette"]),
    ],
)
def test_choice_of_codecs(tmp_path, name, image, format, expected):
    image.save(tmp_path / name)
    original = Original.open(tmp_path / name)
    arguments = original, original.picture(), Settings(format=format)
    assert [c.name for c in codecs.lossless_codecs(*arguments) + codecs.lossy_codecs(*arguments)] == expected


@pytest.mark.parametrize(
    ("name", "frames", "format", "cause"),
    [
        ("a.png", [sprite(0)], "jpeg", "transparency"),
        ("a.gif", [sprite(0), sprite(16)], "jpeg", "2 frames"),
        ("a.tif", [photo(), photo()], "webp", "2 pages"),
        ("a.png", [Image.new("L", (20_000, 1))], "webp", "20,000 pixels"),
    ],
)
def test_format_that_would_lose_something_is_refused(tmp_path, name, frames, format, cause):
    frames[0].save(tmp_path / name, save_all=True, append_images=frames[1:])
    original = Original.open(tmp_path / name)
    with pytest.raises(InputError, match=f"{cause}.*use --format portable"):
        codecs.lossless_codecs(original, original.picture(), Settings(format=format))
