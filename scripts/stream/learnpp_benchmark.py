"""Measure Learn++ on data that does not drift: `python -m scripts.stream.learnpp_benchmark [PART ...]`.

The parts are `classes`, `missing`, `fusion` and `bound`. Figures are percentages, averaged over five seeds:
accuracy, its lowest value, and the expected calibration error of `predict_proba`.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scripts.public_data import DATA
from scripts.timing import timed
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from metalgo.arrays import Floats, Integers
from metalgo.evaluate.calibration import calibration
from metalgo.stream import DataFusion, LearnMF, LearnNC, LearnPP, LearnUDNC

SEEDS = range(5)
VIEWS = ("fac", "fou", "kar", "mor", "pix", "zer")

Figures = Iterator[dict[str, Any]]


def shuffled(name: str, seed: int) -> tuple[Floats, Integers]:
    table = pd.read_csv(DATA / "tables" / f"{name}.csv.gz")
    table = table.iloc[np.random.default_rng(seed).permutation(len(table))]
    return table.drop(columns="class").to_numpy(float), np.unique(table["class"], return_inverse=True)[1]


def measured(name: str, model: Any, X: Any, y: Integers) -> dict[str, Any]:
    probabilities = model.predict_proba(X)
    right = probabilities.argmax(axis=1) == y
    error = calibration(probabilities.max(axis=1), right).error
    return {"system": name, "accuracy": 100 * right.mean(), "calibration": 100 * error}


def classes(seed: int) -> Figures:
    """Optdigits: 30% is the test, and each third of the rest keeps only the classes that have arrived."""
    X, y = shuffled("static/optdigits", seed)
    test, training = np.split(np.arange(len(y)), [int(0.3 * len(y))])
    thirds = np.array_split(training, 3)
    arriving = [rows[y[rows] < count] for rows, count in zip(thirds, (6, 8, 10), strict=True)]
    apart = [training[y[training] == label] for label in range(10)]
    tree = DecisionTreeClassifier()
    for name, model, batches in [
        ("LearnPP, 10 trees a batch", LearnPP(tree, members_per_batch=10), arriving),
        ("LearnNC, 10 trees a batch", LearnNC(tree, members_per_batch=10), arriving),
        ("LearnNC, trees", LearnNC(tree), arriving),
        ("LearnPP", LearnPP(), arriving),
        ("LearnNC", LearnNC(), arriving),
        ("LearnUDNC", LearnUDNC(), arriving),
        ("LearnNC, one class a batch", LearnNC(), apart),
        ("LearnNC, two classes a batch", LearnNC(), [np.concatenate(apart[at::5]) for at in range(5)]),
    ]:
        model.set_params(random_state=seed)
        for rows in batches:
            model.partial_fit(X[rows], y[rows])
        yield measured(name, model, X[test], y[test])
    kept = np.concatenate(arriving)
    forest = RandomForestClassifier(random_state=seed).fit(X[kept], y[kept])
    yield measured("forest on all three batches", forest, X[test], y[test])


def missing(seed: int) -> Figures:
    """Optdigits: 1,500 rows train, and the rest are the test. Values go missing at random."""
    X, y = shuffled("static/optdigits", seed)
    chance = np.random.default_rng([seed, 1]).random(X.shape)
    for in_training, in_test in [(0, (0, 0.1, 0.2, 0.3, 0.5)), (0.2, (0.2,))]:
        forest = make_pipeline(SimpleImputer(), RandomForestClassifier(500, random_state=seed))
        for name, model in [("LearnMF", LearnMF(random_state=seed)), ("forest with means", forest)]:
            model.fit(np.where(chance < in_training, np.nan, X)[:1500], y[:1500])
            for share in in_test:
                case = f"{in_training:.0%} missing in training, {share:.0%} in test: {name}"
                yield measured(case, model, np.where(chance < share, np.nan, X)[1500:], y[1500:])


def fusion(seed: int) -> Figures:
    """The six views of mfeat: half the rows train, in two batches. Test rows lose views at random."""
    views = {name: shuffled(f"mfeat/{name}", seed)[0] for name in VIEWS}
    y = shuffled("mfeat/mor", seed)[1]
    chance = dict(zip(VIEWS, np.random.default_rng([seed, 1]).random((6, 1000, 1)), strict=True))
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    for name, model in [("default", DataFusion()), ("logistic", DataFusion(logistic, members_per_batch=10))]:
        model.set_params(random_state=seed)
        for rows in slice(500), slice(500, 1000):
            model.partial_fit({view: X[rows] for view, X in views.items()}, y[rows])
        for share in 0, 0.3:
            test = {view: np.where(chance[view] < share, np.nan, X[1000:]) for view, X in views.items()}
            yield measured(f"{name}, {share:.0%} of views absent", model, test, y[1000:])
        alone = [measured("", model, {view: X[1000:]}, y[1000:]) for view, X in views.items()]
        yield max(alone, key=lambda each: each["accuracy"]) | {"system": f"{name}, best view alone"}


def bound(seed: int) -> Figures:
    """Optdigits in 40 batches of 100 rows, with CPU milliseconds a batch early and late in the stream."""
    X, y = shuffled("static/optdigits", seed)
    for limit in 100, 300, None:
        model, times = LearnNC(max_members=limit, random_state=seed), []
        for rows in np.split(np.arange(4000), 40):
            times.append(1000 * timed(model.partial_fit, X[rows], y[rows])[1])
        pace = {"ms, batches 8-12": np.median(times[7:12]), "ms, last five": np.median(times[-5:])}
        yield measured(f"max_members={limit}", model, X[4000:], y[4000:]) | pace


PARTS: dict[str, Callable[[int], Figures]] = {
    part.__name__: part for part in (classes, missing, fusion, bound)
}

if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or PARTS:
            runs = pd.DataFrame([row for seed in SEEDS for row in PARTS[part](seed)]).groupby(
                "system", sort=False
            )
            print(runs.mean().assign(lowest=runs["accuracy"].min()).round(1).to_string(), flush=True)
