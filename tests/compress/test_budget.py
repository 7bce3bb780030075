import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from metalgo_compress import BudgetError, compress

FORMATS = ("portable", "best", "jpeg", "webp", "avif")
EFFORTS = ("fast", "normal", "max")
STRATEGIES = ("balanced", "uniform", "equal-scores", "equal-bytes")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("awkward"), np.random.default_rng(0)
    photo = Image.fromarray(data.astronaut()[64:112, 200:264])
    noise = Image.fromarray(random.integers(0, 256, (32, 40, 4), np.uint8))
    heavy = Image.Exif()
    heavy[0x8298] = "All rights reserved. " * 60
    photo.save(folder / "photo é.jpg", quality=97, exif=heavy)
    photo.convert("CMYK").save(folder / "print.tif")
    photo.convert("1").save(folder / "scan.png")
    photo.save(folder / "film.gif", save_all=True, append_images=[photo.rotate(9)], duration=50)
    photo.save(folder / "pages.tif", save_all=True, append_images=[photo.convert("L").reduce(2)])
    noise.save(folder / "clear.png")
    noise.convert("RGB").save(folder / "noise.bmp")
    noise.convert("RGB").resize((700, 1)).save(folder / "thread.png")
    Image.new("RGB", (1, 1), "red").save(folder / "dot.webp")
    Image.fromarray(random.integers(0, 2**16, (24, 24), np.uint16)).save(folder / "deep.png")
    return sorted(folder.iterdir())


@pytest.mark.parametrize("seed", range(15))
def test_the_budget_is_never_exceeded(awkward, tmp_path, seed):
    """Every format at every effort, for the set or for each. A refusal names a budget that is then met."""
    random, out = np.random.default_rng(seed), tmp_path / "out"
    kind, email = "each" if seed % 2 else "budget", random.random() < 0.3
    paths = [awkward[0].with_name("photo é.jpg"), *random.choice(awkward, 2, replace=False)]
    options = {
        "out": out,
        "format": FORMATS[seed % 5],
        "effort": EFFORTS[seed % 3],
        "using": STRATEGIES[random.integers(4)],
        "min_size": int(random.choice([32, 640])),
        "zip": kind == "budget" and random.random() < 0.4,
        "purpose": "email" if email else None,
    }
    limit = int(1000 * 20 ** random.random())
    try:
        compress(paths, **{kind: limit}, **options)
    except BudgetError as error:
        assert error.smallest > limit and not out.exists()
        compress(paths, **{kind: (limit := error.smallest)}, **options)
    sizes = [path.stat().st_size * (78 / 57 if email else 1) for path in out.iterdir()]
    assert 0 < (max if kind == "each" else sum)(sizes) <= limit


@pytest.mark.parametrize("effort", ["fast", "normal"])
def test_a_budget_near_lossless_is_used_for_a_smaller_error(effort):
    photo = data.astronaut()[:160, 128:320]
    exact, errors = compress(photo, budget="1MB", effort=effort).size, []
    for share in (0.4, 0.6, 0.85, 0.95):
        (image,) = compress(photo, budget=int(share * exact), effort=effort).images
        assert 0.98 <= image.size / int(share * exact) <= 1
        errors.append(np.square(np.asarray(Image.open(io.BytesIO(image.data)), float) - photo).mean())
    assert errors == sorted(errors, reverse=True) and errors[-1] < 0.4


def test_noise_near_lossless_is_written_in_silence(capfd):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    assert 107_800 <= compress(noise, budget=110_000, effort="fast").size <= 110_000
    assert not capfd.readouterr().err


def test_a_budget_just_under_the_repacked_size_is_met(tmp_path):
    Image.fromarray(data.chelsea()).save(path := Path(tmp_path, "cat.jpg"), quality=97)
    budget = int(0.85 * path.stat().st_size)
    assert 0.85 * budget < compress(path, budget=budget, effort="fast", format="best").size <= budget
