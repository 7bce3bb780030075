import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.data import astronaut

from metalgo import InputError, UsageError
from metalgo_seg import Rule, compare, fuse, segment, tessellate
from metalgo_seg.regions.graph import Graph


def row(text):
    return np.array([[int(digit) for digit in text]])


def fused(*rows, **options):
    return "".join(map(str, fuse([row(text) for text in rows], kind="regions", **options).labels[0]))


def test_a_border_needs_half_of_the_votes():
    assert fused("112233", "112222", "111122") == "112233"
    assert fused("112233", "111122", "111122") == "111122"


def test_a_heavy_map_outvotes_two():
    assert fused("112233", "111122", "111122", weights=[3, 1, 1]) == "112233"


def test_a_rule_keeps_a_border_that_the_vote_would_drop_and_drops_one_that_it_would_keep():
    assert fused("112233", "111122", "111122", rule=Rule(max_area=3)) == "112233"
    assert fused("122222", "122222", "111111", rule=Rule(min_area=2)) == "111111"
    assert fused("1122", "1122", "1111", rule=Rule(scorer=lambda region: float(region.area == 4))) == "1111"


maps = arrays(np.int16, (3, 6, 7), elements=st.integers(-1, 2))


@given(maps)
def test_identical_maps_come_back_unchanged(stack):
    np.testing.assert_array_equal(fuse([stack[0]] * 3, kind="regions").labels, stack[0])


@given(maps)
def test_a_vote_splits_no_primitive_and_ignores_the_order_of_maps(stack):
    one, other = (fuse(order, kind="regions").labels for order in (stack, stack[::-1]))
    assert tessellate([one, *stack]).count == tessellate(stack).count
    assert tessellate([one, other]).count == tessellate([one]).count


def test_merging_adds_up_areas_and_borders():
    graph = Graph.of(np.array([[1, 2], [3, 3]]))
    merged, origin = graph.merged(np.array([0]))
    assert (merged.area.tolist(), merged.pairs.tolist(), merged.borders.tolist()) == ([2, 2], [[0, 1]], [[2]])
    assert origin.tolist() == [-1]


def test_disagreement_is_one_less_the_mean_overlap():
    result = fuse([row("1122"), row("1122"), row("1111")], kind="regions")
    np.testing.assert_allclose(result.disagreement, 1 / 6, rtol=1e-6)


def test_an_image_of_another_shape_is_refused():
    with pytest.raises(InputError, match=r"\(3, 3\).*\(1, 2\)"):
        fuse([row("12"), row("11")], kind="regions", image=np.zeros((3, 3)))


def test_a_diameter_needs_a_preset_for_objects():
    with pytest.raises(UsageError, match="nuclei"):
        segment(np.zeros((9, 9)), diameter=10)


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (40, 50, 2), (64, 64, 4)])
def test_a_blank_image_of_any_shape_is_one_region(shape):
    labels = segment(np.full(shape, 7, np.uint16)).labels
    assert labels.shape == shape[:2] and (labels == 1).all()


@pytest.mark.parametrize("scale", [1, 8])
def test_a_disc_is_found_at_any_size(scale):
    rows, columns = np.ogrid[: 120 * scale, : 160 * scale]
    disc = np.hypot(rows / scale - 60, columns / scale - 80) < 35
    labels = segment(np.where(disc[..., None], [200, 40, 30], [60, 110, 200]).astype(np.uint8)).labels
    assert ((labels == labels[60 * scale, 80 * scale]) != disc).mean() < 0.01


def test_the_decisioner_beats_every_engine_on_photographs(data):
    table = compare(sorted((data / "seg" / "bsds" / "val" / "images").glob("*"))[::12])
    assert table["decisioner"].error < table.best("engine").error
    assert table["decisioner"].error < 0.8 * table["mean-shift"].error


@given(maps, st.integers(1, 3), st.integers(1, 42))
def test_the_greatest_area_holds_whatever_the_maps_say(stack, count, most):
    labels = fuse(stack[:count], kind="regions", rule=Rule(max_area=most)).labels
    assert np.unique(labels, return_counts=True)[1].max() <= most


@given(maps, st.integers(1, 42))
def test_the_least_area_holds_whatever_the_maps_say(stack, least):
    labels = fuse(stack, kind="regions", rule=Rule(min_area=least)).labels
    assert np.unique(labels, return_counts=True)[1].min() >= least


def test_area_limits_hold_in_a_resampled_photograph():
    labels = segment(astronaut()[:200, :300], rule=Rule(min_area=500, max_area=4000)).labels
    areas = np.bincount(labels.ravel())[1:]
    assert areas.min() >= 500 and areas.max() <= 4000


@pytest.mark.parametrize("rating", [None, 7, np.nan])
def test_a_scorer_must_rate_from_0_to_1(rating):
    with pytest.raises(UsageError, match="from 0 to 1"):
        fused("1122", "1111", rule=Rule(scorer=lambda region: rating))
