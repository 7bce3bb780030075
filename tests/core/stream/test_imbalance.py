import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from metalgo.errors import UsageError
from metalgo.stream import LearnCDS, LearnNIE, LearnNSE, prequential
from metalgo.stream.imbalance import smote


@pytest.mark.parametrize("member", [None, GaussianNB()])
def test_a_drifting_rare_class_is_found_more_often(member):
    random = np.random.default_rng(0)
    y, angles = random.random(4000) < 0.05, np.linspace(0, np.pi, 4000)
    X = random.normal(1.8 * y[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))
    learners = {kind.__name__: kind(member, random_state=0) for kind in (LearnNSE, LearnCDS, LearnNIE)}
    history = prequential(learners, X, y, batch_size=200)
    assert history["LearnCDS"].minority_f1 > history["LearnNSE"].minority_f1 + 0.03
    assert history["LearnNIE"].minority_f1 > history["LearnNSE"].minority_f1 + 0.03


@pytest.mark.parametrize("kind", [LearnCDS, LearnNIE])
def test_batches_without_the_rare_class_do_not_erase_it(kind):
    X = np.linspace(0, 1, 100)[:, None]
    model = kind(random_state=0).fit(X, X[:, 0] > 0.9)
    for _ in range(10):
        model.partial_fit(X[:80], np.zeros(80, bool))
    assert len(model.members_) == 1
    assert model.predict([[0.3], [0.97]]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("measure", "error"), [("recall", 1 - 0.625), ("geometric-mean", 1 - 0.375**0.5), ("f1", 1 - 0.6)]
)
def test_a_committee_is_judged_class_by_class(measure, error):
    X, y = np.repeat([[0.0], [1]], [7, 3], axis=0), np.repeat([0, 1], [7, 3])
    model = LearnNIE(measure=measure, random_state=0).fit(X, y)
    truth = np.array([0, 0, 0, 0, 0, 0, 1, 0, 0, 1])  # recalls of 6/8 and 1/2; F1 of 0.8 and 0.4
    errors = model._errors(model.predict(X)[None], truth, truth != y)
    assert errors == pytest.approx([error])


def test_smote_stays_between_neighbours_whatever_the_units():
    random = np.random.default_rng(0)
    clusters = np.repeat([0, 0.001], 50)
    rows = np.column_stack([clusters, random.uniform(0, 1000, 100), np.full(100, np.nan)])
    made = smote(rows, 200, random)
    assert set(made[:, 0]) == {0, 0.001}
    assert not np.isin(made[:, 1], rows[:, 1]).any()
    assert rows[:, 1].min() < made[:, 1].min() < made[:, 1].max() < rows[:, 1].max()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LearnCDS(balance=2), "balance must be from 0 to 1, but got 2"),
        (LearnNIE(measure="auc"), "'auc'; choose from f1"),
        (LearnNIE(committee_size=0), "committee_size"),
    ],
)
def test_bad_settings_are_refused(model, message):
    with pytest.raises(UsageError, match=message):
        model.fit([[0], [1]], [0, 1])
