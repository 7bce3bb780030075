import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_moons
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.model_selection import TimeSeriesSplit
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from metalgo.ensemble import DynamicSelection
from metalgo.errors import UsageError

RULES = ["ola", "knora-e", "knora-u", "des-p", "meta-des"]


@pytest.fixture(scope="module", params=[2, 3])
def problem(request):
    X, y = make_classification(
        300, 6, n_informative=5, n_redundant=0, n_classes=request.param, random_state=0
    )
    pool = BaggingClassifier(LogisticRegression(), 6, max_features=3, random_state=0).fit(X[:100], y[:100])
    return pool, X[100:220], y[100:220], X[220:]


def plain_meta_des(pool, X, y, queries):
    def features(points, skip):
        scores = pool.scores(points)
        near = cdist(points, X).argsort()[:, skip : skip + 7]
        alike = cdist(scores.reshape(len(points), -1), known.reshape(len(X), -1)).argsort()[
            :, skip : skip + 5
        ]
        rows = [
            [*hits[n, m], *known[n, m, y[n]], hits[n, m].mean(), *hits[a, m], own[m].max()]
            for n, a, own in zip(near, alike, scores, strict=True)
            for m in range(len(pool))
        ]
        return np.digitize(rows, np.linspace(0.1, 1, 10))

    known, hits = pool.scores(X), pool.votes(X) == y[:, None]
    return (
        MultinomialNB().fit(features(X, 1), hits.ravel()).predict(features(queries, 0)).reshape(-1, len(pool))
    )


def plain_weights(rule, hits, labels, expected_right, classes, pruning):
    allowed = np.array([len(set(labels[own])) > 1 for own in hits])
    allowed = allowed if pruning and allowed.any() else True
    count, run = hits.sum(axis=1) * allowed, np.array([[*own, False].index(False) for own in hits]) * allowed
    weights = {
        "ola": np.arange(len(hits)) == count.argmax(),
        "knora-e": run == run.max(),
        "knora-u": count,
        "des-p": count / 7 > 1 / classes,
        "meta-des": expected_right & allowed,
    }[rule]
    return weights / weights.sum() if weights.any() else np.full(len(hits), 1 / len(hits))


@pytest.mark.parametrize("pruning", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_each_rule_matches_its_plain_definition(problem, rule, pruning):
    pool, X, y, queries = problem
    model = DynamicSelection(pool, rule, frienemy_pruning=pruning).fit(X, y)
    trace, hits = model.explain(queries), model.pool_.votes(X) == y[:, None]
    expected_right = plain_meta_des(model.pool_, X, y, queries) if rule == "meta-des" else hits
    assert 0 < trace.unanimous.sum() < 60
    for row in np.flatnonzero(~trace.unanimous):
        near = cdist(queries[[row]], X)[0].argsort()[:7]
        weights = plain_weights(rule, hits[near].T, y[near], expected_right[row], y.max() + 1, pruning)
        assert trace.neighbours[row].tolist() == near.tolist()
        assert np.allclose(trace.weights[row], weights)
        assert trace.predictions[row] == np.bincount(trace.votes[row], weights).round(9).argmax()
    assert (trace.neighbours[trace.unanimous] == -1).all()
    assert [model.predict(row[None])[0] for row in queries] == trace.predictions.tolist()


def test_soft_voting_averages_the_chosen_members(problem):
    pool, X, y, queries = problem
    model = DynamicSelection(pool, "ola", voting="soft").fit(X, y)
    trace, scores = model.explain(queries), model.pool_.scores(queries)
    chosen = scores[np.arange(len(queries)), trace.weights.argmax(axis=1)]
    expected = np.where(trace.unanimous[:, None], scores.mean(axis=1), chosen)
    assert np.allclose(model.predict_proba(queries), expected)


def test_blocks_of_rows_change_nothing(problem, monkeypatch):
    pool, X, y, queries = problem
    model = DynamicSelection(pool, "meta-des").fit(X, y)
    whole = model.explain(queries)
    monkeypatch.setattr("metalgo.ensemble.dynamic._SCORES", 100)
    monkeypatch.setattr("metalgo.ensemble.meta_des._CELLS", 20)
    assert all(map(np.array_equal, model.fit(X, y).explain(queries), whole))


def test_it_conforms(conforms):
    conforms(DynamicSelection(ExtraTreesClassifier(3, random_state=0)))
    pair = [DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (1, 2)]
    conforms(DynamicSelection(pair, "meta-des", frienemy_pruning=True))


@pytest.mark.parametrize("units", [1, [1, 1e6]])
def test_straight_lines_together_follow_a_curve_in_any_units(units):
    X, y = make_moons(1500, noise=0.15, random_state=0)
    stumps = BaggingClassifier(DecisionTreeClassifier(max_depth=1), 20, max_samples=8, random_state=0)
    model = DynamicSelection(stumps).fit(X[:900] * units, y[:900])
    assert model.score(X[900:] * units, y[900:]) > 0.96


def test_no_member_is_judged_on_rows_or_groups_that_it_learned():
    groups = np.repeat(np.arange(30), 4)
    X, y = groups[:, None].astype(float), np.random.default_rng(0).integers(2, size=30)[groups]
    model = DynamicSelection([KNeighborsClassifier(1)]).fit(X, y, groups=groups)
    assert model.pool_.members[0].kneighbors(X[model.validation_rows_])[0].min() >= 1
    model.set_params(cv=TimeSeriesSplit(2)).fit(X, y)
    assert model.validation_rows_.tolist() == list(range(80, 120))


def test_weights_decide_between_neighbours():
    X, y = [[0], [1], [2]], ["a", "a", "b"]
    pool = [DummyClassifier(strategy="constant", constant=label).fit(X, y) for label in "ab"]
    model = DynamicSelection(pool, "knora-u")
    assert np.allclose(model.fit(X, y, sample_weight=[0, 1, 3]).predict_proba([[0]]), [0.25, 0.75])


def test_categories_and_gaps_take_part_in_the_search():
    kind, size = np.tile(["x", "y", None], 20), np.where(np.arange(60) % 7, np.arange(60) * 1e3, np.nan)
    table, y = pd.DataFrame({"kind": kind, "size": size}), np.where(kind == "x", "yes", "no")
    pool = [DummyClassifier(strategy="constant", constant=label).fit(table, y) for label in ("yes", "no")]
    model = DynamicSelection(pool).fit(table[:45], y[:45])
    assert model.predict(table[45:]).tolist() == y[45:].tolist()
    assert model.predict(pd.DataFrame({"kind": ["new"], "size": [None]})).shape == (1,)


@pytest.mark.parametrize("as_frame", [False, True])
def test_documents_are_classified(as_frame):
    texts, y = ["red wine", "fast car", "dry wine", "red car"] * 6, ["drink", "drive"] * 12
    words = make_column_transformer((CountVectorizer(), "text")) if as_frame else CountVectorizer()
    pool = [DummyClassifier(), make_pipeline(words, MultinomialNB()), make_pipeline(words, Perceptron())]
    X = pd.DataFrame({"text": texts}) if as_frame else texts
    assert DynamicSelection(pool).fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("option", [{"rule": "knora"}, {"n_neighbors": 0}, {"distance": 1}, {"voting": "x"}])
def test_a_faulty_option_is_named(option):
    ((name, value),) = option.items()
    with pytest.raises(UsageError, match=f"{name} must be .* got {value!r}"):
        DynamicSelection(**option).fit([[0], [1]], [0, 1])
