"""Measure `table fit` on ten public sets: `python -m scripts.table.benchmark [errors|peers|speed]`.

For each of five seeds, 30% of each class is held out, and is seen by nothing until the end. `errors` sets
the fitted model against the engine that made the fewest errors in its cross-validation. `peers` measures
scikit-learn's usual classifiers on the same splits. The same sets, under other seeds, guided the design.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scripts.public_data import DATA
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import metalgo_table

SEEDS = range(5)
TARGET = "class"

Measure = Callable[[pd.DataFrame, pd.DataFrame, int], dict[str, float]]


def our_errors(train: pd.DataFrame, test: pd.DataFrame, seed: int) -> dict[str, float]:
    model = metalgo_table.fit(train, TARGET, seed=seed, jobs=1)
    assert model.comparison is not None
    engines = [row for row in model.comparison.rows if row.kind == "engine"]
    best = min(engines, key=lambda row: row.errors).name
    predictions = model.predict(test)
    return {
        "best engine": float(np.mean(model.predict(test, best).labels != test[TARGET])),
        "fit": float(np.mean(predictions.labels != test[TARGET])),
        "fit expects": float(1 - predictions.confidence.mean()),
    }


def peer_errors(train: pd.DataFrame, test: pd.DataFrame, seed: int) -> dict[str, float]:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    known, unseen = encoder.fit_transform(train.drop(columns=TARGET)), encoder.transform(test)
    members = [
        ("forest", RandomForestClassifier(random_state=seed)),
        ("boosting", HistGradientBoostingClassifier(random_state=seed)),
        ("svm", SVC(C=10)),
    ]
    stack = StackingClassifier(members).fit(known, train[TARGET])
    said = {name: stack.classes_[member.predict(unseen)] for name, member in stack.named_estimators_.items()}
    said["stacking"] = stack.predict(unseen)
    return {name: float(np.mean(labels != test[TARGET])) for name, labels in said.items()}


def mean_errors(measure: Measure) -> pd.DataFrame:
    """Each set's errors in percent, as the mean over the seeds."""
    records = []
    for seed in SEEDS:
        for path in sorted((DATA / "tables" / "static").glob("*.csv.gz")):
            table = pd.read_csv(path)
            train, test = train_test_split(table, test_size=0.3, stratify=table[TARGET], random_state=seed)
            records.append({"set": path.name.removesuffix(".csv.gz"), **measure(train, test, seed)})
            print(seed, records[-1], flush=True)
    return 100 * pd.DataFrame(records).groupby("set").mean()


def errors() -> None:
    table = mean_errors(our_errors)
    ratios, losses = table["fit"] / table["best engine"], table["fit"] - table["best engine"]
    print(table.assign(ratio=ratios).round(2))
    print(f"Mean ratio {ratios.mean():.3f}; worst set {losses.idxmax()}, {losses.max():+.2f} points")


def peers() -> None:
    print(mean_errors(peer_errors).round(2))


def speed() -> None:
    for classes in (2, 10):
        rows, labels = make_classification(2500, 50, n_informative=20, n_classes=classes, random_state=0)
        started = time.perf_counter()
        metalgo_table.fit(pd.DataFrame(rows).assign(**{TARGET: labels}), TARGET)
        print(f"2,500 rows, 50 columns, {classes} classes: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (errors, peers, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="errors")
    parts[parser.parse_args().part]()
