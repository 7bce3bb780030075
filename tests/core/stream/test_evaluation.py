import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import GaussianNB

from metalgo.errors import InputError, UsageError
from metalgo.stream import FastCompose, LearnNSE, prequential


class Parrot:
    """Right on the rows that it has learned, and says "a" for the others."""

    def __init__(self):
        self.known = {}

    def partial_fit(self, X, y):
        self.known |= dict(zip(X[:, 0], y, strict=True))

    def predict(self, X):
        return [self.known.get(value, "a") for value in X[:, 0]]


def by_hand(labels, **options):
    rows = np.arange(len(labels))[:, None]
    labels = [None if label == "." else label for label in labels]
    return prequential(Parrot(), rows, labels, batch_size=3, member=DummyClassifier(), **options)


def moving(rows=1500):
    """Two clusters, which move so far that the first ends where the second began."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    return (6 * y + np.linspace(0, 9, rows))[:, None] + rng.normal(size=(rows, 2)), y


def test_each_batch_is_tested_before_it_is_learned():
    history = by_hand("abb" + "baa" + "aa")
    assert history["Parrot"].by_batch.tolist() == [2 / 3, 1]
    assert history["Parrot"].accuracy == 4 / 5
    assert history["newest-member"].by_batch.tolist() == [1 / 3, 1]
    assert history["last-label"].by_batch.tolist() == [2 / 3, 1]
    assert history.minority == "b"
    assert [score.minority_f1 for score in history.values()] == [0, 2 / 4, 2 / 3]


def test_rows_without_labels_are_neither_scored_nor_learned():
    history = by_hand("..." + "b.b" + "..." + ".ba")
    assert (history.starts.tolist(), history.sizes.tolist()) == ([6, 9], [0, 2])
    assert history["last-label"].accuracy == history["newest-member"].accuracy == 0.5
    assert np.isnan([history["Parrot"].by_batch[0], *history["Parrot"].interval]).all()


def test_withheld_labels_reach_no_baseline():
    history = by_hand("abb" + "aaa" * 3, withhold_labels=True)
    assert history["last-label"].accuracy == history["newest-member"].accuracy == 0


def test_a_learner_follows_the_drift_without_labels():
    learners = {"compose": FastCompose(random_state=0), "bayes": GaussianNB()}
    history = prequential(learners, *moving(), batch_size=100, withhold_labels=True)
    assert history["compose"].accuracy > 0.98
    assert max(history["bayes"].accuracy, history["newest-member"].accuracy) < 0.75
    assert "beyond noise" in history.verdict


def test_frames_and_scikit_learn_work_with_a_class_that_comes_late():
    X, y = moving(600)
    y = np.where((np.arange(600) > 300) & (y == 1), "late", np.array(["a", "b"])[y])
    learners = {"nse": LearnNSE(LogisticRegression()), "sgd": SGDClassifier(random_state=0)}
    history = prequential(learners, pd.DataFrame(X, columns=["u", "v"]), pd.Series(y), batch_size=100)
    assert history["nse"].by_batch[-1] > 0.9
    assert not any(hasattr(learner, "classes_") for learner in learners.values())


def test_the_interval_treats_a_batch_as_one_case():
    low, high = by_hand("aaa" + "aaabbb" * 4)["Parrot"].interval
    assert high - low > 0.6  # 24 independent rows would give 0.4


def test_it_says_when_the_last_label_wins():
    assert "Repeating the last label (100.0%) beats every learner" in str(by_hand("abb" + "bbb" * 2))


def test_the_plot_has_the_baselines_and_the_alarm():
    X, y = np.random.default_rng(0).normal(size=(600, 2)), np.arange(600) % 2
    X[400:] += 3
    history = prequential(GaussianNB(), X, y, batch_size=100)
    lines = {line.get_label(): line for line in history.plot(Figure().subplots()).lines}
    assert list(lines) == ["GaussianNB", "newest-member", "last-label", "drift alarm"]
    assert lines["GaussianNB"].get_ydata() == pytest.approx(100 * history["GaussianNB"].by_batch)
    assert list(lines["drift alarm"].get_xdata()) == history.alarms == [400]


def test_matplotlib_waits_for_the_plot():
    code = "import sys, metalgo.stream.history; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("learner", "labels", "size", "error", "words"),
    [
        (LogisticRegression(), 10, 5, UsageError, "needs partial_fit"),
        ({"last-label": GaussianNB()}, 10, 5, UsageError, "baseline"),
        (GaussianNB(), 10, 0, UsageError, "got 0"),
        (GaussianNB(), 9, 5, InputError, "each of the 9 labels"),
        (GaussianNB(), 10, 10, InputError, "smaller batches"),
    ],
)
def test_refusals(learner, labels, size, error, words):
    with pytest.raises(error, match=words):
        prequential(learner, np.zeros((10, 1)), np.arange(labels) % 2, batch_size=size)
