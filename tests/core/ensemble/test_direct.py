import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from metalgo import Voting
from metalgo.ensemble import PatternClassifier, PatternRegressor

X, Y = make_classification(300, 5, n_informative=3, n_classes=3, flip_y=0.3, random_state=0)


class Faulty(GaussianNB):
    def predict_proba(self, X):
        return np.where(X[:, :1] > 2.5, np.nan, 3 * super().predict_proba(X))


TYING = [DecisionTreeClassifier(random_state=0), KNeighborsClassifier(1), KNeighborsClassifier(2)]
RULES = [f"{rule}-rule" for rule in ("sum", "product", "min", "max", "median")]


def assert_same_as_a_run(model, method):
    assert model.fit(X[:100], Y[:100])._is_direct
    direct, predicted = getattr(model, method)(X), model.predict(X)
    model._is_direct = False
    np.testing.assert_allclose(direct, getattr(model, method)(X), atol=1e-6)
    np.testing.assert_allclose(predicted, model.predict(X), atol=1e-12)


@pytest.mark.parametrize("pool", [TYING, [*TYING, Faulty()]])
@pytest.mark.parametrize(
    ("pattern", "options"),
    [(name, None) for name in ("soft-voting", "weighted-voting", "log-pool", "borda", *RULES)]
    + [(Voting, {"quorum": 0.7})],
)
def test_scores_and_ties_are_those_of_a_run(pool, pattern, options, monkeypatch):
    monkeypatch.setattr("metalgo.ensemble.direct._CELLS", 400)
    assert_same_as_a_run(PatternClassifier(pool, pattern, options=options, cv=2), "predict_proba")


@pytest.mark.parametrize("pattern", ["mean", "median"])
def test_numbers_are_those_of_a_run(pattern):
    pool = [LinearRegression(), KNeighborsRegressor(), DecisionTreeRegressor(random_state=0)]
    assert_same_as_a_run(PatternRegressor(pool, pattern), "predict")


def test_a_pattern_over_some_of_the_members_asks_only_those():
    model = PatternClassifier(TYING, lambda members: Voting(members[1:2])).fit(X[:100], Y[:100])
    np.testing.assert_array_equal(model.predict(X), model.pool_.members[1].predict(X))
