import cv2
import numpy as np
import pytest
from PIL import Image

from metalgo import Profile, Run
from metalgo.arrays import objects
from metalgo.errors import InputError, UsageError
from metalgo_seg.objects import ENGINES, ObjectTask, network, prepare
from metalgo_seg.scene import Truth


def discs(zoom=1.0):
    """Nine discs, 20 pixels across before zooming, on a noisy ground."""
    y, x = np.indices((120, 120)) % 40 - 20
    image = cv2.GaussianBlur(20 + 150.0 * (np.hypot(y, x) < 10), (0, 0), 1)
    return cv2.resize(image + np.random.default_rng(0).normal(0, 3, image.shape), None, fx=zoom, fy=zoom)


def shipped(preset):
    return Profile.load(network.SHIPPED.with_name(f"{preset}.profile"), ENGINES[preset]).settings["default"]


def count(image, system=None):
    (labels,) = Run([prepare(image, "nuclei")], ObjectTask()).result(system or shipped("nuclei"))
    return labels.max()


@pytest.mark.parametrize("engine", ENGINES["nuclei"], ids=lambda engine: engine.name)
def test_every_engine_counts_discs(engine):
    found = count(discs(), engine)
    assert (found, found.dtype) == (9, np.uint8)


@pytest.mark.parametrize("zoom", [0.4, 1, 4])
def test_magnification_does_not_matter(zoom):
    scene = prepare(discs(zoom), "nuclei")
    assert scene.diameter * 120 / scene.shape[0] == pytest.approx(20, rel=0.25)
    assert (scene.shape == discs(zoom).shape) == (zoom == 1)
    assert count(discs(zoom)) == 9


def test_range_polarity_and_bad_pixels_do_not_matter():
    twelve_bit, holed = (discs() * 16).astype(np.uint16), discs() / 1000
    twelve_bit[3::37, 2::41], holed[0, 0] = 65535, np.nan
    assert [count(image) for image in (twelve_bit, holed, 255 - discs())] == [9, 9, 9]


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (90, 70), (90, 70, 3)])
def test_blank_images_have_no_objects(shape):
    assert count(np.full(shape, 7, np.uint8)) == 0


def test_noise_has_no_objects():
    assert count(np.random.default_rng(0).poisson(20, (200, 200))) == 0


def test_tiles_leave_no_seams(monkeypatch):
    image = prepare(np.tile(discs(), (2, 2)), "nuclei", diameter=20).image
    whole = network.predict(image)
    monkeypatch.setattr(network, "_TILE", 96)
    assert np.abs(network.predict(image) - whole)[network.INSIDE].max() < 0.05


def test_bad_arguments_are_named():
    with pytest.raises(UsageError, match="positive number"):
        prepare(discs(), "nuclei", diameter=0)
    with pytest.raises(UsageError, match="nuclei, stained"):
        prepare(discs(), "cells")
    with pytest.raises(InputError, match=r"up to 50 megapixels.* has 64; crop"):
        prepare(np.zeros((2000, 2000), np.uint8), "nuclei", diameter=3)
    with pytest.raises(InputError, match=r"got \(5,\)"):
        prepare(np.zeros(5), "nuclei")


@pytest.mark.parametrize(("preset", "floor"), [("nuclei", 0.88), ("stained", 0.72)])
def test_accuracy_on_real_images(data, preset, floor):
    paths = sorted((data / "seg" / preset / "val" / "images").iterdir())[:5]
    truths = [Truth([np.array(Image.open(path.parents[1] / "truth" / path.name))]) for path in paths]
    run = Run([prepare(np.array(Image.open(path)), preset) for path in paths], ObjectTask())
    assert run.task.loss(run.items, run.ask(shipped(preset)), objects(truths)).counts["f1"].mean() > floor
