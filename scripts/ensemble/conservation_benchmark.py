"""Conservation and pruning against one forest: `python -m scripts.ensemble.conservation_benchmark`.

Each set is cut into five folds. On each training side, ten forests of 100 trees go into a store, and every
method chooses by out-of-bag votes; each row is predicted once. A figure is the method's error less the mean
error of the ten forests, in points, with a 95% interval from resampling rows. `--scale` instead times a store
of 10,000 trees.
"""

import resource
import sys
import tempfile
from collections import defaultdict
from time import process_time

import numpy as np
import pandas as pd
from scripts.public_data import DATA
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from metalgo.arrays import Floats, Objects
from metalgo.ensemble import Conserved, ModelStore, Pruned
from metalgo.ensemble.selections import SELECTIONS
from metalgo.evaluate.intervals import interval, resampled_rates

SETS = ("credit_a", "diabetes", "ionosphere", "segment", "sonar", "vehicle")
FORESTS, KEPT = 10, 25
SIZES = {
    "jungle": 1.0,
    "super-ensemble": 1.0,
    "accuracy": 300,
    "diversity": 300,
    "clustering": 50,
    "lexigarden": 300,
}


def read(name: str) -> tuple[Floats, Objects]:
    frame = pd.read_csv(DATA / "tables" / "static" / f"{name}.csv.gz")
    labels = frame.pop("class").to_numpy(str)
    return pd.get_dummies(frame).to_numpy(float), labels


def errors(X: Floats, y: Objects) -> dict[str, Floats]:
    """Return each method's error on each row."""
    wrong: dict[str, Floats] = defaultdict(lambda: np.zeros(len(y)))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        known = X[train], y[train]
        forests = [RandomForestClassifier(random_state=seed).fit(*known) for seed in range(FORESTS)]
        rivals = [("one forest", forest) for forest in forests]
        with tempfile.TemporaryDirectory() as folder:
            for forest in forests:
                ModelStore(folder).add(forest, X[train])
            for method, size in SIZES.items():
                rivals.append((f"store: {method}", Conserved(folder, method=method, size=size).fit(*known)))
        for seed in range(3):
            small = RandomForestClassifier(KEPT, random_state=seed)
            rivals.append((f"{KEPT} trees, not chosen", small.fit(*known)))
            for method in SELECTIONS:
                pruned = Pruned(forests[seed], method=method, size=KEPT)
                rivals.append((f"{KEPT} of 100: {method}", pruned.fit(*known)))
        names = [name for name, _ in rivals]
        for name, model in rivals:
            wrong[name][test] += (model.predict(X[test]) != y[test]) / names.count(name)
    return wrong


def accuracy() -> None:
    table, excess = {}, []
    for name in SETS:
        wrong = errors(*read(name))
        rows = 100 * np.array([*wrong.values()])
        resampled = resampled_rates(rows, np.ones_like(rows), np.arange(rows.shape[1]))
        excess.append(resampled - resampled[0])
        means = rows.mean(axis=1)
        table[name] = dict(zip(wrong, [means[0], *(means[1:] - means[0])], strict=True))
    frame = pd.DataFrame(table)
    frame["mean"] = frame.mean(axis=1)
    frame["95%"] = ["", *("{:+.2f} to {:+.2f}".format(*interval(row)) for row in np.mean(excess, axis=0)[1:])]
    print(frame.round(2).to_string())


def scale() -> None:
    X, y = read("segment")
    with tempfile.TemporaryDirectory() as folder:
        store, adding = ModelStore(folder), 0.0
        for seed in range(100):
            forest, start = RandomForestClassifier(random_state=seed).fit(X, y), process_time()
            store.add(forest, X)
            adding += process_time() - start
        size = sum(path.stat().st_size for path in store.folder.iterdir())
        print(f"10,000 trees on {len(y):,} rows: {adding:.1f} s to add, {size / 1e6:.0f} MB on disk")
        for method, size in SIZES.items():
            start = process_time()
            model, chosen = Conserved(store, method=method, size=size).fit(X, y), process_time()
            model.predict(X)
            print(f"{method}: {chosen - start:.1f} s to fit, {process_time() - chosen:.2f} s to predict")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        scale() if "--scale" in sys.argv else accuracy()
