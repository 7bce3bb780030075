"""Drift with labels: `python -m scripts.stream.drift_benchmark [river] [pruning] [imbalance]`.

Every figure is test-then-train, on one thread. `river` runs both sides in an environment under `build/`, in
turns, and gives mean accuracy and median processor time over three seeds. The settings were chosen on the
first third of `weather`, on `elec2`, and on other draws of the first three simulated streams.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from scripts.peers import rerun_beside
from scripts.public_data import DATA
from scripts.speed.recipes import AdaptiveForest
from scripts.timing import timed
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from metalgo.arrays import Floats, Integers
from metalgo.stream import LearnCDS, LearnNIE, LearnNSE, prequential

BATCH_SIZES = {"weather": 120, "elec2": 336, "keystroke": 50, "2cdt": 120}
SIMULATED = ("sea", "checkerboard", "recurring")
ROWS = 12_000
RARE_SHARE = 0.05

Rows = Iterator[dict[str, Any]]


def stream(name: str) -> tuple[Floats, Integers]:
    if name not in SIMULATED:
        table = pd.read_csv(DATA / "tables" / "streams" / f"{name}.csv.gz")
        codes = np.unique(table.pop("class"), return_inverse=True)[1]
        return np.ascontiguousarray(table, float), codes
    random, times = np.random.default_rng(0), np.arange(ROWS) / ROWS
    if name == "sea":  # after Street and Kim: a threshold that jumps three times, and 10% of labels wrong
        X = random.uniform(0, 10, (ROWS, 3))
        y = (X[:, 0] + X[:, 1] < np.repeat([8, 9, 7, 9.5], ROWS // 4)) ^ (random.random(ROWS) < 0.1)
    elif name == "checkerboard":  # which makes half a turn
        X = random.uniform(-1, 1, (ROWS, 2))
        turned = 1.5 * (X @ [1, 1j]) * np.exp(-1j * np.pi * times)
        y = (np.floor(turned.real) + np.floor(turned.imag)) % 2
    else:  # three planes in ten dimensions take turns
        X = random.normal(size=(ROWS, 10))
        y = (X * random.normal(size=(3, 10))[(10 * times).astype(int) % 3]).sum(axis=1) > 0
    return X, y.astype(int)


def race(name: str, seed: int) -> Rows:
    seconds = []

    def timing(follow: Callable[[Any], Any], models: Iterable[Any]) -> Iterator[Any]:
        for model in models:
            outcome, spent = timed(follow, model)
            seconds.append(spent)
            yield outcome

    learners = {
        "LearnNSE()": LearnNSE(random_state=seed),
        "River": AdaptiveForest(seed),
        "naive Bayes NSE": LearnNSE(GaussianNB()),
    }
    X, y = stream(name)
    history = prequential(learners, X, y, batch_size=BATCH_SIZES.get(name, 120), mapper=timing)
    later = history.sizes * (history.starts >= len(y) / 3)
    for score, spent in zip(history.values(), [*seconds, 0], strict=True):
        row = {"stream": name, "system": score.name, "whole %": 100 * score.accuracy, "seconds": spent}
        yield row | {"last two thirds %": 100 * np.average(score.by_batch, weights=later)}


def river() -> pd.DataFrame:
    list(race("keystroke", 0))  # loads the compiled code
    runs = pd.DataFrame(row for name in (*BATCH_SIZES, *SIMULATED) for s in range(3) for row in race(name, s))
    summary = {"whole %": "mean", "last two thirds %": "mean", "seconds": "median"}
    return runs.groupby(["stream", "system"], sort=False).agg(summary)


def pruning() -> pd.DataFrame:
    """Accuracy, %, with the default number of members and with all of them."""
    rows = {}
    for name in ("weather", "elec2", *SIMULATED):
        for kind, member in {
            "default": None,
            "bayes": GaussianNB(),
            "tree": DecisionTreeClassifier(),
        }.items():
            learners = {
                "pruned": LearnNSE(member, random_state=0),
                "all": LearnNSE(member, max_members=None, random_state=0),
            }
            history = prequential(learners, *stream(name), batch_size=BATCH_SIZES.get(name, 120))
            rows[name, kind] = {score.name: 100 * score.accuracy for score in history.values()}
    return pd.DataFrame(rows).T


def imbalance() -> pd.DataFrame:
    """Minority F1, %, in batches of 200, with class 1 thinned to one row in twenty."""
    members = {
        "default": None,
        "bayes": GaussianNB(),
        "tree": DecisionTreeClassifier(random_state=0),
        "logistic": LogisticRegression(solver="newton-cholesky"),
    }
    rows = {}
    for name in ("weather", "elec2", "2cdt", *SIMULATED):
        X, y = stream(name)
        chance = RARE_SHARE / (1 - RARE_SHARE) * (y == 0).sum() / y.sum()
        kept = (y == 0) | (np.random.default_rng(1).random(len(y)) < chance)
        for kind, member in members.items():
            learners = {
                each.__name__: each(member, random_state=0) for each in (LearnNSE, LearnCDS, LearnNIE)
            }
            history = prequential(learners, X[kept], y[kept], batch_size=200)
            rows[kind, name] = {score.name: 100 * score.minority_f1 for score in history.values()}
    table = pd.DataFrame(rows).T
    for kind in members:
        table.loc[(kind, "mean"), :] = table.xs(kind).mean()
    return table.sort_index()


def main() -> None:
    parts = {"river": river, "pruning": pruning, "imbalance": imbalance}
    chosen = sys.argv[1:] or parts
    if "river" in chosen and not find_spec("river"):
        sys.exit(rerun_beside("river"))
    with threadpool_limits(1):
        for name in chosen:
            print(parts[name]().round(3 if name == "river" else 1).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
