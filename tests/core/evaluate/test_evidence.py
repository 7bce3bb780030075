from dataclasses import dataclass, replace

import numpy as np
import pytest

from metalgo import Pattern, Voting, WeightedVoting
from metalgo.architect.objective import outdoes
from metalgo.evaluate.cases import gather
from metalgo.evaluate.intervals import interval, resampled_rates, standard_error


@dataclass(frozen=True, eq=False)
class Memoriser(Pattern):
    """Right only on the tens that it was fitted on."""

    tens_: set | None = None

    def __call__(self, items, run):
        return [number % 2 if number // 10 in self.tens_ else -1 for number in items]

    def fit(self, evidence):
        return replace(self, tens_={number // 10 for number in evidence.items})


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_no_group_is_tried_by_a_pattern_fitted_on_it(make, depth):
    system = Memoriser([make("a")])
    for _ in range(depth):
        system = WeightedVoting([system])
    evidence = gather([system], [(n, n % 2, n // 10) for n in range(100)])
    assert evidence.trial(system).losses.rate == 1
    if depth:
        assert evidence.fitted(system).accuracy_ == pytest.approx([1 / 102])


def test_folds_cover_each_case_once_and_keep_groups_whole(make):
    groups = np.random.default_rng(0).integers(12, size=100)
    evidence = gather([make("a")], [(n, 0, group) for n, group in enumerate(groups)])
    assert np.sum([held for _, held in evidence.folds], axis=0).tolist() == [1] * 100
    assert len(evidence.folds) == 5
    for rest, held in evidence.folds:
        assert not set(groups[rest.items.positions]) & set(groups[held])


def test_a_lone_group_is_cut_into_blocks(make):
    evidence = gather([make("a")], [(n, 0, "only") for n in range(10)])
    assert [np.flatnonzero(held).tolist() for _, held in evidence.folds] == [
        [n, n + 1] for n in range(0, 10, 2)
    ]


def test_a_challenger_must_win_by_more_than_noise(make, cases):
    old, near, far = make("old", wrong=range(10)), make("near", wrong=range(20, 29)), Voting([make("far")])
    evidence = gather([old, near, far], cases)
    assert (outdoes(near, old, evidence), outdoes(far, old, evidence)) == (False, True)


def test_uncertainty_comes_from_groups():
    errors, ones, halves = np.repeat([0.0, 1], 50), np.ones((1, 100)), np.repeat([0, 1], 50)
    assert standard_error(errors, np.arange(100)) == pytest.approx(5)
    assert standard_error(errors, halves) == pytest.approx(25 * 2**0.5)
    assert interval(resampled_rates(errors[None], ones, np.arange(100))) == pytest.approx(
        (0.4, 0.6), abs=0.015
    )
    assert interval(resampled_rates(errors[None], ones, halves)) == (0, 1)
