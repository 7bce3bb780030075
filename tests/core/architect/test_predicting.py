"""From a comparison of one's own models to predictions in another process."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import metalgo
from metalgo import Labels, LogPool, Pattern, Profile, Run, Scores, UsageError, compare, fit
from metalgo.storage.kinds import is_storable

RANDOM = np.random.default_rng(0)
Y = np.array(["worn", "fine"] * 90)
X = pd.DataFrame({
    "heat": (Y == "worn") + RANDOM.normal(0, 0.8, 180),
    "site": pd.Categorical(RANDOM.choice(["b", "a"], 180), ["b", "a"]),
})  # fmt: skip
VENDOR = 1 / (1 + np.exp(-((Y == "worn") * 2 - 1 + RANDOM.normal(0, 1.5, 180))))  # the chance of "worn"
FITTED, CASES, NEW = slice(60), slice(60, 140), slice(140, None)


def rule(row):
    return "worn" if row["heat"] > 0.7 else "fine"


@pytest.fixture(scope="module")
def model():
    columns = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    return make_pipeline(columns, GaussianNB()).fit(X[FITTED], Y[FITTED])


@pytest.fixture(scope="module")
def table(model):
    return compare({"model": model, "rule": rule, "vendor": VENDOR[CASES]}, X[CASES], Y[CASES])


def test_bare_models_and_new_predictions_answer_as_in_fitting(table, model, tmp_path):
    table.profile("sum-rule").save(tmp_path / "p")
    profile = Profile.load(tmp_path / "p", {"model": model, "rule": rule, "vendor": VENDOR[NEW]})
    worn = model.predict_proba(X[NEW])[:, 1] + (X[NEW]["heat"] > 0.7) + VENDOR[NEW]
    assert profile.predict(X[NEW][["site", "heat"]]) == np.where(worn > 1.5, "worn", "fine").tolist()


def test_a_lone_engine_gives_labels(table, model, tmp_path):
    table.profile("model").save(tmp_path / "p")
    assert Profile.load(tmp_path / "p", {"model": model}).predict(X[NEW]) == model.predict(X[NEW]).tolist()


def test_what_would_give_wrong_answers_is_refused(table, tmp_path):
    with pytest.raises(UsageError, match="cannot answer new items"):
        table.profile("voting").predict(X[:80])  # as many as the cases
    with pytest.raises(UsageError, match="choose from model"):
        table.profile("oracle")
    table.profile("model").save(tmp_path / "p")
    with pytest.raises(UsageError, match=r"Profile.load\(path, \{'model'"):
        Profile.load(tmp_path / "p")
    with pytest.raises(UsageError, match="knows the classes"):
        Profile.load(tmp_path / "p", {"model": GaussianNB().fit([[0], [1]], ["x", "y"])})


def test_other_columns_are_refused_and_a_failing_engine_is_named(table):
    with pytest.raises(UsageError, match=r"lack the columns \['site'\]"):
        table.profile("model").predict(X[["heat"]])
    engines = {"first": lambda row: int(1 // row[0]), "second": lambda row: 1}
    profile = compare(engines, np.ones((9, 2), int).astype(object), [1] * 9).profile("voting")
    with pytest.raises(UsageError, match="2 columns, in order; got 3"):
        profile.predict(np.ones((1, 3)))
    with pytest.warns(UserWarning, match="1 of 2 items: first: ZeroDivisionError"):
        assert profile.predict([[0, 0], [1, 1]]) == [1, 1]


def test_a_fitted_pattern_keeps_its_classes_in_order(tmp_path):
    def lean(n):
        return [0.2, 0.8] if n % 2 else [0.9, 0.1]

    Profile({"pool": fit(LogPool([lean]), range(20), ["z", "a"] * 10, task=Scores(["z", "a"]))}).save(
        tmp_path / "p"
    )
    profile = Profile.load(tmp_path / "p", [lean])
    assert profile.predict([0, 1]) == ["z", "a"]
    for wrong in Scores(["a", "z"]), Labels():
        with pytest.raises(UsageError, match="was fitted for Scores"):
            Run([0], wrong).result(profile.systems["pool"])


def test_a_regression_survives_saving(tmp_path):
    engines = {"low": lambda n: n - 0.5, "high": lambda n: n + 1.5}
    compare(engines, [(n, n + 0.5) for n in range(9)]).profile("mean").save(tmp_path / "p")
    assert Profile.load(tmp_path / "p", engines).predict([20]) == [20.5]


def test_ones_own_task_must_be_given_again():
    class Own(Labels):
        pass

    profile = compare([abs], [(1, 1), (2, 2)], task=Own()).profile()
    with pytest.raises(UsageError, match="task Own"):
        profile.predict([-3])
    assert profile.predict([-3], task=Own()) == [3]


def test_every_public_pattern_can_be_stored():
    public = [getattr(metalgo, name) for name in metalgo.__all__]
    patterns = [kind for kind in public if isinstance(kind, type) and issubclass(kind, Pattern)]
    assert [kind for kind in patterns if not is_storable(kind)] == [Pattern]
