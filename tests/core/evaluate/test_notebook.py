"""`compare` as a researcher calls it: on arrays, data frames, estimators and stored predictions."""

import csv
import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from metalgo import Cases, LeakageWarning, UsageError, Voting, WeightedVoting, WholeSet, compare
from metalgo.evaluate.cases import as_engines, gather
from metalgo.evaluate.comparison import assess

Y = np.arange(40) % 2


def wrong_on(cases):
    return np.where(np.isin(np.arange(40), cases), 1 - Y, Y)


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def voted():
    """Three engines that are never wrong together, and their vote."""
    cases = Cases(None, Y)
    stored = {"a": wrong_on(range(6)), "b": wrong_on(range(10, 18)), "c": wrong_on(range(20, 30))}
    engines = as_engines(stored, cases)
    patterns = [Voting(engines), WeightedVoting(engines, weights=[5, 2, 1])]
    return assess(gather(engines, cases), [*engines, *patterns])


def test_every_way_to_give_cases_agrees():
    items, groups = list(range(40)), np.arange(40) // 10
    engines = {"a": lambda n: n % 2 * (n > 9)}
    expected = compare(engines, zip(items, Y, groups, strict=True))
    assert compare(engines, items, Y, groups) == expected
    assert compare(engines, X=pd.Series(items, items[::-1]), y=pd.DataFrame(Y), groups=groups) == expected
    assert compare(engines, Cases(items, Y, groups)) == expected
    assert compare(engines, items, Y)["a"].interval != expected["a"].interval


def test_weights():
    assert compare([[0, 0]], y=[0, 1], weights=[3, 1])["predictions"].error == 0.25


def test_missing_predictions_are_failures_and_wrong():
    row = compare({"a": ["x", None, "y", np.nan]}, y=list("xxyy"), metric="accuracy")["a"]
    assert (row.failures, row.error, row.score) == (2, 0.5, 0.5)


@pytest.mark.parametrize(
    "scores",
    [
        [0.1, 0.4, 0.35, 0.8],
        np.array([[0.9, 0.1], [0.6, 0.4], [0.65, 0.35], [0.2, 0.8]]),
        pd.DataFrame({"yes": [0.1, 0.4, 0.35, 0.8], "no": [0.9, 0.6, 0.65, 0.2]}),
    ],
)
@pytest.mark.parametrize("metric", ["roc_auc", WholeSet(roc_auc_score, scores=True, resamples=5)])
def test_stored_scores(scores, metric):
    table = compare({"a": scores}, y=["no", "no", "yes", "yes"], groups=[0] * 4, metric=metric)
    assert (table["a"].error, table["a"].score) == (0.25, 0.75)
    assert table.calibration(bins=1).error == pytest.approx(0.75 - (0.9 + 0.6 + 0.65 + 0.8) / 4)


def test_a_whole_set_metric_decides_what_is_best():
    truths = [0] * 8 + [1] * 2
    cases = Cases(None, truths)
    engines = as_engines({"majority": [0] * 10, "eager": [0] * 5 + [1] * 5}, cases)
    f1 = partial(WholeSet, partial(f1_score, average="macro"), resamples=20)
    table = assess(gather(engines, cases), engines, metric=f1())
    assert table["eager"].score == pytest.approx((10 / 13 + 4 / 7) / 2)
    assert table["eager"].score_interval[0] < table["eager"].score < table["eager"].score_interval[1]
    assert (table.best().name, table.to_frame().columns[1]) == ("eager", "f1_score")
    assert (
        assess(gather(engines, cases), engines, metric=f1(greater_is_better=False)).best().name == "majority"
    )


def test_estimators_give_scores_that_patterns_fuse():
    features, classes = make_classification(120, 5, flip_y=0.3, random_state=0)
    models = [model.fit(features[::2], classes[::2]) for model in (GaussianNB(), LogisticRegression())]
    auc = WholeSet(roc_auc_score, scores=True, resamples=2)
    table = compare(models, features[1::2], classes[1::2], metric=auc)
    expected = roc_auc_score(classes[1::2], models[0].predict_proba(features[1::2])[:, 1])
    assert table["GaussianNB"].score == pytest.approx(expected)
    assert table.best("pattern").score > 0.6


def test_estimators_may_know_different_classes():
    trees = [DecisionTreeClassifier().fit([[0], [1]], labels) for labels in (["b", "c"], ["a", "c"])]
    table = compare(trees, csr_array([[0], [0], [0], [1]]), list("bbac"))
    assert [table[f"DecisionTreeClassifier-{number}"].errors for number in (1, 2)] == [1, 2]


def test_data_frames_keep_their_columns():
    frame = pd.DataFrame({"size": [1, 2, 3, 4], "colour": pd.Categorical(list("rgrg"))})
    encoder = make_column_transformer((OneHotEncoder(), lambda table: table.dtypes == "category"))
    model = make_pipeline(encoder, DecisionTreeClassifier()).fit(frame, [0, 1, 0, 1])
    table = compare({"model": model, "rule": lambda row: int(row["size"] > 1)}, frame, [0, 1, 0, 1])
    assert (table["model"].errors, table["rule"].errors, table.failures) == (0, 1, {})


def test_quantities_are_averaged():
    table = compare({"a": [1.5, 2.5, 9.0], "b": [0.5, 1.5, None], "c": [4.0, 2.0, 9.0]}, y=[1, 2, 9])
    assert list(table) == ["a", "b", "c", "mean", "median", "oracle"]
    assert [table[name].errors for name in ("b", "mean", "median")] == [9, 1, 0.5]
    assert "error %" not in str(table)
    with pytest.raises(UsageError, match="cannot be voted on"):
        compare([Voting([abs, float])], [(0.5, 0.5), (1.5, 1.5)])


def test_a_model_fitted_on_the_cases_is_noticed():
    features, classes = make_classification(60, 5, flip_y=0.3, random_state=0)
    with pytest.warns(LeakageWarning, match="'DecisionTreeClassifier' errs on 0 of 60"):
        table = compare([DecisionTreeClassifier().fit(features, classes)], features, classes)
    assert "looks fitted" in repr(table)


@pytest.mark.parametrize(
    ("engine", "options", "message"),
    [
        ([0], {}, "1 predictions for 2 cases"),
        (np.ones((2, 3)), {}, "3 scores a case, but there are 2 classes"),
        (["a", "b"], {"metric": "f1_marco"}, "f1_macro"),
        (["a", "b"], {"metric": f1_score}, "WholeSet"),
        (["a", "b"], {"metric": "roc_auc"}, "needs class scores"),
        (["a", "b"], {"groups": [1]}, "1 groups for 2 truths"),
        (["a", "b"], {"weights": [1, -1]}, "none negative"),
        (len, {}, "give X"),
    ],
)
def test_bad_requests(engine, options, message):
    with pytest.raises(UsageError, match=message):
        compare([engine], y=["a", "b"], **options)


def test_mcnemar_is_corrected_for_the_patterns_tried(voted):
    assert voted.mcnemar().loc["voting"].tolist() == pytest.approx([6, 0, 2 / 64, 4 / 64])


def test_diversity_and_confusion(voted):
    assert voted.diversity().loc["a", "b"].tolist()[:3] == pytest.approx([-1, 14 / 40, 0])
    assert voted.confusion("a").to_numpy().tolist() == [[17, 3], [3, 17]]
    with pytest.raises(UsageError, match="got 'd'"):
        voted.confusion("d")


def test_contributions(voted):
    table = voted.contributions("weighted-voting")
    assert table["contribution"].to_dict() == pytest.approx({"a": 2 / 40, "b": 0, "c": 0})


def test_names_stay_text(tmp_path):
    table = compare({"=1+1": [0], "<b>\x1b": [1]}, y=[0])
    assert "&lt;b&gt;" in table._repr_html_() and "<b>" not in table._repr_html_()
    assert "\x1b" not in str(table)
    table.to_csv(tmp_path / "table.csv")
    first = next(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert (first["name"], first["error"], first["error_low"]) == ("'=1+1", "0.0", "")
    assert json.loads(table.to_json())["rows"][0]["interval"] == [None, None]
    assert table.to_frame().loc["<b>\x1b", "error"] == 1
