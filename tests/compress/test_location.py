import io
import struct

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from metalgo_compress.containers import jpeg_segment
from metalgo_compress.original import Original

XMP = (
    b'<x:xmpmeta><rdf:RDF><rdf:Description exif:GPSLatitude="Atlantis" xmp:Rating="5">'
    b"<photoshop:City>Atlantis</photoshop:City></rdf:Description></rdf:RDF></x:xmpmeta>"
)
IMAGE = Image.radial_gradient("L").resize((32, 32)).convert("RGB")


def located():
    exif = Image.Exif()
    exif[Base.Make] = "Acme"
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (51, 28, 40), GPS.GPSMapDatum: "Atlantis"}
    return exif.tobytes()


@pytest.mark.parametrize("suffix", ["jpg", "mpo", "png", "webp", "avif", "tif"])
def test_location_goes_and_the_rest_stays(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP)
    more = [IMAGE.copy()] if suffix == "mpo" else []
    IMAGE.save(path, exif=located(), xmp=XMP, pnginfo=text, save_all=bool(more), append_images=more)
    assert b"Atlantis" in Original.open(path, keep_location=True).unchanged()

    data = Original.open(path).unchanged()
    assert b"Atlantis" not in data
    assert (b'xmp:Rating="5"' in data) == (b"xmp:Rating" in path.read_bytes())
    with Image.open(io.BytesIO(data)) as after, Image.open(path) as before:
        assert not after.getexif().get_ifd(IFD.GPSInfo)
        assert after.getexif()[Base.Make] == "Acme"
        assert np.array_equal(after, before)


def test_appended_image_and_iptc_lose_their_location(tmp_path):
    path = tmp_path / "a.jpg"
    IMAGE.save(path, exif=located())
    city = b"\x1c\2\x5a\0\x08Atlantis"
    iptc = jpeg_segment(0xED, b"Photoshop 3.0\0" + b"8BIM\4\4\0\0" + struct.pack(">I", len(city)) + city)
    data = path.read_bytes()
    path.write_bytes(data[:2] + iptc + data[2:] + data)
    assert b"Atlantis" not in Original.open(path).unchanged()


def test_file_without_location_is_the_same(tmp_path):
    IMAGE.save(path := tmp_path / "a.png", dpi=(300, 300))
    assert Original.open(path).unchanged() == path.read_bytes()


def test_motion_photo_cannot_be_copied(tmp_path):
    IMAGE.save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes() + b"\0\0\0\x18ftypmp42")
    assert Original.open(path).unchanged() is None
