import numpy as np
import pytest
from PIL import Image

from metalgo.errors import InputError
from metalgo_seg.resampling import resize_labels


def disc(size):
    y, x = (np.indices((size, size)) + 0.5) / size
    return np.hypot(y - 0.48, x - 0.53) < 0.37


def test_the_same_shape_returns_the_input():
    labels = np.ones((3, 4), int)
    assert resize_labels(labels, (3, 4)) is labels


@pytest.mark.parametrize("shape", [(37, 50), (20, 25), (90, 13)])
def test_enlarging_matches_interpolating_each_label(shape):
    labels = (
        np.random.default_rng(0).integers(0, 3, (4, 5)).repeat([1, 5, 1, 3], 0).repeat([5, 1, 1, 4, 1], 1)
    )
    labels = np.pad(labels, 4, mode="edge")[2:-2, 4:-4]
    masks = [Image.fromarray((labels == k).astype(np.float32)) for k in range(3)]
    shares = np.array([mask.resize(shape[::-1], Image.Resampling.BICUBIC) for mask in masks])
    chosen = np.take_along_axis(shares, resize_labels(labels, shape)[None], 0)[0]
    assert np.allclose(chosen, shares.max(axis=0), atol=1e-5)


@pytest.mark.parametrize("shape", [(5, 7), (6, 4), (1, 1), (12, 20)])
def test_shrinking_picks_the_label_with_most_area(shape):
    labels = np.random.default_rng(1).integers(0, 3, (6, 7)).repeat(2, 0).repeat(3, 1)
    fine = labels.repeat(shape[0], 0).repeat(shape[1], 1).reshape(shape[0], 12, shape[1], 21)
    areas = np.array([(fine == k).sum(axis=(1, 3)) for k in range(3)])
    assert np.array_equal(np.take_along_axis(areas, resize_labels(labels, shape)[None], 0)[0], areas.max(0))


def test_outlines_are_truer_than_blocks():
    blocks = disc(25).repeat(8, 0).repeat(8, 1)
    smooth = resize_labels(disc(25), (200, 200))
    assert smooth.dtype == bool
    assert (smooth != disc(200)).sum() < 0.85 * (blocks != disc(200)).sum()


def test_enlarging_keeps_every_pixel_and_id():
    ids = np.array([0, 2**64 - 1, 2**64 - 2, 9], np.uint64)
    labels = ids[np.random.default_rng(2).integers(0, 4, (9, 8))]
    large = resize_labels(labels, (27, 24))
    assert large.dtype == np.uint64
    assert np.array_equal(large[1::3, 1::3], labels)


def test_volumes_are_refused():
    with pytest.raises(InputError, match="2-D"):
        resize_labels(np.ones((2, 2, 2), int), (4, 4, 4))
