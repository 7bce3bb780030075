import io

import numpy as np
import pytest
from PIL import Image, ImageCms
from skimage import data

from metalgo_compress import encoders, grid, reading
from metalgo_compress.picture import Picture


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_an_avif_in_bands_reads_back_whole(monkeypatch, mode):
    monkeypatch.setattr(encoders, "_MOST_AVIF_PIXELS", 10_000)
    monkeypatch.setattr(grid, "_BAND_PIXELS", 6_000)
    frame = Image.fromarray(data.astronaut()[:171, 160:261]).convert(mode)
    if mode == "RGBA":  # the first band is opaque
        frame.putalpha(Image.fromarray(np.repeat(np.uint8([255, 90]), [100, 71])[:, None].repeat(101, 1)))
    exif = Image.Exif()
    exif[0x0132] = "2020:01:02 03:04:05"
    icc = None if mode == "L" else ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    written = encoders.avif(Picture((frame,), icc=icc, exif=exif.tobytes()), 90, "fast")
    assert written.count(b"av01") == (6 if mode == "RGBA" else 3)
    with Image.open(io.BytesIO(written)) as image:
        assert (image.size, image.info.get("icc_profile"), image.getexif()) == (frame.size, icc, exif)
        error = np.abs(np.asarray(image.convert(mode), float) - np.asarray(frame))
    assert error.reshape(171, -1).mean(axis=1).max() < 3
    seen = reading.decode(written).seen()
    monkeypatch.setattr(reading, "_LARGE", 10_000)
    assert np.abs(reading.decode(written).seen() - seen.astype(int)).max() <= 1
