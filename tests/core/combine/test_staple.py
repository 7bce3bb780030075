import numpy as np
import pytest

from metalgo.combine.staple import staple


def noisy_votes(accuracy, items):
    random = np.random.default_rng(0)
    truth = random.integers(0, 3, (items, 1))
    right = random.random((items, len(accuracy))) < accuracy
    return np.where(right, truth, (truth + random.integers(1, 3, right.shape)) % 3)


def test_it_matches_dense_expectation_maximisation():
    votes = noisy_votes([0.9, 0.7, 0.6, 0.5], 300)
    said = np.eye(3)[votes]
    belief = said.mean(axis=1)
    for _ in range(10):
        confusion = np.einsum("it,ies->ets", belief, said) / belief.sum(axis=0)[:, None]
        belief = belief.mean(axis=0) * np.einsum("ets,ies->iet", confusion, said).prod(axis=1) * said.any(1)
        belief /= belief.sum(axis=1, keepdims=True)
    estimate = staple(votes, tolerance=0, most_rounds=10)
    assert np.array_equal(estimate.labels, belief.argmax(axis=1))
    assert estimate.probability == pytest.approx(belief.max(axis=1))


def test_counts_stand_for_repeats_and_accuracies_are_recovered():
    accuracy = [0.95, 0.8, 0.7, 0.6, 0.6]
    votes = noisy_votes(accuracy, 3000)
    distinct, counts = np.unique(votes, axis=0, return_counts=True)
    assert staple(distinct, counts).accuracy == pytest.approx(staple(votes).accuracy)
    assert staple(distinct, counts).accuracy == pytest.approx(accuracy, abs=0.03)


def test_a_tie_goes_to_the_highest_label():
    assert staple(np.array([[-3, 8], [8, -3]])).labels.tolist() == [8, 8]
