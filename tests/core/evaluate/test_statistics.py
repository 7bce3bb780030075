from math import isnan

import numpy as np
import pytest
from scipy.stats import binomtest

from metalgo import Failure, UsageError, compare
from metalgo.evaluate.calibration import calibration
from metalgo.evaluate.confusion import confusion
from metalgo.evaluate.diversity import diversity
from metalgo.evaluate.intervals import resampled_cases
from metalgo.evaluate.leakage import suspects
from metalgo.evaluate.significance import holm, mcnemar


def test_mcnemar_counts_only_disagreements():
    errors, baseline = [0] * 7 + [1] + [1, 0] * 9, [1] * 7 + [0] + [1, 0] * 9
    assert mcnemar(errors, baseline) == pytest.approx((7, 1, 2 * (1 + 8) / 2**8))
    assert mcnemar(errors, errors) == (0, 0, 1)


def test_mcnemar_counts_a_group_once_unless_it_is_alone():
    assert mcnemar([0] * 6, [1] * 6, list("aaabbb")) == pytest.approx((2, 0, 0.5))
    assert mcnemar([0] * 6, [1] * 6, list("aaaaaa")) == pytest.approx((6, 0, 2 / 64))


def test_holm_keeps_the_order_and_stops_at_one():
    assert holm([0.6, 0.01, 0.012, 0.7]) == pytest.approx([1, 0.04, 0.04, 1])


def test_diversity():
    first, second = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [5, 1, 2, 2], axis=1)
    assert diversity(first, second) == pytest.approx((8 / 12, 0.3, 0.2, (0.7 - 0.54) / 0.46))
    assert diversity([0, 0, 1, 1], [0, 1, 0, 1], [5, 1, 2, 2]) == diversity(first, second)
    assert isnan(diversity([0, 0], [0, 1]).q)


def test_confusion_has_a_last_column_for_failures():
    labels, counts = confusion(["b", Failure("x", "y"), "c"], "aba", np.array([1.0, 2.0, 3.0]))
    assert (labels, counts.tolist()) == (["a", "b", "c"], [[0, 1, 3, 0], [0, 0, 0, 2], [0, 0, 0, 0]])


def test_calibration():
    table = calibration([0, 0.5, 0.8, 1, 0.9, np.nan], [0, 1, 1, 0, 1, 0], bins=2)
    assert table.cases.tolist() == [2, 3]
    assert table.error == pytest.approx((2 * 0.25 + 3 * (0.9 - 2 / 3)) / 5)
    with pytest.raises(UsageError, match="from 0 to 1"):
        calibration([2.0], [1])


def test_resamples_hold_whole_groups():
    drawn = {tuple(cases) for cases in resampled_cases(np.array([4, 7, 4]), 50)}
    assert drawn == {(0, 0, 2, 2), (0, 1, 2), (1, 1)}


@pytest.mark.parametrize(
    ("size", "rival", "models", "expected"),
    [(100, 5, [], ["a"]), (100, 4, [], []), (100, 0, ["a"], ["a"]), (49, 20, ["a"], [])],
)
def test_suspects(size, rival, models, expected):
    assert suspects({"a": np.zeros(size, bool), "b": np.arange(size) < rival}, models) == expected


def test_no_errors_and_no_successes_get_the_exact_binomial_interval():
    cases = [(n, n) for n in range(30)]
    reach = binomtest(0, 30).proportion_ci().high
    for weights in None, np.full(30, 1000):
        table = compare([abs, str], cases, weights=weights)
        assert table["abs"].interval == pytest.approx((0, reach))
        assert table["str"].interval == pytest.approx((1 - reach, 1))
