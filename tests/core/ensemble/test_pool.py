import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, ExtraTreesClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from metalgo.ensemble.members import is_fitted
from metalgo.ensemble.pool import Pool
from metalgo.errors import InputError, UsageError

X, CODES = make_classification(150, 6, n_informative=4, n_classes=3, random_state=0)
Y = np.array(["emu", "cat", "dog"])[CODES]


def assert_matches_members(pool, rows):
    votes, scores = pool.votes(rows), pool.scores(rows)
    for place, member in enumerate(pool.members):
        assert pool.classes[votes[:, place]].tolist() == member.predict(rows).tolist()
        if hasattr(member, "predict_proba"):
            assert np.allclose(scores[:, place, pool.codes(member.classes_)], member.predict_proba(rows))
        else:
            assert (scores[:, place] == np.eye(len(pool.classes))[votes[:, place]]).all()


@pytest.mark.parametrize("labels", [Y, Y == "cat", CODES * 7 - 3])
def test_every_kind_of_member_gives_its_own_answers(labels):
    kinds = [Perceptron, DecisionTreeClassifier, GaussianNB, RidgeClassifier, LinearDiscriminantAnalysis]
    assert_matches_members(Pool.of([kind() for kind in kinds], X, labels), X + 0.3)


def test_fitted_members_stay_frozen_and_align_by_value():
    frozen, fresh = Perceptron().fit(X[Y != "cat"], Y[Y != "cat"]), LogisticRegression()
    pool = Pool.of([("old", frozen), ("new", fresh)], X, Y, classes=["ant"])
    assert pool.members[0] is frozen
    assert not is_fitted(fresh)
    assert pool.classes.tolist() == ["ant", "cat", "dog", "emu"]
    assert_matches_members(pool, X)
    assert pool[[1]].names == ["new"]
    assert (pickle.loads(pickle.dumps(pool[[1]])).votes(X) == pool.votes(X)[:, 1:]).all()


@pytest.mark.parametrize(
    "whole",
    [
        BaggingClassifier(n_estimators=4, max_features=0.5),
        BaggingClassifier(LogisticRegression(), n_estimators=3, bootstrap_features=True),
        BaggingClassifier(KNeighborsClassifier(1), n_estimators=6, max_samples=3),
        ExtraTreesClassifier(4),
    ],
)
def test_an_unpacked_ensemble_averages_to_itself(whole):
    frame = pd.DataFrame(X, columns=list("abcdef"))
    pool = Pool.of(whole.set_params(random_state=0).fit(frame, Y))
    assert np.allclose(pool.scores(frame * 0.7).mean(axis=1), whole.predict_proba(frame * 0.7))
    assert_matches_members(pool, frame * 0.7)
    with pytest.raises(ValueError, match="same order"):
        pool.votes(frame[list("fedcba")])


def test_boosted_members_keep_their_labels_on_sparse_rows_too():
    whole = AdaBoostClassifier(n_estimators=3).fit(X, Y)
    said, pool = np.transpose([stump.predict(X) for stump in whole.estimators_]), Pool.of(whole)
    assert (pool.classes[pool.votes(X)] == said).all()
    assert (pool.classes[pool.votes(sparse.csr_array(X))] == said).all()


def test_frames_and_documents_reach_the_members():
    texts, labels = ["red wine", "white wine", "red car", "fast car"], ["drink", "drink", "drive", "drive"]
    by_name = make_pipeline(make_column_transformer((CountVectorizer(), "text")), MultinomialNB())
    frame = pd.DataFrame({"size": range(4), "text": texts})
    for member, rows in ((by_name, frame), (make_pipeline(CountVectorizer(), MultinomialNB()), texts)):
        assert Pool.of([member], rows, labels).votes(rows).ravel().tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("member", [KNeighborsClassifier(3), make_pipeline(DecisionTreeClassifier())])
def test_weights_reach_any_member(member):
    pool = Pool.of([member], np.zeros((3, 1)), ["a", "a", "b"], np.array([1.0, 0, 2]))
    assert np.allclose(pool.scores([[0]]), [1 / 3, 2 / 3])


def test_shortcuts_refuse_what_the_members_refuse():
    with pytest.raises(ValueError, match="NaN"):
        Pool.of([Perceptron()], X, Y).votes(X * np.nan)
    with pytest.raises(ValueError, match="infinity"):
        Pool.of([DecisionTreeClassifier()], X, Y).votes(X + np.inf)


def test_faulty_pools_are_named():
    with pytest.raises(InputError, match="all text or all numbers"):
        Pool.of([GaussianNB().fit(X, CODES)], X, Y)
    with pytest.raises(UsageError, match="at least one"):
        Pool.of([], X, Y)
    with pytest.raises(UsageError, match="Pass an instance"):
        Pool.of([GaussianNB], X, Y)
