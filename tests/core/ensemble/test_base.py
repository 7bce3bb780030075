import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import metalgo
from metalgo.ensemble import DynamicSelection, Pruned, StackingClassifier
from metalgo.errors import InputError, UsageError

X, Y = load_iris(return_X_y=True)
FROZEN = GaussianNB().fit(X, Y)
every_kind = pytest.mark.parametrize("kind", [DynamicSelection, Pruned, StackingClassifier])


class NeedsGroups(GaussianNB):
    def fit(self, X, y, sample_weight=None, groups=None):
        assert len(groups) == len(y)
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("form", [dict, list])
def test_a_search_tunes_unfitted_members_and_keeps_fitted_ones(form):
    fresh = RidgeClassifier()
    pipeline = make_pipeline(DynamicSelection(form([("old", FROZEN), ("new", fresh)])))
    search = GridSearchCV(pipeline, {"dynamicselection__new__alpha": [3.0]}, cv=2).fit(X, Y)
    old, new = search.best_estimator_[0].pool_.members
    assert old is FROZEN
    assert (new.alpha, fresh.alpha) == (3, 1)


def test_a_fitted_ensemble_survives_cloning_and_cannot_be_tuned():
    forest = RandomForestClassifier(2).fit(X, Y)
    assert clone(DynamicSelection(forest)).pool is forest
    with pytest.raises(UsageError, match="never refitted"):
        DynamicSelection(forest).set_params(pool__max_depth=1)


def test_a_member_is_replaced_by_name_without_touching_the_list():
    members = [GaussianNB(), RidgeClassifier()]
    assert DynamicSelection(members).set_params(gaussiannb=FROZEN).get_params()["gaussiannb"] is FROZEN
    assert members[0] is not FROZEN


def test_negative_weights_are_refused():
    with pytest.raises(InputError, match="negative"):
        DynamicSelection([FROZEN]).fit(X, Y, sample_weight=Y - 1)


@every_kind
@pytest.mark.parametrize("ensemble", [RandomForestClassifier, BaggingClassifier])
def test_members_that_renumbered_the_classes_are_refused(kind, ensemble):
    whole = ensemble(n_estimators=2, random_state=0).fit(X, Y + 1)
    with pytest.raises(InputError, match=r"know 0 to 2, and y has \[1, 2, 3\]"):
        kind(whole.estimators_).fit(X, Y + 1)
    assert kind(whole).fit(X, Y + 1).score(X, Y + 1) > 0.9


def test_a_fitted_member_may_lack_a_class():
    assert DynamicSelection([GaussianNB().fit(X[:100], Y[:100])]).fit(X, Y).classes_.tolist() == [0, 1, 2]


def test_members_that_order_their_columns_differently_cannot_share_an_array():
    frame = pd.DataFrame(X, columns=[*"abcd"])
    pool = [RidgeClassifier().fit(frame[[*order]], Y) for order in ("abcd", "dcba")]
    with pytest.raises(InputError, match="in the same order"):
        DynamicSelection(pool).fit(X, Y)


def test_a_frozen_ensemble_is_unpacked():
    forest = RandomForestClassifier(4, random_state=0).fit(X, Y)
    assert len(Pruned(FrozenEstimator(forest), size=3).fit(X, Y).pool_) == 3


@pytest.mark.parametrize(("dtype", "kind"), [("boolean", "b"), ("Int64", "i")])
def test_nullable_labels_keep_their_kind(dtype, kind):
    assert (
        DynamicSelection([GaussianNB()]).fit(X, pd.Series(Y > 0).astype(dtype)).predict(X).dtype.kind == kind
    )


@every_kind
def test_routed_groups_and_weights_reach_the_members(kind):
    groups = np.arange(len(Y)) % 6
    with config_context(enable_metadata_routing=True):
        model = kind([NeedsGroups(), make_pipeline(GaussianNB())], cv=2).set_fit_request(sample_weight=True)
        search = GridSearchCV(model.set_score_request(sample_weight=False), {}, cv=GroupKFold(2))
        assert search.fit(X, Y, groups=groups, sample_weight=groups + 1).best_score_ > 0.9


def test_the_package_is_reached_from_metalgo():
    assert metalgo.__getattr__("ensemble").Pruned is Pruned


@every_kind
@pytest.mark.parametrize("other", [FROZEN, GaussianNB()])
@pytest.mark.filterwarnings("error::metalgo.LeakageWarning")
def test_a_member_that_learned_the_rows_is_noticed(kind, other):
    pool = {
        "memory": RandomForestClassifier(2, bootstrap=False, random_state=0).fit(X[::2], Y[::2]),
        "other": other,
    }
    kind(pool).fit(X[1::2], Y[1::2])
    with pytest.warns(metalgo.LeakageWarning, match="'memory'"):
        kind(pool).fit(X[::2], Y[::2])
