import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data
from ssimulacra2 import ssimulacra2 as published

from metalgo_compress import quality, xyb
from metalgo_compress.quality import Reference

PHOTO = data.astronaut()[:301, 100:403]


def damaged(pixels, level=40):
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, level])[1], -1)


@pytest.mark.parametrize("level", [15, 80])
def test_the_score_agrees_with_an_independent_implementation(level, tmp_path, monkeypatch):
    def blur(image):  # the package mirrors two borders, where the original program pads all four with zeros
        kernel = quality._KERNEL.astype(float)
        return cv2.sepFilter2D(image, -1, kernel, kernel, borderType=cv2.BORDER_CONSTANT)

    monkeypatch.setattr(published, "blur_image", blur)
    paths = [tmp_path / "original.bmp", tmp_path / "damaged.bmp"]
    for path, pixels in zip(paths, [PHOTO, damaged(PHOTO, level)], strict=True):
        Image.fromarray(pixels).save(path)
    expected = pytest.approx(published.compute_ssimulacra2(*paths), abs=0.05)
    assert Reference(PHOTO).score(damaged(PHOTO, level)) == expected


def test_the_colour_kernels_agree_with_an_independent_implementation():
    pixels = np.random.default_rng(0).integers(0, 256, (21, 35, 3), dtype=np.uint8)
    ours, theirs = xyb.linearise(pixels), published.srgb_to_linear(pixels)
    for _ in range(2):
        planes = [xyb.opponent_plane(ours, channel, 0, 21) for channel in range(3)]
        expected = published.make_positive_xyb(published.linear_rgb_to_xyb(theirs)).T
        np.testing.assert_allclose(planes, expected, atol=2e-5)
        ours, theirs = xyb.halve(ours), published.downsample(theirs, 2, 2)


@pytest.mark.parametrize("rows", [129, 256, 301])
def test_strips_give_the_score_of_the_whole(rows, monkeypatch):
    pixels = PHOTO[:rows]
    whole = Reference(pixels).score(damaged(pixels))
    monkeypatch.setattr(quality, "_STRIP_PIXELS", 1)
    assert Reference(pixels).score(damaged(pixels)) == pytest.approx(whole, abs=1e-3)


def test_grey_scores_like_three_equal_channels():
    grey = PHOTO[..., 1]
    expected = Reference(np.dstack([grey] * 3)).score(np.dstack([damaged(grey)] * 3))
    assert Reference(grey).score(damaged(grey)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (8, 8), (40, 7), (301, 303)])
def test_any_size_tells_identical_from_ruined(size):
    pixels = PHOTO[: size[0], : size[1]]
    assert Reference(pixels).score(pixels) == 100
    assert Reference(pixels).score(pixels ^ 128) < 70


def test_wrong_pixels_are_refused():
    with pytest.raises(ValueError, match=r"same size, got \(301, 303\) and \(300, 303\)"):
        Reference(PHOTO).score(PHOTO[1:])
    with pytest.raises(ValueError, match="uint8 grey or RGB, got float64"):
        Reference(PHOTO / 255)
