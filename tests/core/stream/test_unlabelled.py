import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from metalgo.errors import InputError, UsageError
from metalgo.stream import Compose, FastCompose, LevelIW
from metalgo.stream.cores import CORES

KINDS = [FastCompose, Compose, LevelIW]


def batch(centres, rows=40, seed=0):
    y = np.repeat(range(len(centres)), rows)
    return np.random.default_rng(seed).normal(np.array(centres, float)[y]), y


def last_accuracy(model, path, owners=(0, 1), scale=1, rows=40):
    for step, centres in enumerate(path):
        X, clusters = batch(centres, rows, seed=step)
        y = np.array(owners)[clusters]
        model.partial_fit(X * scale, None if step else y)
    return np.mean(model.labels_ == y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [FastCompose(), Compose(n_clusters=3), LevelIW()], ids=repr)
def test_conforms_to_scikit_learn(model):
    check_estimator(model)


@pytest.mark.parametrize(
    "model",
    [
        FastCompose(),
        FastCompose(n_clusters=2),
        FastCompose(GaussianNB()),
        Compose(),
        Compose(core="alpha_shape"),
        LevelIW(),
        LevelIW(GaussianNB()),
    ],
    ids=repr,
)
def test_follows_unscaled_classes_past_where_the_other_began(model):
    path = [[[x, 0], [x + 8, 0]] for x in np.arange(0, 8, 0.4)]
    assert last_accuracy(model, path, scale=[1e-3, 1e4]) > 0.95


def test_classes_keep_their_names_through_a_crossing():
    assert last_accuracy(FastCompose(), [[[x, 0], [-x, 0.5]] for x in np.arange(-6, 6, 0.7)], rows=100) > 0.95


def test_damps_long_tails_and_leaves_gaussians_alone():
    X, y = batch([[0] * 5, [2] * 5], rows=100)
    wild = X + np.random.default_rng(0).lognormal(0, 2, X.shape)
    assert FastCompose().fit(X, y).learner_.mixture.damping < 1
    assert FastCompose().fit(wild, y).learner_.mixture.damping > 1


def test_follows_a_change_in_the_shares_of_the_classes():
    X, y = batch([[0, 0], [3.5, 0]], rows=200)
    model = FastCompose().fit(X, y)
    for end in (300, 240, 220, 220):
        assert np.mean(model.partial_fit(X[:end]).labels_ == y[:end]) > 0.93


def test_the_order_of_the_rows_in_a_batch_tells_nothing():
    X, y = batch([[0, 0], [2, 0]])
    later, order = batch([[0.5, 0], [2.5, 0]], seed=1)[0], np.random.default_rng(0).permutation(len(y))
    plain, shuffled = (FastCompose().fit(X, y).partial_fit(rows).labels_ for rows in (later, later[order]))
    np.testing.assert_array_equal(plain[order], shuffled)


def test_a_class_may_pass_between_the_halves_of_one_that_has_split():
    path = [[[0, 8 * t], [0, -8 * t], [6 - 10 * t**2, 0]] for t in np.linspace(0, 1, 25)]
    model = FastCompose()
    assert last_accuracy(model, path, owners=(0, 0, 1), rows=70) > 0.97
    assert sorted(model.learner_.mixture.owners) == [0, 0, 1]


@pytest.mark.parametrize("kind", KINDS)
def test_a_class_vanishes_and_returns(kind):
    X, y = batch([[0, 0], [7, 0], [0, 7]])
    model = kind().fit(X, y)
    for seed in range(8):
        assert np.mean(model.partial_fit(batch([[0, 0]], seed=seed)[0]).labels_ == 0) > 0.9
    assert np.mean(model.partial_fit(X).labels_ == y) > 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_follows_single_rows_in_bounded_memory(kind):
    model, sizes = kind().fit(*batch([[0, 0], [8, 0]])), []
    for step in range(30):
        X, y = batch([[step / 5, 0], [step / 5 + 8, 0]], rows=10, seed=step)
        labels = [model.partial_fit(row[None]).labels_.item() for row in X]
        sizes.append(len(pickle.dumps(model)))
    assert np.mean(labels == y) > 0.9
    assert sizes[-1] < 1.2 * sizes[5]


@pytest.mark.parametrize(
    "model", [*(kind() for kind in KINDS), FastCompose(ExtraTreesClassifier(2))], ids=repr
)
def test_resumes_from_a_pickle_and_predict_changes_nothing(model):
    X, y = batch([[0, 0], [2, 0]])
    saved = pickle.dumps(model.fit(X, y).partial_fit(X + 0.2))
    model.predict(X + 9)
    assert pickle.dumps(model) == saved
    assert (pickle.loads(saved).partial_fit(X + 0.4).labels_ == model.partial_fit(X + 0.4).labels_).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("names", [["m", "z", "a"], [5, 7, -1]])
@pytest.mark.parametrize("every", [1, 5])
def test_later_labels_undo_a_swap_and_bring_a_class(kind, names, every):
    X, y = batch([[0, 0], [8, 0]])
    model = kind().fit(pd.DataFrame(X, columns=["u", "v"]), np.array(names)[y])
    X, y = batch([[8, 0], [0, 0], [0, 8]])
    frame, truth = pd.DataFrame(X, columns=["u", "v"]), np.array(names)[y]
    model.partial_fit(frame, pd.Series(truth).where(np.arange(len(y)) % every == 0))
    assert model.classes_.tolist() == sorted(names)
    assert model.classes_.dtype.kind != "f"
    assert np.mean(model.partial_fit(frame).labels_ == truth) > 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_a_first_batch_of_one_row_does_not_fix_the_scale(kind):
    X, y = batch([[0, 0], [8, 0]])
    assert kind().partial_fit(X[:1], y[:1]).partial_fit(X, y).score(X, y) > 0.95


@pytest.mark.parametrize("core", CORES.values())
def test_a_core_is_the_inner_fraction(core):
    X = np.random.default_rng(0).normal(size=(200, 2))
    kept, radii = core(X, 0.25, 0), np.linalg.norm(X, axis=1)
    assert kept.sum() == 50
    assert radii[kept].mean() < 0.5 * radii[~kept].mean()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FastCompose(n_clusters=0), "n_clusters must .* not 0"),
        (FastCompose(GaussianNB(), n_clusters=2), "drop one"),
        (Compose(core="hull"), "not 'hull'"),
        (Compose(core_fraction=0), "core_fraction must"),
        (LevelIW(sigma=0), "sigma must"),
        (LevelIW(KNeighborsClassifier()), "sample_weight"),
    ],
)
def test_names_a_bad_option(model, message):
    with pytest.raises(UsageError, match=message):
        model.fit(*batch([[0], [5]]))


def test_the_first_batch_needs_labels():
    with pytest.raises(InputError, match="first batch needs labels"):
        FastCompose().partial_fit([[0], [1]])


@pytest.mark.parametrize(("name", "rows", "floor"), [("2cdt", 160, 0.955), ("keystroke", 200, 0.85)])
def test_accuracy_on_public_streams(data, name, rows, floor):
    X = pd.read_csv(data / "tables" / "streams" / f"{name}.csv.gz")
    y = X.pop("class")
    model = FastCompose().fit(X[:rows], y[:rows])
    labels = [model.partial_fit(X[at : at + rows]).labels_ for at in range(rows, len(X), rows)]
    assert np.mean(np.hstack(labels) == y[rows:]) >= floor
