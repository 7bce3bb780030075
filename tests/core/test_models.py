import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_info, threadpool_limits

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


def test_trees_are_fitted_on_one_thread(monkeypatch):
    threads, fit = set(), HistGradientBoostingClassifier.fit

    def watched(*arguments, **options):
        threads.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp")
        return fit(*arguments, **options)

    monkeypatch.setattr(HistGradientBoostingClassifier, "fit", watched)
    rows = np.arange(40.0)[:, None]
    with threadpool_limits(2, "openmp"):
        BoostedTrees.fit(rows, (rows[:, 0] > 20).astype(float), trees=2, leaves=2)
    assert threads == {1}
