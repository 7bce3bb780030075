"""Stacking, Deep GOld, mixtures of experts and cascades."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from metalgo import UsageError
from metalgo.ensemble import (
    CascadeClassifier,
    DeepGOld,
    MixtureOfExperts,
    MixtureOfExpertsRegressor,
    PatternClassifier,
    PatternRegressor,
    StackingClassifier,
    StackingRegressor,
)
from metalgo.ensemble.stages import Stage, least_cost_stages

X, CODES = make_classification(1500, 6, n_informative=4, n_classes=3, random_state=0)
Y = np.array(["emu", "cat", "dog"])[CODES]
CLASSIFIERS = [
    DecisionTreeClassifier(max_depth=2, random_state=0),
    DecisionTreeClassifier(max_depth=1, random_state=0),
]
REGRESSORS = [
    DecisionTreeRegressor(max_depth=6, random_state=0),
    DecisionTreeRegressor(max_depth=1, random_state=0),
]


@pytest.mark.parametrize(
    "model",
    [
        PatternClassifier(CLASSIFIERS, "weighted-voting", cv=2),
        PatternRegressor(REGRESSORS, cv=2),
        StackingClassifier(CLASSIFIERS, cv=2),
        StackingRegressor(REGRESSORS, cv=2),
        DeepGOld(CLASSIFIERS, cv=2),
        CascadeClassifier(CLASSIFIERS, cv=2),
        MixtureOfExperts(CLASSIFIERS, cv=2, rounds=1),
        MixtureOfExpertsRegressor(REGRESSORS, cv=2, rounds=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learns_checks_pass(model, conforms):
    conforms(model)


@pytest.mark.parametrize("kind", [StackingClassifier, DeepGOld, MixtureOfExperts, CascadeClassifier])
def test_a_fitted_pool_survives_grid_search_and_pickling(kind):
    frozen = KNeighborsClassifier().fit(X[:500], Y[:500])
    search = GridSearchCV(kind([frozen]), {"cv": [TimeSeriesSplit(2)]}, cv=2, error_score="raise")
    model = search.fit(X[500:700], Y[500:700]).best_estimator_
    assert model.pool_.members[0] is frozen
    assert pickle.loads(pickle.dumps(model)).score(X[700:], Y[700:]) > 0.7


@pytest.mark.parametrize("passthrough", [False, True])
def test_stacking_is_scikit_learns_on_plain_folds(passthrough):
    members = [("bayes", GaussianNB()), ("tree", CLASSIFIERS[0])]
    ours, theirs = (
        kind(members, LogisticRegression(tol=1e-9, max_iter=999), cv=3, passthrough=passthrough)
        for kind in (StackingClassifier, ensemble.StackingClassifier)
    )
    np.testing.assert_allclose(
        *(each.fit(X[:200], Y[:200]).predict_proba(X) for each in (ours, theirs)), 1e-4
    )


def test_groups_keep_stacking_from_trusting_a_member_that_memorises_them():
    groups = np.tile(np.arange(40), 5)
    rows, truth = X[groups], np.random.default_rng(0).normal(size=40)[groups]
    model = StackingRegressor([KNeighborsRegressor(1)])
    assert model.fit(rows, truth).final_estimator_.coef_[0] == pytest.approx(1)
    assert model.fit(rows, truth, groups=groups).final_estimator_.coef_[0] < 0.4


def test_stacking_sees_margins_and_keeps_a_class_that_is_never_tested():
    labels = np.array(["ant", *Y[1:200]])
    model = StackingClassifier([RidgeClassifier()], cv=TimeSeriesSplit(2)).fit(X[:200], labels)
    chances = model.predict_proba(X)
    assert chances.shape == (1500, 4) and not chances[:, 0].any() and len(np.unique(chances[:, 1])) > 1000


def test_deep_gold_learns_what_a_vote_cannot():
    misled = np.roll(["emu", "cat", "dog"], 1)[CODES]
    networks = [KNeighborsClassifier(size).fit(X[:500], misled[:500]) for size in (3, 5, 7, 9)]
    model = DeepGOld(networks, n_networks=3).fit(X[500:900], Y[500:900])
    assert (model.vote(X[900:]) == Y[900:]).mean() < 0.2 < 0.7 < model.score(X[900:], Y[900:])
    assert model.final_estimator_.n_features_in_ == 9


def test_deep_gold_reads_networks_that_know_other_classes():
    weights = np.random.default_rng(0).normal(size=(2, 6, 40)) / 2
    networks = [FunctionTransformer(lambda rows, own=own: np.tanh(rows @ own + 1)) for own in weights]
    model = DeepGOld([*networks, GaussianNB()]).fit(X[:900], Y[:900])
    assert model.final_estimator_.n_features_in_ == 83 and model.score(X[900:], Y[900:]) > 0.7
    with pytest.raises(UsageError, match="Only classifiers can vote"):
        model.vote(X)


def test_the_gate_finds_each_fitted_experts_category():
    table = pd.DataFrame({"animal": Y[:200], "gap": np.where(X[:200, 0] > 0, np.nan, X[:200, 1])})
    experts = [DummyClassifier().fit(table[:2], [label] * 2) for label in ("cat", "dog", "emu")]
    model = MixtureOfExperts(experts).fit(table, Y[:200])
    assert model.score(table, Y[:200]) == 1 and model.shares(table).max(axis=1).min() > 0.9


def test_specialized_lines_fit_a_bend():
    rows = np.linspace(-1, 2, 150)[:, None]
    model = MixtureOfExpertsRegressor([LinearRegression()] * 2, specialize=True)
    slopes = [member.coef_[0] for member in model.fit(rows, abs(rows[:, 0])).pool_.members]
    assert sorted(slopes) == pytest.approx([-1, 1], abs=0.02)


def test_stages_skip_a_useless_member_and_spend_the_tolerance():
    chance_of_truth = [[0.9, 0.9, 0.4, 0.4], [0.4, 0.4, 0.4, 0.4], [0.9, 0.9, 0.9, 0.4], [1, 1, 1, 1]]
    scores = np.stack([np.transpose(chance_of_truth), 1 - np.transpose(chance_of_truth)], axis=-1)
    given = scores, np.zeros(4, int), np.ones(4), np.array([1, 5, 10, 100])
    assert least_cost_stages(*given, 0) == [Stage((0,), 0.75), Stage((2,), 0.75), Stage((3,), 0)]
    assert least_cost_stages(*given, 0.25) == [Stage((0,), 0.75), Stage((2,), 0)]
    assert least_cost_stages(*given, 0.5) == [Stage((0,), 0)]


def test_a_cascade_saves_cost_on_new_rows_within_its_tolerance():
    pool = {"near": KNeighborsClassifier(), "bayes": GaussianNB()}
    model = CascadeClassifier(pool, tolerance=0.01, costs=[20, 1]).fit(X[:900], Y[:900])
    alone = clone(pool["near"]).fit(X[:900], Y[:900]).score(X[900:], Y[900:])
    assert model.cost(X[900:]).mean() < 17 and model.score(X[900:], Y[900:]) > alone - 0.02


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CascadeClassifier(CLASSIFIERS, costs={"tree": 1}), "each of .'decisiontreeclassifier-1'"),
        (CascadeClassifier(CLASSIFIERS, tolerance=5), "got 5"),
        (DeepGOld(CLASSIFIERS, n_networks=3), "pool's 2; got 3"),
        (MixtureOfExperts(CLASSIFIERS, RidgeClassifier()), "predict_proba"),
        (MixtureOfExperts(CLASSIFIERS, rounds=0), "got 0"),
    ],
)
def test_wrong_settings_are_named(model, message):
    with pytest.raises(UsageError, match=message):
        model.fit(X[:50], Y[:50])
