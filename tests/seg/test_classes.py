from itertools import permutations

import numpy as np
import pytest

from metalgo.errors import InputError, UsageError
from metalgo_seg.classes import METHODS, fuse_classes

every_method = pytest.mark.parametrize("method", METHODS)


def raters(error_rates, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(0, 3, (6, 20, 20))
    guesses = random.integers(0, 3, (len(error_rates), *truth.shape))
    wrong = random.random(guesses.shape) < np.reshape(error_rates, (-1, 1, 1, 1))
    return truth, list(np.where(wrong, guesses, truth))


@every_method
@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize(
    "labels",
    [np.array([[0, 255]], "u1"), np.array([[-4, 7]], "i2"), np.array([[2**64 - 1, 0]], "u8"), [[0, 0]]],
)
def test_identical_inputs_come_back_unchanged(method, copies, labels):
    fused = fuse_classes([labels] * copies, method=method)
    np.testing.assert_array_equal(fused.labels, labels, strict=True)
    assert fused.reliability == ((1, 1, 1),) * copies
    assert not fused.disagreement.any()


@every_method
@pytest.mark.parametrize("rates", [[0.3, 0.3], [0.2, 0.3, 0.5, 0.5]])
def test_order_layout_and_margin_do_not_matter_and_nothing_is_invented(method, rates):
    _, maps = raters(rates)
    fused = fuse_classes(maps, method=method).labels
    assert (fused == maps).any(axis=0).all()
    for shuffled in list(permutations(maps))[1::5]:
        assert np.array_equal(fuse_classes(shuffled, method=method).labels, fused)
    assert np.array_equal(fuse_classes(map(np.asfortranarray, maps), method=method).labels, fused)
    padded = fuse_classes([np.pad(each, 20) for each in maps], method=method)
    assert np.array_equal(padded.labels, np.pad(fused, 20))


def test_a_tie_goes_to_the_foreground_then_the_highest_id():
    assert fuse_classes([[[0, 2, -1]], [[3, 5, 0]]], method="voting").labels.tolist() == [[3, 5, -1]]


def test_masks_mean_the_same_however_saved():
    mask = np.array([[0, 1, 1]], np.uint8)
    fused = fuse_classes([mask > 0, mask * 255, mask * 255.0])
    np.testing.assert_array_equal(fused.labels, mask * 255, strict=True)
    assert not fused.disagreement.any()
    assert fuse_classes([mask, mask * 2]).disagreement.any()
    assert fuse_classes([[[1, 255]]] * 2).labels.tolist() == [[1, 255]]


def test_mixed_types_stay_exact():
    huge = np.array([[2**63 + 1, 0]], np.uint64)
    assert fuse_classes([huge, huge, np.array([[1, 0]])]).labels.tolist() == huge.tolist()
    assert fuse_classes([[[-1.0, 128.0]]]).labels.dtype == np.int16
    with pytest.raises(InputError, match="renumber"):
        fuse_classes([huge, np.array([[-1, 0]])])


def test_given_weights_reliability_and_disagreement_by_hand():
    fused = fuse_classes([[[1, 2, 0, 0]], [[1, 1, 1, 0]], [[0, 1, 1, 0]]], weights=[3, 1, 1])
    assert fused.labels.tolist() == [[1, 2, 0, 0]]
    assert fused.weights.tolist() == [0.6, 0.2, 0.2]
    assert fused.reliability == ((1, 1, 1), (0.5, 0.5, 0.4), (0, 0.5, 0))
    assert fused.disagreement.dtype == np.float32
    assert fused.disagreement[0] == pytest.approx([1 / 3, 2 / 3, 2 / 3, 0])


@pytest.mark.parametrize("method", ["weighted-voting", "staple"])
def test_careless_raters_are_found_out(method):
    truth, maps = raters([0.05, 0.05, 0.8, 0.8, 0.8])
    fused = fuse_classes(maps, method=method)
    assert fused.weights[:2].min() > fused.weights[2:].max()
    assert (fused.labels != truth).sum() < 0.6 * (fuse_classes(maps, method="voting").labels != truth).sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "mean"}, "choose from voting"),
        ({"method": "staple", "weights": [1, 1]}, "takes no weights"),
        *[({"weights": bad}, "each of the 2 maps") for bad in ([1], [0, 0], [-1, 2], [np.nan, 1])],
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(UsageError, match=message):
        fuse_classes([[[1]], [[1]]], **options)
