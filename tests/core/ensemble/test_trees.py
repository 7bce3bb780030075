from dataclasses import asdict, replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from metalgo.ensemble.trees import Trees
from metalgo.errors import InputError

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(900, 4)), RANDOM.integers(3, size=900)
X[RANDOM.random(X.shape) < [0.2, 0.2, 0, 0]] = np.nan
FOREST = RandomForestClassifier(5, min_samples_leaf=2, random_state=0).fit(X[:200], Y[:200])
TREES = Trees.of(FOREST.estimators_)


@pytest.mark.parametrize("forest", [FOREST, ExtraTreesClassifier(5, random_state=0).fit(X[:200], Y[:200])])
@pytest.mark.parametrize("rows", [X, X[:1], X[:200, ::-1]])
def test_trees_answer_as_scikit_learn_does(forest, rows):
    trees = Trees.of(forest.estimators_)
    assert np.array_equal(trees.votes(rows).T, [tree.predict(rows) for tree in forest])
    assert np.allclose(trees.scores(rows).swapaxes(0, 1), [tree.predict_proba(rows) for tree in forest])
    assert np.allclose(trees.mean_scores(rows), forest.predict_proba(rows))


def test_thresholds_between_adjacent_floats_split_exactly():
    rows = 1000 + np.arange(9)[:, None] * np.spacing(np.float32(1000))
    tree = DecisionTreeClassifier().fit(rows, np.arange(9) % 2)
    assert Trees.of([tree]).votes(rows).ravel().tolist() == (np.arange(9) % 2).tolist()


def test_subsets_join_and_survive_as_arrays():
    shuffled = Trees(**asdict(Trees.joined([TREES[[4, 0]], TREES[1:3]])))
    assert len(shuffled) == 4
    assert (shuffled.votes(X) == TREES.votes(X)[:, [4, 0, 1, 2]]).all()


def test_nothing_is_read_out_of_bounds():
    with pytest.raises(InputError, match="at least 4 columns"):
        TREES.votes(X[:, :2])
    with pytest.raises(InputError, match="do not describe"):
        replace(TREES, steps=TREES.steps * 1000)
