import numpy as np
import pytest

from metalgo.models import BoostedTrees, Logistic


def test_logistic_recovers_the_rule_behind_soft_targets():
    table = np.random.default_rng(0).normal(5, 2, (2000, 1))
    model = Logistic.fit(table, 1 / (1 + np.exp(4 - table[:, 0])))
    assert (model.weights[0], model.bias) == pytest.approx((1, -4), abs=0.1)


def test_trees_learn_from_missing_values_beside_an_empty_column():
    table = np.column_stack([np.tile([0, 1, np.nan], 50), np.full(150, np.nan)])
    model = BoostedTrees.fit(table, np.tile([0.0, 1, 1], 50), trees=30, leaves=4)
    assert (model(table[:3]) > 0.5).tolist() == [False, True, True]


def test_one_class_gives_the_smoothed_base_rate():
    assert BoostedTrees.fit(np.eye(8), np.ones(8), trees=5, leaves=2)(np.eye(8)).tolist() == [0.9] * 8
