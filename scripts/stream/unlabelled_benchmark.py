"""Measure drift without labels: python -m scripts.stream.unlabelled_benchmark {public,simulated,detector}."""

import argparse
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scripts.public_data import DATA
from scripts.stream.simulated_drift import Array, Batches, simulated_streams
from sklearn.neighbors import KNeighborsClassifier

from metalgo.stream import Compose, FastCompose, HellingerDetector, LevelIW

BATCH_ROWS = {"1cdt": 160, "2cdt": 160, "ug_2c_2d": 1000, "keystroke": 200}
METHODS: dict[str, Callable[[int], Any]] = {
    "static 1-NN": lambda seed: KNeighborsClassifier(1),
    "FAST": lambda seed: FastCompose(random_state=seed),
    "COMPOSE": lambda seed: Compose(random_state=seed),
    "alpha shapes": lambda seed: Compose(core="alpha_shape", random_state=seed),
    "LEVEL-IW": lambda seed: LevelIW(random_state=seed),
}
DISTRIBUTIONS: dict[str, Callable[[Array], Array]] = {
    "normal": lambda X: X,
    "skewed": lambda X: np.exp(2 * X),
    "discrete": lambda X: np.floor(np.abs(X)),
    "correlated": lambda X: 0.2 * X + X[:, :1],
    "gaps": lambda X: np.where(X > 1, np.nan, X),
}


def public_streams(seed: int) -> dict[str, Batches]:
    streams = {}
    for name, size in BATCH_ROWS.items():
        table = pd.read_csv(DATA / "tables" / "streams" / f"{name}.csv.gz")
        y, X = table.pop("class").to_numpy(), table.to_numpy()
        streams[name] = [(X[at : at + size], y[at : at + size]) for at in range(0, len(X), size)]
    return streams


def accuracy(model: Any, batches: Batches) -> float:
    """The percentage of right labels after the first batch, which alone shows its own."""
    model.fit(*batches[0])
    follows = hasattr(model, "partial_fit")
    hits = [(model.partial_fit(X).labels_ if follows else model.predict(X)) == y for X, y in batches[1:]]
    return 100 * float(np.hstack(hits).mean())


def compare(streams: Callable[[int], dict[str, Batches]], methods: list[str], seeds: list[int]) -> None:
    scores = pd.DataFrame(
        {"stream": name} | {method: accuracy(METHODS[method](seed), batches) for method in methods}
        for seed in seeds
        for name, batches in streams(seed).items()
    )
    print(scores.groupby("stream", sort=False).agg(["mean", "min"]).round(2).to_string())


def alarms(batches: Array, seed: int) -> list[bool]:
    detector = HellingerDetector(random_state=seed)
    return [detector.update(batch) for batch in batches][1:]


def measure_detector(seeds: list[int]) -> None:
    random = np.random.default_rng(seeds)
    records = [
        {"data": name, "rows": rows, "features": features, "early": index < 3, "alarm": 100 * alarm}
        for name, rows, features, seed in product(DISTRIBUTIONS, (10, 50, 300), (1, 5, 20), seeds)
        for draws in [random.normal(size=(21, rows, features))]
        for index, alarm in enumerate(alarms(np.stack([DISTRIBUTIONS[name](X) for X in draws]), seed))
    ]
    table = pd.DataFrame(records)
    print(f"False alarms: {table['alarm'].mean():.2f}% of {len(table)} batches")
    for column in ("data", "rows", "features", "early"):
        print(table.groupby(column)["alarm"].mean().round(2).to_dict())

    print("One of five features moves after 5 batches of 200; the shift is in standard deviations.")
    shifts = {f"step of {step}": np.full(15, step) for step in (0.25, 0.5, 1)}
    for name, shift in (shifts | {"0.05 a batch": 0.05 * np.arange(1, 16)}).items():
        runs = random.normal(size=(5 * len(seeds), 20, 200, 5))
        runs[:, 5:, :, 0] += shift[:, None]
        raised = np.array([alarms(run, seed)[4:] for seed, run in enumerate(runs)])
        found = raised.any(axis=1)
        delay = np.median(raised[found].argmax(axis=1))
        print(f"{name}: {raised[:, 0].mean():.0%} at once, {found.mean():.0%} in 15, median delay {delay:g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["public", "simulated", "detector"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    options = parser.parse_args()
    if options.part == "detector":
        measure_detector(options.seeds)
    else:
        compare(
            public_streams if options.part == "public" else simulated_streams, options.methods, options.seeds
        )


if __name__ == "__main__":
    main()
