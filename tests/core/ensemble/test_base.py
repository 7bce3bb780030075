import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from metalgo.ensemble import DynamicSelection
from metalgo.errors import InputError, UsageError

X, Y = load_iris(return_X_y=True)
FROZEN = GaussianNB().fit(X, Y)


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
