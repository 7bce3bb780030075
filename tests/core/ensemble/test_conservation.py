import json
import multiprocessing
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from metalgo.ensemble import Conserved, ModelStore, PortableModel
from metalgo.ensemble.selections import SELECTIONS
from metalgo.errors import InputError, UsageError
from metalgo.storage import archive

X, CODES = make_classification(300, 4, n_redundant=0, flip_y=0.2, class_sep=1.5, random_state=0)
Y = np.array(["no", "yes"])[CODES]
OLD, NEW = slice(200), slice(200, None)
FORESTS = [RandomForestClassifier(5, random_state=seed).fit(X[OLD], Y[OLD]) for seed in range(3)]


@pytest.fixture
def store(tmp_path):
    store = ModelStore(tmp_path / "store")
    for forest in FORESTS:
        store.add(forest, X[OLD])
    return store


def test_is_a_scikit_learn_estimator(conforms):
    forest = RandomForestClassifier(4, random_state=0)
    conforms(Conserved(method="accuracy", size=3, estimator=forest))


def test_a_jungle_counts_trees_and_a_super_ensemble_forests(store):
    trees = [tree.predict(X[NEW]) for forest in FORESTS for tree in forest.estimators_]
    forests = [forest.predict(X[NEW]) == "yes" for forest in FORESTS]
    fitted = [Conserved(store, method=method).fit(X[OLD], Y[OLD]) for method in ("jungle", "super-ensemble")]
    shutil.rmtree(store.folder)
    for model, votes in zip(fitted, (trees, forests), strict=True):
        np.testing.assert_allclose(model.predict_proba(X[NEW])[:, 1], np.mean(votes, axis=0))


@pytest.mark.parametrize("method", SELECTIONS)
def test_each_selection_chooses_out_of_bag(store, method):
    model = Conserved(store.folder, method=method, size=7).fit(X[OLD], Y[OLD])
    assert model.n_members_ <= 7 and model.score(X[NEW], Y[NEW]) > 0.7


def test_a_model_gets_no_credit_for_rows_it_learned_in_any_order_or_precision(tmp_path):
    store, line = ModelStore(tmp_path), LogisticRegression().fit(X[OLD], Y[OLD])
    store.add(memory := DecisionTreeClassifier(random_state=0).fit(X[OLD], Y[OLD]), X[OLD])
    store.add(line, X[OLD])
    for held_out, winner in ((True, line), (False, memory)):
        model = Conserved(store, method="accuracy", size=1, held_out=held_out)
        np.testing.assert_array_equal(model.fit(X[::-1].astype("f4"), Y[::-1]).predict(X), winner.predict(X))
    with pytest.raises(InputError, match="all 2 learned from"):
        Conserved(store, method="accuracy").fit(X[OLD], Y[OLD])


def test_labels_are_aligned_by_value(tmp_path):
    rows, store = [[0], [1]], ModelStore(tmp_path)
    for labels in ([10, 30], [20, 30], [20.0, 5.0]):
        store.add(DecisionTreeClassifier().fit(rows, labels), rows)
    model = Conserved(store).fit(rows, [20, 40])
    assert model.classes_.tolist() == [5, 10, 20, 30, 40] and model.predict(rows).tolist() == [20, 30]
    with pytest.raises(UsageError, match="labels like the models'"):
        Conserved(store).fit(rows, ["20", "30"])
    with pytest.raises(UsageError, match="text labels"):
        store.add(DecisionTreeClassifier().fit(rows, ["20", "30"]), rows)


def test_refuses_other_columns(store, tmp_path):
    with pytest.raises(UsageError, match=r"4 unnamed columns.*3 unnamed columns"):
        store.add(DecisionTreeClassifier().fit(X[:, :3], Y), X[:, :3])
    with pytest.raises(UsageError, match=r"shape \(300, 3\)"):
        Conserved(store).fit(X[:, :3], Y)
    frame, named = pd.DataFrame(X, columns=[*"abcd"]), ModelStore(tmp_path / "named")
    name, swapped = named.add(DecisionTreeClassifier().fit(frame, Y), frame), frame[[*"bacd"]]
    with pytest.raises(UsageError, match="another folder"):
        named.add(DecisionTreeClassifier().fit(swapped, Y), swapped)
    with pytest.raises(UsageError, match="in that order"):
        Conserved(named).fit(swapped, Y)
    with pytest.raises(UsageError, match="in that order"):
        Conserved(named).fit(X, Y).predict(swapped)
    shutil.copy(named.folder / f"{name}.model", store.folder)
    with pytest.raises(UsageError, match="another folder"):
        Conserved(store).fit(X, Y)


def test_refuses_part_of_the_training_rows_and_an_empty_store(tmp_path):
    with pytest.raises(UsageError, match="got only 50"):
        ModelStore(tmp_path).add(FORESTS[0], X[:50])
    with pytest.raises(UsageError, match="has none"):
        Conserved(tmp_path).fit(X, Y)


def test_the_same_model_is_kept_once(store):
    for _ in range(2):
        store.add(KNeighborsClassifier().fit(X, Y), X)
        store.add(RandomForestClassifier(5, random_state=0).fit(X[OLD], Y[OLD]), X[OLD])
    assert len(store) == 4


@pytest.mark.skipif(os.name != "posix", reason="needs fork and a umask")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_add_at_once_and_others_can_read(tmp_path):
    def add_all(forests):
        os.umask(0o002)
        for forest in forests:
            ModelStore(tmp_path / "shared").add(forest, X[OLD])

    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=add_all, args=[forests]) for forests in (FORESTS, FORESTS[:2])]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0]
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "shared").iterdir()] == [0o664] * 3
    assert Conserved(tmp_path / "shared").fit(X, Y).n_members_ == 15


def test_predictions_are_cached_by_the_content_of_the_rows(store, monkeypatch):
    name = store.add(FORESTS[0], X[OLD])
    expected = np.array(["no", "yes"])[[tree.predict(X).astype(int) for tree in FORESTS[0].estimators_]].T
    np.testing.assert_array_equal(store.predictions(name, X), expected)
    np.testing.assert_array_equal(store.predictions(name, X[::-1]), expected[::-1])
    for path in (store.folder / "predictions").iterdir():
        path.write_bytes(b"damaged")
    np.testing.assert_array_equal(store.predictions(name, X), expected)
    monkeypatch.delattr(PortableModel, "member_votes")
    np.testing.assert_array_equal(ModelStore(store.folder).predictions(name, np.asfortranarray(X)), expected)


def test_the_cache_drops_what_was_used_longest_ago(store):
    store, cache = ModelStore(store.folder, cache_bytes=2**17), store.folder / "predictions"  # two entries
    name, paths = next(iter(store)), []
    for rows in (1, 2):
        store.predictions(name, X[:rows])
        paths += set(cache.iterdir()) - set(paths)
        os.utime(paths[-1], (rows, rows))
    (draft := cache / ".draft-of-a-killed-writer.votes").write_bytes(b"half")
    os.utime(draft, (0, 0))
    for rows in (1, 3):
        store.predictions(name, X[:rows])
    assert [path.exists() for path in (*paths, draft)] == [True, False, False]
    assert len(list(cache.iterdir())) == 2 and len(store) == 3


def test_refuses_damaged_and_newer_entries_by_name(store):
    path = next(store.folder.glob("*.model"))
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UsageError, match=f"{path.name} is not a profile, or is damaged"):
        Conserved(store).fit(X, Y)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("profile.json", json.dumps({"format": 2}))
    with pytest.raises(UsageError, match=f"{path.name} has format 2, newer than 1"):
        Conserved(store).fit(X, Y)


@pytest.mark.parametrize(
    "change",
    [lambda array: array[:-1], lambda array: array[..., None], lambda array: array.astype(str)],
    ids=["short", "deep", "text"],
)
def test_refuses_each_array_of_a_wrong_shape_or_type_whatever_the_checksum(store, change):
    document, files = archive.read(path := next(store.folder.glob("*.model")))
    for name, data in files.items():
        archive.write(path, document, files | {name: archive.array_bytes(change(archive.array_from(data)))})
        with pytest.raises(UsageError, match="damaged"):
            store[path.stem]


def test_grid_search_leaves_the_store_as_it_is(store):
    model, grid = Conserved(store, estimator=FORESTS[0]), {"method": ["jungle", "accuracy"]}
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(X[NEW], Y[NEW])
    assert search.best_estimator_.n_members_ == 20 and len(store) == 3


def test_opens_a_store_of_format_1(tmp_path):
    """It holds three trees and a pipeline, fitted on x = 0 to 9 with "high" from 5. Never rebuild it."""
    store = shutil.copytree(Path(__file__).parent / "store_format_1", tmp_path / "store")
    rows, labels = pd.DataFrame({"x": [1.0, 8.5, -3, 12]}), ["low", "high", "low", "high"]
    model = Conserved(store, method="accuracy").fit(rows, labels)
    assert model.n_members_ == 4 and model.predict_proba(rows)[:, 0].tolist() == [0, 1, 0, 1]
    forest = next(name for name in ModelStore(store) if len(ModelStore(store)[name]) == 3)
    (store / f"{forest}.model").unlink()
    with pytest.raises(InputError, match="did not learn from"):
        Conserved(store, method="accuracy").fit(rows[:1], labels[:1])
