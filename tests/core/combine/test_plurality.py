import numpy as np
import pytest

from metalgo.combine.plurality import agreement_weights, plurality


@pytest.mark.parametrize("weights", [[1, 1, 1, 1], [1, 2, 3, 0], [0, 7, 1, 6]])
def test_plurality_matches_counting_ties_included(weights):
    votes, weights = np.random.default_rng(0).integers(-2, 2, (200, 4)), np.array(weights)
    totals, expected = np.array([max((weights[row == k].sum(), k) for k in row) for row in votes]).T
    winners, shares = plurality(votes, weights / 10)
    assert np.array_equal(winners, expected)
    assert shares == pytest.approx(totals / weights.sum())


@pytest.mark.parametrize(("low", "high"), [(0, 3), (253, 256), (254, 258), (-2, 2)])
def test_equal_votes_are_counted_as_equal_weights_are(low, high):
    votes = np.random.default_rng(0).integers(low, high, (20_000, 6))
    (winners, shares), (expected, expected_shares) = plurality(votes), plurality(votes, np.ones(6))
    assert np.array_equal(winners, expected)
    assert np.allclose(shares, expected_shares)


def test_a_lone_engine_has_all_the_weight():
    assert agreement_weights(np.array([[1], [0]]), np.ones(2)).tolist() == [1]
