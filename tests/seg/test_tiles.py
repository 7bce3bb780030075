import tracemalloc

import cv2
import numpy as np
import pytest
from skimage.measure import label

from metalgo_seg import Rule, segment
from metalgo_seg.measures import object_scores
from metalgo_seg.objects import preparation
from metalgo_seg.scene import Truth
from metalgo_seg.tiles import WHOLE, Mosaic, tiles


def renumbered(labels):
    """In the order of first appearance, with 0 kept."""
    _, firsts, codes = np.unique(np.append(0, labels), return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[codes[1:]].reshape(labels.shape)


def joined(shape, parts, first=1):
    mosaic = Mosaic(labels := np.zeros(shape, np.int32), first)
    for tile, seen in parts:
        found = renumbered(seen)
        values = np.zeros(found.max() + 1)
        values[found] = seen
        mosaic.add(tile, found, values)
    return labels, mosaic.finish()


def field(side, radius, seed=0):
    """Discs at random places, none touching, as a noisy image and its truth."""
    random, truth = np.random.default_rng(seed), np.zeros((side, side), np.int32)
    places = np.arange(2 * radius, side - radius * 3 // 2, 3 * radius)
    for number, centre in enumerate(np.stack(np.meshgrid(places, places), -1).reshape(-1, 2), 1):
        cv2.circle(truth, (centre + random.integers(radius // 2 + 1, size=2)).tolist(), radius, number, -1)
    image = cv2.GaussianBlur(200 + 1500.0 * (truth > 0), (0, 0), radius / 10)
    return random.poisson(image).astype(np.uint16), truth


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(preparation, "_TILE", 110)
    monkeypatch.setattr(preparation, "_MARGIN", 32)


@pytest.mark.parametrize("seed", range(25))
def test_cores_cover_the_image_and_objects_of_any_length_come_back_whole(seed):
    random = np.random.default_rng(seed)
    shape, side, margin = random.integers(1, 40, 2), int(random.integers(6, 15)), int(random.integers(1, 5))
    truth = label(random.choice(3, shape, p=[0.25, 0.6, 0.15]), connectivity=1)  # winding, and touching
    covered, grid = np.zeros(shape, int), tiles(truth.shape, side, margin)
    for tile in grid:
        covered[tile.window][tile.core] += 1
    assert (covered == 1).all()
    labels, values = joined(shape, [(tile, truth[tile.window]) for tile in grid], first=5)
    assert np.array_equal(renumbered(labels), renumbered(truth))
    assert np.array_equal(np.unique(labels[labels > 0]), 5 + np.arange(truth.max()))
    assert values[labels[labels > 0] - 5] == pytest.approx(truth[labels > 0])


@pytest.mark.parametrize(
    ("left", "right", "wanted"),
    [
        pytest.param(".....1111.....", "......1111....", ".....1111.....", id="shifted"),
        pytest.param("......111.....", "..............", "......111.....", id="only the first"),
        pytest.param("..............", ".....111......", ".....111......", id="only the second"),
        pytest.param("....111111....", "....111222....", "....111111....", id="merged, then split"),
        pytest.param("....111222....", "....111111....", "....111222....", id="split, then merged"),
    ],
)
def test_tiles_that_disagree_lose_and_double_nothing(left, right, wanted):
    *views, wanted = (np.array([list(text.replace(".", "0"))], int) for text in (left, right, wanted))
    parts = [(tile, view[tile.window]) for tile, view in zip(tiles((1, 14), 7, 4), views, strict=True)]
    assert np.array_equal(joined((1, 14), parts)[0], wanted)


@pytest.mark.parametrize(("side", "radius"), [(300, 10), (120, 4), (640, 30)])
def test_every_nucleus_is_found_once_across_seams(small_tiles, side, radius):
    image, truth = field(side, radius)
    result = segment(image, preset="nuclei")
    assert len(result.trace["decisioner"].ran) == 9
    assert object_scores(result.labels, Truth([truth]))["f1"] == 1
    assert result.count == truth.max() == len(result.agreement) - 1
    assert result.agreement[1:].min() > 0.6


def test_an_empty_tile_stays_empty_even_for_a_threshold(small_tiles):
    image = np.random.default_rng(0).poisson(200, (300, 300))
    image[:64, :64], truth = field(64, 10)
    assert segment(image, preset="nuclei", using="otsu-watershed").count == truth.max()


def test_an_outside_engine_sees_the_whole_image_once(small_tiles):
    (image, truth), shapes = field(300, 10), []

    def mine(pixels):
        shapes.append(pixels.shape)
        return truth

    result = segment(image, preset="nuclei", engines={"mine": mine}, rule=Rule(min_area=9))
    assert shapes == [image.shape] and result.sample.window != WHOLE
    assert np.array_equal(result.sample.maps["mine"], truth[result.sample.window])
    assert result.count == truth.max()


def test_memory_grows_only_by_the_labels(small_tiles, monkeypatch):
    monkeypatch.setattr("metalgo_seg.objects.contrast._PART", 128)
    monkeypatch.setattr("metalgo_seg.objects.contrast._SAMPLE", 10_000)
    peaks = []
    for side in (110, 330, 550):  # the first only loads what is needed
        image, _ = field(side, 10)
        tracemalloc.start()
        segment(image, preset="nuclei", diameter=20, using="unet")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[2] - peaks[1]) / (550**2 - 330**2) < 8
