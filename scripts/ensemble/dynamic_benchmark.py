"""Dynamic selection against DESlib: `python -m scripts.ensemble.dynamic_benchmark [SET ...]`.

DESlib cannot fit with today's scikit-learn, so the script makes an environment with 1.6.1 under `build/`
and runs both sides there, in turns, on one thread, with the same members and rows.

Each set is split into a quarter for the members, a quarter for validation and half for testing. Agreement
is counted on the test rows. Those are drawn again, to 5,000, for timing. A row is a tie if its neighbours
or their order depend on how equal distances are broken, or if no member has any competence under KNORA-U.
Ties among the validation rows also shift what META-DES learns, and are not set aside.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from scripts.peers import rerun_beside
from scripts.public_data import DATA
from scripts.timing import timed
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from metalgo.arrays import Floats, Mask
from metalgo.ensemble.dynamic import DynamicSelection

SETS = ("phoneme", "magic", "satimage", "segment", "vehicle")
BATCH = 5000


def peers() -> dict[str, Any]:
    from deslib import dcs, des  # type: ignore[import-not-found]

    return {
        "ola": dcs.OLA,
        "knora-e": des.KNORAE,
        "knora-u": des.KNORAU,
        "des-p": des.DESP,
        "meta-des": des.METADES,
    }


def seconds(calls: list[Callable[[Floats], Any]], batches: list[Floats]) -> Floats:
    """Each call's median processor time, over three turns at all the batches."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(3):
        for call, own in zip(calls, times, strict=True):
            own += [timed(call, rows)[1] for rows in batches]
    return np.median(times, axis=1)


def tied(points: Floats, queries: Floats, count: int) -> Mask:
    distances, _ = NearestNeighbors(n_neighbors=count + 1).fit(points).kneighbors(queries)
    return np.asarray(np.isclose(distances[:, 1:], distances[:, :-1], rtol=1e-9).any(axis=1))


def ties(ours: DynamicSelection, validation: Floats, truth: Any, test: Floats) -> Mask:
    trace, doubtful = ours.explain(test), tied(validation, test, ours.n_neighbors)
    if ours.rule == "knora-u":
        doubtful |= ~(ours.pool_.votes(validation) == truth[:, None])[trace.neighbours].any(axis=(1, 2))
    if ours.rule == "meta-des":
        known, asked = (ours.pool_.scores(rows).reshape(len(rows), -1) for rows in (validation, test))
        doubtful |= tied(known, asked, 5)
    return doubtful & ~trace.unanimous


def measure(name: str) -> Iterator[dict[str, Any]]:
    table = pd.read_csv(DATA / "tables" / "static" / f"{name}.csv.gz").dropna()
    y = np.unique(table.pop("class"), return_inverse=True)[1]
    X = np.ascontiguousarray(StandardScaler().fit_transform(table))
    known, test = train_test_split(np.arange(len(y)), test_size=0.5, stratify=y, random_state=0)
    taught, judged = train_test_split(known, test_size=0.5, stratify=y[known], random_state=0)
    batch = X[np.resize(test, BATCH)]
    for kind, member in {
        "trees": None,
        "perceptrons": Perceptron(),
        "logistic": LogisticRegression(),
    }.items():
        pool = BaggingClassifier(member, n_estimators=100, random_state=0).fit(X[taught], y[taught])
        for rule, peer in peers().items():
            if kind == ("perceptrons" if rule == "meta-des" else "logistic"):
                continue  # DESlib's META-DES needs probabilities, so logistic members stand in
            for pruning in (False, True):
                theirs = peer(pool, DFP=pruning, n_jobs=1).fit(X[judged], y[judged])
                ours = DynamicSelection(pool, rule, frienemy_pruning=pruning).fit(X[judged], y[judged])
                same = ours.predict(X[test]) == theirs.predict(X[test])
                clear = ~ties(ours, X[judged], y[judged], X[test])
                row = {"set": name, "pool": kind, "rule": rule, "fire": pruning, "agree %": 100 * same.mean()}
                row |= {"ties %": 100 * (1 - clear.mean()), "ties aside %": 100 * same[clear].mean()}
                if not pruning or rule == "knora-e":
                    for label, batches in (("batch", [batch]), ("row", np.split(batch[:9], 9))):
                        slow, fast = seconds([theirs.predict, ours.predict], batches)
                        row |= {f"{label} ms": 1000 * fast, f"{label} speed-up": slow / fast}
                yield row


def main() -> None:
    if not find_spec("deslib"):
        sys.exit(rerun_beside("deslib"))
    warnings.simplefilter("ignore")  # DESlib's use of deprecated methods
    with threadpool_limits(1):
        for name in sys.argv[1:] or SETS:
            print(pd.DataFrame(measure(name)).round(2).to_string(index=False, na_rep=""), flush=True)


if __name__ == "__main__":
    main()
