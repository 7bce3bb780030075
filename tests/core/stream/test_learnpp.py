import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, load_iris, make_classification
from sklearn.exceptions import SkipTestWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

from metalgo import InputError, UsageError
from metalgo.evaluate.calibration import calibration
from metalgo.stream import DataFusion, LearnMF, LearnNC, LearnPP, LearnUDNC
from metalgo.stream.new_classes import consulted_weights
from metalgo.stream.summary import ClassSummary

DIGITS, DIGIT = load_digits(return_X_y=True)
IRIS, SPECIES = load_iris(return_X_y=True)
every_kind = pytest.mark.parametrize("kind", [LearnPP, LearnNC, LearnUDNC, LearnMF, DataFusion])


def taught(model, *class_sets):
    for start, classes in enumerate(class_sets):
        X, y = DIGITS[start::4], DIGIT[start::4]
        model.partial_fit(X[np.isin(y, classes)], y[np.isin(y, classes)])
    return model


def recall(model, classes):
    rows = np.isin(DIGIT[3::4], classes)
    return model.score(DIGITS[3::4][rows], DIGIT[3::4][rows])


@every_kind
def test_conforms_to_scikit_learn(kind):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SkipTestWarning)
        results = check_estimator(kind(members_per_batch=3), on_fail=None)
    assert not {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}


@every_kind
def test_a_saved_model_resumes_with_the_same_results(kind):
    model = kind(members_per_batch=4, max_members=6).partial_fit(DIGITS[:100], DIGIT[:100])
    twin = pickle.loads(pickle.dumps(model))
    ours, theirs = (each.partial_fit(DIGITS[100:200], DIGIT[100:200]) for each in (model, twin))
    np.testing.assert_array_equal(ours.predict_proba(DIGITS), theirs.predict_proba(DIGITS))


@every_kind
def test_takes_one_row_or_one_class_and_fit_starts_afresh(kind):
    names = np.array(["setosa", "versicolor", "a longer name"])[SPECIES]
    model = kind(LogisticRegression(C=0.1), members_per_batch=4, random_state=0)
    assert model.partial_fit(IRIS[:1], names[:1]).predict(IRIS[-1:]) == "setosa"
    model.partial_fit(IRIS[50:70], names[50:70]).partial_fit(IRIS[::2], names[::2])
    assert model.score(IRIS, names) > 0.8
    assert model.fit(IRIS[:100], SPECIES[:100]).classes_.tolist() == [0, 1]


@pytest.mark.parametrize("kind", [LearnNC, DataFusion])
def test_a_pipeline_picks_its_columns_from_a_frame(kind):
    frame = pd.DataFrame({"colour": ["red", "blue", "green"] * 4, "size": range(12)})
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["colour"]))
    model = kind(make_pipeline(encoder, LogisticRegression(C=99)), members_per_batch=2, random_state=0)
    for rows in frame[frame.colour != "green"], frame[frame.colour != "red"]:
        model.partial_fit(rows, rows.colour)
    assert model.predict(frame[:3]).tolist() == ["red", "blue", "green"]


@pytest.mark.parametrize("kind", [LearnNC, DataFusion])
def test_a_refused_batch_leaves_nothing_behind(kind):
    model = kind(GaussianNB(), members_per_batch=2).fit(IRIS[:100], SPECIES[:100])
    before = model.predict_proba(IRIS)
    with pytest.raises(ValueError, match="numeric"):
        model.partial_fit(np.full((2, 4), "text"), [1, 2])
    with pytest.raises(InputError, match="all text or all numbers"):
        model.partial_fit(IRIS[:2], ["a", "b"])
    np.testing.assert_array_equal(model.predict_proba(IRIS), before)


@pytest.mark.parametrize("name", ["members_per_batch", "max_members", "subspace"])
def test_counts_are_checked(name):
    with pytest.raises(UsageError, match=f"{name} must be .* got 0"):
        LearnMF(**{name: 0}).fit(IRIS, SPECIES)


def test_a_member_is_doubted_for_each_class_that_it_does_not_know():
    knows = np.array([[1, 0, 0], [1, 1, 0], [1, 1, 1]], bool)
    weights = consulted_weights(np.array([[0, 1, 2]]), np.array([[0.3, 0.5, 0.8]]), knows)
    np.testing.assert_allclose(weights, [[0.3 * 0.5 * 0.2, 0.5 * 0.2, 0.8]])


def test_late_classes_are_not_outvoted():
    plain, consulting, unbalanced = (
        taught(kind(members_per_batch=12, random_state=0), range(6), range(8), range(10))
        for kind in (LearnPP, LearnNC, LearnUDNC)
    )
    assert recall(plain, [8, 9]) < 0.6
    for model in consulting, unbalanced:
        assert recall(model, [8, 9]) > 0.75
        assert recall(model, range(10)) > 0.88


@pytest.mark.parametrize("kind", [LearnNC, LearnMF])
def test_classes_that_never_meet_are_told_apart(kind):
    model = taught(kind(members_per_batch=12, random_state=0), range(5), range(5, 9), [9])
    assert min(recall(model, classes) for classes in (range(5), range(5, 9), [9])) > 0.75


def test_pruning_keeps_a_class_that_only_old_members_know():
    model = LearnNC(members_per_batch=4, max_members=5, random_state=0).fit(IRIS[:100:5], SPECIES[:100:5])
    for _ in range(8):
        model.partial_fit(IRIS[50:], SPECIES[50:])
        assert len(model.members_) == 5
    assert model.score(IRIS[:50], SPECIES[:50]) > 0.9


def test_one_fit_gives_calibrated_probabilities():
    X, y = make_classification(5000, 8, n_informative=6, n_classes=6, flip_y=0.1, random_state=0)
    model = LearnPP(random_state=0).fit(X[:1500], y[:1500])
    right = model.predict(X[1500:]) == y[1500:]
    raw, calibrated = (
        calibration(scores(X[1500:]).max(axis=1), right).error
        for scores in (model.vote_shares, model.predict_proba)
    )
    assert calibrated < raw / 2


def test_the_summary_does_not_depend_on_the_batches():
    whole, parts = ClassSummary(), ClassSummary()
    whole.update(IRIS, SPECIES)
    for rows in np.array_split(np.arange(150), 7):
        parts.update(IRIS[rows], SPECIES[rows])
    spread = IRIS - np.array([IRIS[label == SPECIES].mean(axis=0) for label in SPECIES])
    np.testing.assert_allclose(parts.scatter, spread.T @ spread)
    np.testing.assert_allclose(*(each.probabilities(IRIS, np.arange(3)) for each in (whole, parts)))


def test_features_may_be_missing_in_training_and_prediction():
    X = np.where(np.random.default_rng(0).random(DIGITS.shape) < 0.2, np.nan, DIGITS)
    X[:, 20] = np.nan
    model = LearnMF(GaussianNB(var_smoothing=0.05), subspace=6, members_per_batch=150, random_state=0)
    assert model.fit(X[::4], DIGIT[::4]).score(X[1::4], DIGIT[1::4]) > 0.8
    assert not any(20 in member.estimator.columns for member in model.members_)


def test_rows_far_sparser_than_those_learned_are_calibrated():
    model = LearnMF(members_per_batch=200, random_state=0).fit(DIGITS[::2], DIGIT[::2])
    X = np.where(np.random.default_rng(0).random(DIGITS.shape) < 0.45, np.nan, DIGITS)[1::2]
    scores = model.predict_proba(X)
    assert calibration(scores.max(axis=1), scores.argmax(axis=1) == DIGIT[1::2]).error < 0.08


def test_a_source_with_gaps_is_present_for_a_pipeline_that_fills_them():
    gappy = np.where(np.eye(4, dtype=bool)[np.arange(150) % 4], np.nan, IRIS)
    model = DataFusion(make_pipeline(SimpleImputer(), GaussianNB()), members_per_batch=2, random_state=0)
    assert model.fit(gappy, SPECIES).score(gappy, SPECIES) > 0.8


def test_a_row_with_no_features_abstains_aloud():
    model = LearnMF(members_per_batch=10, random_state=0).fit(IRIS[40:120], SPECIES[40:120])
    rows = np.array([[np.nan] * 4, IRIS[0]])
    assert model.abstains(rows).tolist() == [True, False]
    with pytest.warns(UserWarning, match="on 1 of the rows"):
        assert model.predict(rows).tolist() == [1, 0]


def test_sources_come_and_go():
    top, bottom = DIGITS[:, :32], DIGITS[:, 32:]
    model = DataFusion(members_per_batch=10, random_state=0)
    model.partial_fit({"top": top[::3], "bottom": None}, DIGIT[::3])
    model.partial_fit({"bottom": bottom[1::3]}, DIGIT[1::3])
    test, truth = {"top": top[2::3].copy(), "bottom": bottom[2::3].copy()}, DIGIT[2::3]
    assert model.score(test, truth) > max(model.score({name: test[name]}, truth) for name in test) + 0.03

    test["top"][:9] = test["bottom"][0] = np.nan
    assert np.flatnonzero(model.abstains(test)).tolist() == [0]
    np.testing.assert_allclose(
        model.predict_proba(test)[:9], model.predict_proba({"bottom": test["bottom"]})[:9]
    )
    with pytest.warns(UserWarning, match="1 have none"):
        model.predict(test)
    with pytest.raises(InputError, match="'top': 2, 'bottom': 3"):
        model.predict({"top": top[:2], "bottom": bottom[:3]})


def test_sources_may_be_columns_of_one_table():
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    model = DataFusion(sources={"sepal": ["a", "b"], "petal": [2, 3]}, members_per_batch=6, random_state=0)
    sepal, petal = model.fit(frame, SPECIES).members_
    assert sepal.weight < petal.weight
    with pytest.raises(UsageError, match=r"'sepal' is \['e'\]"):
        model.set_params(sources={"sepal": ["e"]}).fit(frame, SPECIES)
