"""A drift alarm calls the architect, which replaces the deployed pattern.

    python examples/drift_alarm.py

Five simulated sensors each have a classifier of their own. Half-way along the stream, three of the sensors
come loose and report noise.
"""

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from metalgo import Architect, Cases
from metalgo.stream import Redeployer

SENSORS, LOOSE, BATCH, BATCHES = 5, 3, 200, 24


def readings(random: np.random.Generator, rows: int, loose: int = 0) -> tuple[np.ndarray, np.ndarray]:
    state = random.integers(3, size=rows)
    signals = 2.5 * state[:, None] + random.normal(size=(rows, SENSORS))
    signals[:, :loose] = random.normal(4, 3, size=(rows, loose))
    return signals, state


def main(seed: int = 0) -> dict[str, float]:
    random = np.random.default_rng(seed)
    training = readings(random, 500)
    engines = {
        f"sensor {n}": make_pipeline(make_column_transformer(("passthrough", [n])), GaussianNB()).fit(
            *training
        )
        for n in range(SENSORS)
    }
    first = readings(random, 1000)
    fixed, watched = Architect(Cases(*first)), Redeployer(engines).partial_fit(*first)
    print(f"At first: {fixed.ingest(engines).system.name}")

    systems: dict[str, Architect | Redeployer] = {"without the alarm": fixed, "with the alarm": watched}
    errors = dict.fromkeys(systems, 0.0)
    for batch in range(BATCHES):
        X, y = readings(random, BATCH, LOOSE if batch >= BATCHES // 2 else 0)
        for name, system in systems.items():
            errors[name] += float(np.mean(system.predict(X) != y)) / BATCHES
        if watched.partial_fit(X, y).searched_:
            cause = "drift alarm" if watched.alarm_ else "more rows have come"
            print(f"Batch {batch}, {cause}: {watched.decision_.system.name}")
    for name, error in errors.items():
        print(f"Error {name}: {error:.1%}")
    return errors


if __name__ == "__main__":
    main()
