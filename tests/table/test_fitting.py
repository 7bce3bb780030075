import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from metalgo import InputError, UsageError
from metalgo_table import ENGINES, TableModel, compare, fit, fitting, learning, predict
from metalgo_table.fitting import PATTERNS
from metalgo_table.learners import LEARNERS


def parts(count, seed=0):
    """A part fails if it is both hot and of brass, or neither."""
    rng = np.random.default_rng(seed)
    heat, metal = rng.normal(size=count), rng.choice(["brass", "steel"], count)
    state = np.where((heat > 0) == (metal == "brass"), "007", "fine")
    noise = np.where(rng.random(count) < 0.1, np.nan, rng.normal(size=count))
    return pd.DataFrame({"heat": heat, "metal": metal, "noise": noise, "state": state})


def by_the_book(row):
    return 7 if row["heat"] > 1 and row["metal"] == "brass" else "fine"


def error(model, table, using=None):
    return np.mean(model.predict(table, using).labels != table["state"])


@pytest.fixture(scope="module")
def model():
    table = parts(150)
    table.loc[0, "state"], table.loc[1, "state"] = "seen once", None
    return fit(table, "state", engines={"bayes": GaussianNB()})


@pytest.fixture(scope="module")
def profile(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("table") / "parts.profile")
    return path


def test_the_model_learns_what_no_straight_line_can_and_knows_how_sure_it_is(model):
    new = parts(1000, seed=1)
    assert error(model, new) < 0.05 < 0.3 < error(model, new, "logistic")
    assert model.predict(new).confidence.mean() == pytest.approx(1 - error(model, new), abs=0.04)
    assert model.classes == ["007", "fine", "seen once"]
    assert model.columns == {"heat": "numbers", "metal": "categories", "noise": "numbers"}


def test_an_engine_that_is_asked_for_by_name_is_calibrated_too():
    table = parts(300)
    model = fit(
        table, "state", engines={"book": table["state"].mask(table.index < 90, "fine").tolist()}, using="book"
    )
    assert model.predict(table, "book").confidence.mean() == pytest.approx(1 - error(model, table), abs=0.05)


def test_a_file_and_its_frame_are_read_alike(tmp_path):
    days = np.random.default_rng(0).integers(700, size=40)
    table = pd.DataFrame({"day": pd.Timestamp("2024") + pd.to_timedelta(days, "D"), "paid": days % 2 == 0})
    table["state"] = np.where(days > 350, "late", "early")
    (path := tmp_path / "a.csv").write_text(table.to_csv(index=False).upper().replace("STATE", "state"))
    model = fit(path, "state", using="logistic", jobs=1)
    assert np.allclose(model.predict(path).scores, model.predict(table.rename(columns=str.upper)).scores)


def test_a_profile_is_measured_on_a_file_as_it_has_learned_to_read(tmp_path):
    table = pd.DataFrame({"size": [0.0, 9.5] * 10, "state": ["1", "1.0"] * 10})
    (path := tmp_path / "a.csv").write_text("SIZE,state\n0,1\n9,1.0\n9,\nTotal,\n")
    comparison = compare(path, "state", profile=fit(table, "state", using="logistic", jobs=1))
    assert (comparison.rows[0].error, comparison.rows[0].out_of) == (0, 2)
    assert "line 5" in comparison.warnings[0]
    assert "1 of 3 rows" in comparison.warnings[1]


def test_measuring_a_profile_on_its_own_rows_is_pointed_out(profile):
    assert not compare(parts(20, seed=1), "state", profile=profile).warnings
    mixed = pd.concat([parts(150)[10:15], parts(20, seed=1)])
    assert "learned from 5 of these 25 rows" in compare(mixed, "state", profile=profile).warnings[0]


def test_every_engine_is_measured_on_every_labelled_row(model):
    assert [row.name for row in model.comparison.rows if row.kind == "engine"] == [*ENGINES, "bayes"]
    assert {row.out_of for row in model.comparison.rows} == {149}
    assert not model.comparison.failures
    assert model.comparison.warnings == ["Left out 1 of 150 rows, which have no 'state'."]


def test_a_profile_holds_every_engine_without_a_pickle(model, profile):
    new = parts(30, seed=1)
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(profile).namelist()} == {
        "json",
        "npy",
        "onnx",
    }
    assert np.allclose(predict(new, profile).scores, model.predict(new).scores)
    assert compare(new, "state", profile=profile)["logistic"].error == error(model, new, "logistic")


def test_predicting_does_not_import_scikit_learn(profile):
    code = (
        "import sys, pandas, metalgo_table;"
        "metalgo_table.predict(pandas.DataFrame(dict(heat=[1], metal=['brass'], noise=[0])), sys.argv[1]);"
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, profile], check=True)


def test_columns_are_found_by_name(model):
    new = parts(20, seed=1)
    shuffled = new[["noise", "metal", "heat"]].assign(extra=1).set_axis(range(40, 20, -1))
    assert np.array_equal(model.predict(shuffled).scores, model.predict(new).scores)
    assert model.predict(new[:0]).scores.shape == (0, 3)
    with pytest.raises(InputError, match="lacks 1: 'metal'"):
        model.predict(new.drop(columns="metal"))
    with pytest.raises(InputError, match=r"'heat' held numbers.*'warm'"):
        model.predict(new.assign(heat="warm"))


def test_strange_cells_get_an_answer(model):
    new = pd.DataFrame({"heat": [1e300, np.inf, None], "metal": ["tin", None, "brass"], "noise": None})
    predictions = model.predict(new)
    assert np.allclose(predictions.scores.sum(axis=1), 1)
    assert not predictions.trace.failures


def test_the_smallest_table_is_compared_by_every_pattern():
    comparison = compare(pd.DataFrame({"x": [0.1, 0.2, 0.3, 5], "y": [True, True, True, False]}), "y")
    assert list(comparison) == [*ENGINES, *PATTERNS, "oracle"]
    assert not comparison.failures


def test_a_few_rows_give_little_confidence():
    table = pd.DataFrame({"x": [0.1, 0.2, 5, 6], "y": list("aabb")})
    assert fit(table, "y", using="quadratic").predict(table).confidence.max() <= 5 / 6


@pytest.mark.parametrize("groups", [None, "patient"])
def test_copies_and_groups_are_not_tested_on_what_was_learned(groups):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(60, 4))).assign(state=rng.choice(["a", "b"], 60))
    table = pd.concat([people] * 3)
    if groups:
        table = table.assign(
            patient=table.index, visit=rng.normal(size=180).round(0) * (rng.random(180) < 0.3)
        )
    assert compare(table, "state", groups=groups, using="laplacian")["laplacian"].error > 0.3


def test_a_column_of_many_categories_helps_and_does_not_leak():
    rng = np.random.default_rng(0)
    town = rng.integers(200, size=2000)
    table = pd.DataFrame(
        {"town": [f"t{n}" for n in town], "real": town % 2, "luck": rng.integers(2, size=2000)}
    )
    assert compare(table[["town", "real"]], "real", using="logistic")["logistic"].error < 0.03
    assert compare(table[["town", "luck"]], "luck", using="logistic")["logistic"].error > 0.46


def test_a_large_table_is_tested_on_enough_folds_only():
    folds = learning.held_out_folds(np.arange(30_000) % 3, np.arange(30_000), seed=0)
    assert [fold.sum() for fold in folds] == [6000, 6000]


def test_a_function_is_held_by_name(tmp_path):
    table = parts(80).replace("007", "7")
    fit(table, "state", engines={"book": by_the_book}, using="book").save(tmp_path / "p")
    with pytest.raises(UsageError, match="outside engine book"):
        TableModel.load(tmp_path / "p")
    new = pd.DataFrame({"heat": [2, 0], "metal": "brass", "noise": 0})
    assert TableModel.load(tmp_path / "p", {"book": by_the_book}).predict(new).labels.tolist() == [
        "7",
        "fine",
    ]


def test_predictions_that_look_fitted_on_the_rows_are_kept_out_of_patterns(monkeypatch):
    monkeypatch.setattr(fitting, "LEARNERS", {name: LEARNERS[name] for name in ("logistic", "quadratic")})
    table = parts(100).assign(state=["a", "b"] * 50)
    model = fit(table, "state", engines={"memory": table["state"].to_numpy()})
    assert model.comparison[model.chosen].error > 0.3
    assert not model.outside
    assert "No pattern uses 'memory'" in model.comparison.warnings[0]


def test_stored_predictions_stay_with_their_rows():
    table = parts(40)
    stored = table["state"].tolist()
    table.loc[3, "state"] = None
    assert compare(table, "state", engines={"old": stored}, using="old")["old"].errors == 0


@pytest.mark.parametrize("fitted", [False, True])
def test_a_pipeline_that_picks_columns_reads_the_frame(fitted):
    table, other = (
        part.assign(state=np.where(part["heat"] > 0, "hot", "cold")) for part in map(parts, (60, 90))
    )
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["heat"])), LogisticRegression())
    if fitted:
        pipeline.fit(other[["heat"]], other["state"])
    assert error(fit(table, "state", engines={"own": pipeline}, using="own"), other) < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"using": "best"}, "no engine or pattern 'best'"),
        ({"engines": {"svm": by_the_book}}, "svm is taken"),
        ({"groups": "state"}, "different columns"),
        ({"groups": "batch"}, "no column 'batch'"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        fit(parts(20), "state", **options)
