from itertools import combinations

import numpy as np
import pytest
from skimage.metrics import variation_of_information

from metalgo.errors import InputError
from metalgo_seg.measures import object_scores, region_scores
from metalgo_seg.scene import Truth

PERFECT = {"f1": 1, "ap": 1, "aji": 1, "dice": 1}


def row(text):
    return np.array([[int(digit) for digit in text]])


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.parametrize("seed", range(8))
def test_regions_match_scikit_image_and_the_definitions(seed):
    random = np.random.default_rng(seed)
    labels, true = random.integers(0, 4, (2, *[(6, 7), (3, 4, 4)][seed % 2]))
    ignore = random.random(labels.shape) < 0.3 * (seed > 3)
    ours, theirs = labels[~ignore], true[~ignore]
    pairs = combinations(range(len(ours)), 2)
    expected = {
        "vi": variation_of_information(ours, theirs).sum(),
        "covering": np.mean([max(iou(theirs == each, ours == k) for k in range(4)) for each in theirs]),
        "pri": np.mean([(ours[i] == ours[j]) == (theirs[i] == theirs[j]) for i, j in pairs]),
        "raters": 1,
    }
    assert region_scores(labels, Truth([true], ignore)) == pytest.approx(expected)


def test_scores_are_means_over_raters():
    truth = Truth([row("1122"), row("3333")])
    assert region_scores(row("1111"), truth) == pytest.approx(
        {"vi": 0.5, "covering": 0.75, "pri": 2 / 3, "raters": 2}
    )
    assert object_scores(row("1111"), truth)["f1"] == 0.5  # an IoU of exactly a half is no match


def test_objects_by_hand():
    # IoUs are 3/4 and 1/3; one true object is missed and one found is false.
    scores = object_scores(row("1110020000033"), Truth([row("4444055506000")]))
    assert scores == pytest.approx({"f1": 1 / 3, "ap": 5 * (1 / 5) / 10, "aji": 4 / 10, "dice": 8 / 14})


def test_aji_counts_a_merged_object_against_each_true_one():
    assert object_scores(row("1111"), Truth([row("1122")]))["aji"] == 4 / 8


def test_empty_maps():
    assert object_scores(row("00"), Truth([row("00")])) == PERFECT
    for found, true in [("01", "00"), ("00", "01")]:
        assert set(object_scores(row(found), Truth([row(true)])).values()) == {0}


def test_objects_mostly_ignored_do_not_count():
    ignore = row("00001111000") > 0
    assert object_scores(row("11022200000"), Truth([row("11000033300")], ignore)) == PERFECT
    assert object_scores(row("11222000000"), Truth([row("11000000000")], ignore))["f1"] == 2 / 3


def test_everything_ignored():
    truth = Truth([row("12")], row("11") > 0)
    assert object_scores(row("11"), truth) == PERFECT
    assert region_scores(row("11"), truth) == {"vi": 0, "covering": 1, "pri": 1, "raters": 1}


@pytest.mark.parametrize("score", [region_scores, object_scores])
def test_ids_do_not_matter(score):
    labels, true = row("0111220"), row("0011222")
    huge = np.array([0, 2**64 - 1, 2**64 - 2], np.uint64)
    assert score(huge[labels], Truth([-true])) == pytest.approx(score(labels, Truth([true])))


def test_refusals():
    with pytest.raises(InputError, match=r"\(1, 2\) and \(1, 3\)"):
        region_scores(row("11"), Truth([row("111")]))
    with pytest.raises(InputError, match="no label map"):
        object_scores(row("11"), Truth([]))
