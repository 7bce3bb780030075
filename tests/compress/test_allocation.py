import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metalgo_compress.allocation import Menu, allocate, frontier
from metalgo_compress.search import BudgetError, make_plan
from metalgo_compress.settings import Settings


def chosen(sizes, values, budget, strategy="balanced"):
    menu = Menu.of([np.array(row, float) for row in sizes], [np.array(row, float) for row in values])
    choice = allocate(menu, budget, strategy, np.ones(len(sizes)))
    return [int(row[index]) for row, index in zip(menu.sizes, choice, strict=True)]


def test_the_frontier_drops_what_is_larger_and_no_better():
    assert frontier(np.array([5.0, 1, 3, 3, 9]), np.array([7.0, 2, 7, 4, 8])).tolist() == [1, 2, 4]


@pytest.mark.parametrize(("strategy", "sizes"), [("balanced", [80, 12]), ("equal-scores", [80, 10])])
def test_a_hard_image_is_lifted_and_a_cheap_gain_still_taken(strategy, sizes):
    assert chosen([[40, 80, 160], [5, 10, 12]], [[30, 60, 80], [40, 60, 100]], 95, strategy) == sizes


def test_equal_bytes_heeds_no_score():
    assert chosen([[20, 40, 70], [20, 40, 70]], [[10, 20, 30], [90, 91, 92]], 90, "equal-bytes") == [40, 40]


rising = st.lists(st.integers(1, 50), min_size=1, max_size=5).map(np.cumsum)


@given(
    st.lists(rising, min_size=1, max_size=6),
    st.integers(1, 600),
    st.sampled_from(["balanced", "equal-scores", "equal-bytes"]),
)
def test_a_budget_that_can_be_met_is_met(sizes, budget, strategy):
    total = sum(chosen(sizes, [np.sqrt(row) for row in sizes], budget, strategy))
    assert total <= max(budget, sum(row[0] for row in sizes))


def test_photographs_fill_the_budget_evenly_in_few_encodes(data, tmp_path):
    paths, budget = sorted((data / "images" / "kodak").iterdir())[:4], 4 * 44_000
    plan = make_plan(paths, tmp_path, budget=budget, settings=Settings(), jobs=1)
    assert 0.98 * budget <= plan.size <= budget
    assert min(image.chosen.score for image in plan.images) > 60
    assert sum(len(image.attempts) for image in plan.images) <= 2.5 * len(paths)


def test_the_smallest_budget_that_is_named_can_be_met(data, tmp_path):
    paths = sorted((data / "images" / "kodak").iterdir())[:2]
    with pytest.raises(BudgetError) as refusal:
        make_plan(paths, tmp_path, budget=9000, settings=Settings(), jobs=1)
    plan = make_plan(paths, tmp_path, budget=refusal.value.smallest, settings=Settings(), jobs=1)
    assert all(image.chosen.score >= 30 and max(image.chosen.dimensions) >= 640 for image in plan.images)
