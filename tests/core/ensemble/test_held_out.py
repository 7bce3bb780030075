import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from metalgo import InputError, UsageError
from metalgo.ensemble import StackingRegressor
from metalgo.ensemble.held_out import held_out

ROWS = np.arange(24.0)[:, None]
GROUPS = np.arange(24) % 6
RANDOM = np.random.default_rng(0).normal(size=(24, 3))
LABELS = np.array(list("abc") * 8)


class Remembers(RegressorMixin, BaseEstimator):
    """Says 1 of a value that it was fitted on."""

    def fit(self, X, y):
        self.seen_ = np.ravel(X)
        return self

    def predict(self, X):
        return np.isin(np.ravel(X), self.seen_)


def test_scores_are_those_of_cross_val_predict():
    said = held_out([GaussianNB()], RANDOM, LABELS, cv=3)
    expected = cross_val_predict(GaussianNB(), RANDOM, LABELS, cv=3, method="predict_proba")
    np.testing.assert_allclose(said.scores[:, 0], expected)


@pytest.mark.parametrize("cv", [3, 50, GroupKFold(2), ShuffleSplit(4, test_size=2, random_state=0)])
def test_no_member_answers_for_a_group_that_it_has_seen(cv):
    said = held_out([Remembers()], GROUPS[:, None], GROUPS, cv=cv, groups=GROUPS.astype(str))
    assert len(said.rows) and not said.scores.any()


def test_a_member_with_splits_of_its_own_gets_the_groups():
    inner = StackingRegressor([Remembers()], cv=GroupKFold(2))
    assert held_out([inner], GROUPS[:, None], GROUPS, groups=GROUPS).scores.shape == (24, 1, 1)


def test_time_series_leave_out_the_first_rows_and_see_only_the_past():
    said = held_out(
        [DummyRegressor(strategy="quantile", quantile=1)], ROWS, ROWS[:, 0], cv=TimeSeriesSplit(3)
    )
    assert said.rows.tolist() == list(range(6, 24))
    assert said.scores.ravel().tolist() == [5] * 6 + [11] * 6 + [17] * 6


def test_a_row_tested_twice_shares_its_weight_and_one_of_no_weight_is_left_out():
    weights = np.arange(24.0)
    cv = RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)
    said = held_out([Remembers()], ROWS, ROWS[:, 0], cv=cv, sample_weight=weights)
    assert said.rows.tolist() == np.repeat(np.arange(1, 24), 2).tolist()
    assert said.weights.tolist() == (said.rows / 2).tolist()


def test_weights_reach_the_members():
    said = held_out([DummyRegressor()], ROWS[:3], [0, 4, 9], cv=[([0, 1], [2])], sample_weight=[1, 3, 1])
    assert said.scores.tolist() == [[[3]]]


def test_a_class_that_a_split_lacks_scores_nothing():
    labels = np.sort(LABELS)
    said = held_out([LogisticRegression()], ROWS, labels, cv=TimeSeriesSplit(2))
    assert said.scores[:8, 0].tolist() == [[1, 0, 0]] * 8
    assert said.scores[8:, 0, 1].min() > 0.9 and not said.scores[8:, 0, 2].any()


def test_fitted_members_are_only_asked():
    frozen = Remembers().fit(ROWS[:5], None)
    mixed = held_out({"old": frozen, "new": Remembers()}, ROWS, GROUPS, cv=LeaveOneOut())
    assert mixed.pool.members[0] is frozen and mixed.scores.sum(axis=0).ravel().tolist() == [5, 0]
    assert len(held_out([frozen], ROWS, GROUPS, cv=TimeSeriesSplit()).rows) == 24


def test_a_random_subspace_keeps_its_columns_on_every_split():
    truth = np.arange(24) % 2
    table = np.column_stack([truth, np.zeros(24)])
    said = held_out(BaggingClassifier(DecisionTreeClassifier(), 6, max_features=1), table, truth, cv=3)
    informed = [member.columns[0] == 0 for member in said.pool.members]
    assert (said.scores.argmax(axis=2) == truth[:, None]).all(axis=0).tolist() == informed


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"cv": KFold(2), "groups": GROUPS}, UsageError, "knows groups"),
        ({"cv": [(range(24), range(24))]}, UsageError, "other rows"),
        ({"cv": 1}, UsageError, "at least 2 folds; got 1"),
        ({"cv": []}, UsageError, "must test some rows"),
        ({"groups": [1, 2]}, UsageError, "each of the 24 rows"),
        ({"groups": [1] * 24}, InputError, "got 1 group"),
        ({"groups": [np.nan, *GROUPS[1:]]}, InputError, "got 1 without"),
    ],
)
def test_splits_that_would_leak_or_test_nothing_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        held_out([Remembers()], ROWS, GROUPS, **options)
