import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from metalgo.ensemble import Pruned
from metalgo.ensemble.selections import SELECTIONS
from metalgo.errors import UsageError

X, CODES = make_classification(300, 6, n_redundant=0, flip_y=0.2, class_sep=1.5, random_state=0)
Y = np.array(["no", "yes"])[CODES]


def test_is_a_scikit_learn_estimator(conforms):
    reason = "a bootstrap draws other rows, and the copies of a row would judge each other"
    conforms(
        Pruned(RandomForestClassifier(4, random_state=0), size=3),
        check_sample_weight_equivalence_on_dense_data=reason,
        check_sample_weight_equivalence_on_sparse_data=reason,
    )


@pytest.mark.parametrize("method", ["accuracy", "diversity", "clustering"])
@pytest.mark.parametrize("heavy", ["no", "yes"])
def test_weights_decide_who_is_kept(method, heavy):
    pool = {label: DummyClassifier(strategy="constant", constant=label).fit(X, Y) for label in ("no", "yes")}
    weights = np.where(heavy == Y, 0.9, 0.3)
    assert Pruned(pool, method=method, size=1).fit(X, Y, weights).pool_.names == [heavy]


@pytest.mark.parametrize(
    "pool", [[DummyClassifier()], BaggingClassifier(DummyClassifier(), 3, random_state=0)]
)
@pytest.mark.parametrize("heavy", ["no", "yes"])
def test_members_learn_with_the_weights(pool, heavy):
    assert Pruned(pool).fit(X, Y, np.where(heavy == Y, 5, 1)).predict(X[:1]).tolist() == [heavy]


@pytest.mark.parametrize("cv", [None, TimeSeriesSplit(3)])
def test_a_member_that_memorises_does_not_win(cv):
    pool = {"memory": KNeighborsClassifier(1), "line": LogisticRegression()}
    assert Pruned(pool, method="accuracy", size=1, cv=cv).fit(X, Y).pool_.names == ["line"]


def test_groups_keep_copies_of_a_row_together():
    pool, rows = {"memory": KNeighborsClassifier(1), "line": LogisticRegression()}, np.tile(np.arange(300), 2)
    assert Pruned(pool, size=1).fit(X[rows], Y[rows]).pool_.names == ["memory"]
    assert Pruned(pool, size=1).fit(X[rows], Y[rows], groups=rows).pool_.names == ["line"]


def test_a_fitted_forest_is_judged_out_of_bag_on_its_own_rows_and_in_full_on_others():
    forest = RandomForestClassifier(20, random_state=0).fit(X[:150], Y[:150])

    def best(rows, skipped):
        right = [np.delete(tree.predict(X[rows]) == CODES[rows], skip) for tree, skip in skipped]
        return sorted(np.argsort([-(own.sum() + 1) / (len(own) + 2) for own in right], kind="stable")[:5])

    own, new = slice(150), slice(150, None)
    out_of_bag = best(own, zip(forest.estimators_, forest.estimators_samples_, strict=True))
    pruned = Pruned(forest, method="accuracy", size=5)
    assert pruned.fit(X[own], Y[own]).kept_.tolist() == out_of_bag
    assert pruned.fit(X[new], Y[new]).kept_.tolist() == best(new, [(tree, []) for tree in forest.estimators_])
    assert pruned.set_params(pool=clone(forest)).fit(X[own], Y[own]).kept_.tolist() == out_of_bag


@pytest.mark.parametrize("method", SELECTIONS)
def test_the_kept_members_vote(method):
    pruned = Pruned(ExtraTreesClassifier(15, random_state=0), method=method, size=5).fit(X[:200], Y[:200])
    yes = [member.predict(X[200:]) == "yes" for member in pruned.pool_.members]
    assert len(yes) <= 5
    np.testing.assert_allclose(pruned.predict_proba(X[200:])[:, 1], np.average(yes, 0, pruned.weights_))
    assert pruned.score(X[200:], Y[200:]) > 0.7


def test_dropped_members_are_not_run():
    good, bad = DecisionTreeClassifier(max_depth=2).fit(X, Y), KNeighborsClassifier().fit(X, Y[::-1])
    pruned = Pruned([bad, good], size=1).fit(X, Y)
    bad.predict = None
    np.testing.assert_array_equal(pruned.predict(X), good.predict(X))


def test_grid_search_keeps_a_fitted_pool():
    bagging = BaggingClassifier(n_estimators=6, random_state=0).fit(X[:150], Y[:150])
    search = GridSearchCV(Pruned(bagging), {"size": [1, 3]}, cv=2, error_score="raise").fit(X[150:], Y[150:])
    assert all(member.estimator in bagging.estimators_ for member in search.best_estimator_.pool_.members)


def test_refuses_an_unknown_method():
    with pytest.raises(UsageError, match="accuracy, diversity, clustering, lexigarden; got 'best'"):
        Pruned(method="best").fit(X, Y)
