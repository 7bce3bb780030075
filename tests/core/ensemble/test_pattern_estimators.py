import pickle
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, ensemble
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import metalgo
from metalgo import UsageError
from metalgo.ensemble import PatternClassifier, PatternRegressor
from metalgo.ensemble.named_patterns import FOR_CLASSES, FOR_NUMBERS

NUMBERS, CODES = make_classification(
    450, 5, n_informative=3, n_classes=3, n_clusters_per_class=1, class_sep=1.8, random_state=0
)
X, Y = pd.DataFrame(NUMBERS, columns=list("abcde")), np.array(["emu", "cat", "dog"])[CODES]
OLD, NEW, TEST = slice(150), slice(150, 300), slice(300, None)
TREE = DecisionTreeClassifier(max_depth=3, random_state=0)


def side(row):
    return row[0] > 0


def anything(item, output):
    return True


def no_objection(slots):
    return np.ones(len(slots))


OPTIONS = {
    "predictive-selection": {"category": side},
    "selection-with-secondary-engines": {"category": side},
    "regional-optimization": {"region": side},
    "proof-by-task-completion": {"proof": anything},
    "expert": {"expert": no_objection},
    "expert-feedback": {"expert": str, "budget": 0},
    "decisioner": {"trees": 20},
}


@pytest.fixture(scope="module")
def pool():
    members = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier(max_depth=3, random_state=0)}
    return {name: each.fit(X[OLD], Y[OLD]) for name, each in (members | {"ridge": RidgeClassifier()}).items()}


@pytest.mark.parametrize("name", FOR_CLASSES)
def test_every_pattern_classifies_and_pickles(name, pool):
    model = PatternClassifier(pool, name, options=OPTIONS.get(name), cv=2).fit(X[NEW], Y[NEW])
    model = pickle.loads(pickle.dumps(model))
    chances = model.predict_proba(X[TEST])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (model.classes_[chances.argmax(axis=1)] == Y[TEST]).mean() > 0.9


def test_every_pattern_of_the_core_that_can_classify_has_a_name():
    exported = (getattr(metalgo, name) for name in metalgo.__all__)
    kinds = {kind for kind in exported if isinstance(kind, type) and issubclass(kind, metalgo.Pattern)}
    named = {getattr(make, "func", make) for make in (FOR_CLASSES | FOR_NUMBERS).values()}
    assert kinds - named == {metalgo.Pattern, metalgo.Voting, metalgo.Corrected, metalgo.RiskTiers}


@pytest.mark.parametrize("name", FOR_NUMBERS)
def test_every_pattern_for_numbers_regresses(name):
    members = [LinearRegression(), DummyRegressor(), LinearRegression()]
    model = PatternRegressor(members, name, options=OPTIONS.get(name), cv=2).fit(NUMBERS, NUMBERS[:, 1])
    if name != "sequential-try":  # which takes the quickest answer
        assert model.score(NUMBERS, NUMBERS[:, 1]) == pytest.approx(8 / 9 if name == "mean" else 1)


def test_hard_voting_is_scikit_learns_and_the_cores_with_ties():
    members = [
        (str(depth), DecisionTreeClassifier(max_depth=depth, random_state=0)) for depth in (1, 2, 9, 1)
    ]
    members[3] = "constant", DummyClassifier(strategy="constant", constant=2)
    model = PatternClassifier(members, "voting").fit(X[OLD], CODES[OLD])
    assert (model.predict_proba(X).max(axis=1) == 0.5).any()
    expected = ensemble.VotingClassifier(members).fit(X[OLD], CODES[OLD]).predict(X)
    assert model.predict(X).tolist() == expected.tolist()
    assert [scores.argmax() for scores in model.trace(X)["voting"].outputs] == expected.tolist()


def test_a_lazy_pattern_asks_a_later_member_only_about_doubtful_rows(pool):
    model = PatternClassifier(pool, metalgo.Cascade, options={"least": 0.99}).fit(X[NEW], Y[NEW])
    doubtful = pool["bayes"].predict_proba(X).max(axis=1) < 0.99
    assert 0 < doubtful.sum() < len(X) and model.trace(X)["tree"].ran.tolist() == doubtful.tolist()


def test_rows_that_a_pattern_declines_are_marked_and_get_the_mean(pool):
    model = PatternClassifier(pool, "voting", options={"quorum": 1}).fit(X[NEW], Y[NEW])
    said = np.array([member.predict(X) for member in pool.values()])
    assert model.answered(X).tolist() == (said == said[0]).all(axis=0).tolist()
    assert not model.answered(X).all() and model.score(X, Y) > 0.9


def test_weights_decide_which_member_is_best():
    members = {label: DummyClassifier(strategy="constant", constant=label) for label in ("cat", "dog")}
    for label in members:
        model = PatternClassifier(members, "weighted-voting").fit(X, Y, np.where(label == Y, 0.9, 0.01))
        assert set(model.predict(X)) == {label}


def test_members_get_frames_with_their_types_and_documents_as_they_are():
    table = pd.DataFrame({"kind": pd.Categorical(Y), 3: 1.0}).rename(columns=str)
    coded = make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"])), TREE)
    assert PatternClassifier([coded], "feedback", cv=2).fit(table, Y == "cat").score(table, Y == "cat") == 1
    reader = make_pipeline(CountVectorizer(), MultinomialNB())
    assert PatternClassifier([reader], "feedback", cv=2).fit(list(Y), CODES).score(list(Y), CODES) == 1


@dataclass(frozen=True, eq=False)
class Spy(metalgo.Pattern):
    """Notes the rows that it was fitted on, and those that it is then asked about."""

    _: KW_ONLY
    log: list
    seen_: np.ndarray | None = None

    def fit(self, evidence):
        return replace(self, seen_=evidence.items.values()[:, 0])

    def __call__(self, items, run):
        self.log.append((self.seen_, items.values()[:, 0]))
        return run.ask(self.members[0], items)


def spied_on(member, **options):
    """Fit a pattern that tries one that tries the spy, on a table of row numbers."""
    log, rows = [], np.arange(60)

    def nested(members):
        return metalgo.WeightedVoting([metalgo.Voting([Spy(members, log=log)])])

    groups = options.pop("groups", None)
    PatternClassifier([member], nested, **options).fit(rows[:, None], rows // 7 % 2, groups=groups)
    assert len({len(seen) for seen, _ in log}) > 1
    return log


@pytest.mark.parametrize("member", [GaussianNB(), GaussianNB().fit([[0], [1]], [0, 1])])
def test_inner_folds_never_learn_from_the_future(member):
    assert all(seen.max() + 2 < asked.min() for seen, asked in spied_on(member, cv=TimeSeriesSplit(gap=2)))


@pytest.mark.parametrize(
    "options",
    [
        {"groups": np.arange(60) % 10},
        {"cv": list(GroupKFold(10).split(range(60), groups=np.arange(60) % 10))},
    ],
)
def test_inner_folds_keep_groups_whole_even_if_only_the_splits_know_them(options):
    assert not any(np.isin(asked % 10, seen % 10).any() for seen, asked in spied_on(GaussianNB(), **options))


def test_inner_folds_keep_the_repeats_of_a_row_together():
    log = spied_on(GaussianNB(), cv=RepeatedKFold(n_splits=3, n_repeats=2, random_state=0))
    assert not any(np.isin(asked, seen).any() for seen, asked in log)


def test_groups_and_weights_arrive_under_metadata_routing():
    given = {"groups": np.arange(450) % 9, "sample_weight": np.ones(450)}
    with config_context(enable_metadata_routing=True):
        model = PatternClassifier([make_pipeline(GaussianNB())], "feedback", cv=GroupKFold(2))
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        assert cross_val_score(model, X, Y, cv=GroupKFold(2), params=given, error_score="raise").min() > 0.9


def test_grid_search_keeps_a_fitted_pool(pool):
    grid = {"pattern": ["voting", "weighted-voting"]}
    search = GridSearchCV(PatternClassifier(pool), grid, cv=2, error_score="raise").fit(X[NEW], Y[NEW])
    assert search.best_estimator_.pool_.members[0] is pool["bayes"]


ENSEMBLES = {
    "bagging": ensemble.BaggingClassifier(TREE, 4, random_state=0),
    "subspaces": ensemble.BaggingClassifier(TREE, 4, max_features=3, bootstrap=False, random_state=0),
    "boosting": ensemble.AdaBoostClassifier(TREE, n_estimators=4, random_state=0),
    "forest": ensemble.RandomForestClassifier(4, random_state=0),
    "codes": OutputCodeClassifier(GaussianNB(), code_size=3, random_state=0),
}


@pytest.mark.parametrize("pool", [*ENSEMBLES.values(), ENSEMBLES], ids=[*ENSEMBLES, "all"])
def test_scikit_learns_ensembles_are_pools_and_engines(pool):
    model = PatternClassifier(pool, "weighted-voting", cv=2).fit(NUMBERS[:300], Y[:300])
    assert model.score(NUMBERS[TEST], Y[TEST]) > 0.9
    assert len(model.pool_) == (5 if pool is ENSEMBLES else 1 if pool is ENSEMBLES["codes"] else 4)


def test_an_answer_that_is_no_class_is_not_taken_for_the_first(pool):
    model = PatternClassifier(pool, "expert-feedback", options={"expert": len}).fit(X[NEW], Y[NEW])
    with pytest.raises(metalgo.EngineError, match="got 5"):
        model.predict(X)


def test_a_members_error_is_raised_and_not_outvoted():
    model = PatternClassifier([TREE, KNeighborsClassifier()], "sum-rule").fit(NUMBERS, Y)
    with pytest.raises(ValueError, match="NaN"):
        model.predict(np.full((1, 5), np.nan))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PatternClassifier([TREE], "vote"), "got 'vote'. The names are"),
        (PatternClassifier([TREE], "predictive-selection"), "category"),
        (PatternClassifier([TREE], "voting", options={"sof": True}), "'sof'"),
        (PatternClassifier([TREE], outputs="ranks"), "got 'ranks'"),
        (PatternRegressor([DummyRegressor()], "voting"), "mean, median"),
    ],
)
def test_wrong_settings_are_named(model, message):
    with pytest.raises(UsageError, match=message):
        model.fit(NUMBERS, CODES)
