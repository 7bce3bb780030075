import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from metalgo.errors import UsageError
from metalgo.stream import LearnCDS, LearnNIE, LearnNSE, prequential

STUMPS = DecisionTreeClassifier(max_depth=2)
LEARNERS = [(LearnNSE, None), (LearnNSE, STUMPS), (LearnCDS, None), (LearnCDS, STUMPS), (LearnNIE, None)]
QUIET = SimpleNamespace(update=lambda X: False)
every_learner = pytest.mark.parametrize(("kind", "member"), LEARNERS)


def batches(count, size=60, seed=0, flipped=False):
    X = np.random.default_rng(seed).normal(size=(count, size, 2))
    return list(zip(X, (X[..., 0] > 0.5) != flipped, strict=True))


def taught(model, stream):
    for X, y in stream:
        model.partial_fit(X, y)
    return model


@pytest.mark.parametrize("model", [LearnNSE(), LearnNSE(STUMPS), LearnCDS(), LearnNIE()], ids=repr)
def test_scikit_learn_conventions(model):
    check_estimator(model, on_skip=None)


def test_weights_are_those_of_the_paper():
    X = np.zeros((10, 1))
    stream = [(X, np.arange(10) < 2), (X, np.arange(10) < 1), (X, np.arange(10) < 9)]
    model = taught(LearnNSE(DummyClassifier()), stream[:2])
    # The first member errs on 2 rows in 10, then on 1 row that outweighs the other 9, at 0.1 each.
    expected = -np.log(np.average([0.2 / 0.8, 1], weights=expit([-5, -4.5])))
    assert [member.weight for member in model.members_] == pytest.approx([expected, 0])
    # The newcomer's one mistake weighs 0.9, against 9 for the rows that the ensemble got wrong.
    assert taught(model, stream[2:]).members_[-1].weight == pytest.approx(np.log(9 / 0.9))


@every_learner
def test_follows_a_reversal(kind, member):
    model = taught(kind(member, random_state=0), batches(4) + batches(6, seed=1, flipped=True))
    assert model.score(*batches(1, 500, seed=2, flipped=True)[0]) > 0.88


@every_learner
def test_resumes_from_a_pickle(kind, member):
    stream = batches(8)
    model = taught(kind(member, max_members=3, random_state=0), stream[:5])
    copy = pickle.loads(pickle.dumps(model))
    answers = [taught(each, stream[5:]).predict_proba(stream[0][0]) for each in (model, copy)]
    np.testing.assert_array_equal(*answers)


@every_learner
def test_one_class_batches_and_new_classes_in_a_frame(kind, member):
    model, random = kind(member, random_state=0), np.random.default_rng(0)
    places = {"owl": 0, "ant": 5, "yak": 10}
    for names in [["owl"], ["owl", "ant"], ["owl"], *[list(places)] * 4, ["ant"]]:
        y = np.repeat(names, 30)
        model.partial_fit(pd.DataFrame({"x": random.normal([places[name] for name in y], 0.5)}), y)
    assert model.predict(pd.DataFrame({"x": places.values()})).tolist() == list(places)


@pytest.mark.parametrize(("member", "limit"), [(None, 6), (DummyClassifier(), 50)])
def test_memory_is_bounded_by_default(member, limit):
    model = taught(LearnNSE(member, random_state=0), batches(60, 20))
    size = len(pickle.dumps(model))
    assert len(taught(model, batches(60, 20, seed=1)).members_) == limit
    assert len(pickle.dumps(model)) < 1.05 * size
    assert model.members_[-1].batch == 119


def test_running_members_keep_their_ages_spread():
    ages = [200 - member.batch for member in taught(LearnNSE(random_state=0), batches(200, 5)).members_]
    assert (ages[0], ages[-1]) == (200, 1)
    assert (np.divide(ages[:-1], ages[1:]) < 10).all()


def test_learns_a_row_at_a_time():
    model = taught(LearnNSE(random_state=0), batches(300, 1))
    assert model.score(*batches(1, 500, seed=1)[0]) > 0.9


class UncheckedBayes(GaussianNB):
    """Asked 15,000 times, when checking the rows would take most of the time."""

    def predict(self, X):
        surprise = ((X[:, None] - self.theta_) ** 2 / self.var_ + np.log(self.var_)).sum(axis=2) / 2
        return self.classes_[(np.log(self.class_prior_) - surprise).argmax(axis=1)]


@pytest.mark.parametrize(("member", "floor"), [(None, 0.8), (UncheckedBayes(), 0.755)])
def test_accuracy_on_the_weather(data, member, floor):
    table = pd.read_csv(data / "tables" / "streams" / "weather.csv.gz")
    y = table.pop("class")
    history = prequential(
        LearnNSE(member, random_state=0), table.to_numpy(), y, batch_size=120, detector=QUIET
    )
    assert history["LearnNSE"].accuracy > floor


def test_a_bad_limit_is_refused():
    with pytest.raises(UsageError, match=r"max_members .* got 'many'"):
        LearnNSE(max_members="many").fit(*batches(1)[0])
