import io
import itertools
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy.fft import dctn
from skimage import data

from metalgo_compress import jpeg, trellis
from metalgo_compress.quality import Reference

PHOTO = Image.fromarray(data.astronaut()[:250, :380])
every_effort = pytest.mark.parametrize("effort", ["fast", "normal", "max"])


def decode(encoded):
    return Image.open(io.BytesIO(encoded))


@every_effort
@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("subsample", [True, False])
@pytest.mark.parametrize("size", [(1, 1), (17, 33)])
def test_any_image_comes_back(effort, mode, subsample, size):
    image = PHOTO.crop((0, 0, *size)).convert(mode)
    decoded = decode(jpeg.encode(image, 95, effort, subsample=subsample))
    assert (decoded.mode, decoded.size) == (mode, size)
    assert np.abs(np.asarray(decoded, int) - np.asarray(image)).mean() < 4


@every_effort
def test_only_the_metadata_passed_in_is_written(effort):
    exif = Image.Exif()
    exif[0x0132] = "2020:01:02 03:04:05"
    image = PHOTO.copy()
    image.info.update(comment=b"secret", xmp=b"secret", icc_profile=b"secret", exif=b"secret")
    assert b"secret" not in jpeg.encode(image, 50, effort)
    info = decode(jpeg.encode(image, 50, effort, icc=b"profile", exif=exif.tobytes(), dpi=(300, 300))).info
    assert (info["icc_profile"], info["exif"], info["dpi"]) == (b"profile", exif.tobytes(), (300, 300))


@every_effort
def test_noise_fits_at_the_highest_level(effort):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 200, 3), dtype=np.uint8))
    decode(jpeg.encode(noise, 100, effort, subsample=False)).load()


@pytest.mark.parametrize("effort", ["fast", "normal"])
def test_size_rises_in_small_steps(effort):
    steps = np.diff(np.log([len(jpeg.encode(PHOTO, level, effort)) for level in np.arange(60, 62, 0.05)]))
    assert steps.sum() > 0.01
    assert -0.003 < steps.min() <= steps.max() < 0.01
    assert np.median(steps) < 0.001


@every_effort
def test_it_scores_higher_than_libjpeg_in_fewer_bytes(effort):
    plain = jpeg._save(PHOTO, quality=60, optimize=True)
    tries = (jpeg.encode(PHOTO, level, effort) for level in range(66, 0, -2))
    ours = next(encoded for encoded in tries if len(encoded) < 0.93 * len(plain))
    reference = Reference(np.asarray(PHOTO))
    assert reference.score(np.asarray(decode(ours))) > reference.score(np.asarray(decode(plain)))


def test_fast_does_not_load_numba():
    script = (
        "import sys; from PIL import Image; from metalgo_compress import jpeg;"
        "jpeg.encode(Image.new('RGB', (8, 8)), 50, 'fast'); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_strips_leave_no_trace(monkeypatch):
    whole = jpeg.encode(PHOTO, 70, "normal")
    monkeypatch.setattr(trellis, "_STRIP_PIXELS", 1)
    assert jpeg.encode(PHOTO, 70, "normal") == whole


def test_the_transform_is_the_orthonormal_dct():
    block = np.random.default_rng(0).random((8, 8), np.float32)
    expected = dctn(block, norm="ortho")
    trellis._transform(block, trellis._DCT, np.empty_like(block))
    np.testing.assert_allclose(block, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_the_trellis_finds_what_brute_force_does(seed):
    random = np.random.default_rng(seed)
    places = np.sort(random.choice(np.arange(1, 30), 5, replace=False))
    wanted, chosen = np.zeros(64, np.float32), np.zeros(64, np.int32)
    wanted[places] = random.uniform(0.5, 2.5, 5)

    def cost(values):
        values = np.array(values)
        runs = np.diff(places[values > 0], prepend=0) - 1
        bits = trellis._BITS[runs, np.frexp(values[values > 0])[1]].sum()
        return trellis._ERROR_WEIGHTS[places] @ (values - wanted[places]) ** 2 + 0.5 * bits

    trellis._choose(wanted, 0.5, chosen, np.empty(64, np.float32), np.empty((3, 64), np.int32))
    assert tuple(chosen[places]) == min(itertools.product(range(3), repeat=5), key=cost)


def test_other_modes_are_refused():
    with pytest.raises(ValueError, match="mode L or RGB, got RGBA"):
        jpeg.encode(PHOTO.convert("RGBA"), 50, "fast")
