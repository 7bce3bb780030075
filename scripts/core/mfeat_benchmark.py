"""Combine the six views of the UCI Multiple Features digits: `python -m scripts.core.mfeat_benchmark`.

Each view's engine is a standardised logistic regression. For each of five seeds, half the rows are held out.
Patterns are fitted and chosen on out-of-fold outputs of the training half, and measured once on the rest.
"""

import numpy as np
import pandas as pd
from scripts.public_data import DATA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from metalgo.architect.catalogue import applicable
from metalgo.arrays import Floats, Integers
from metalgo.evaluate.cases import Cases, as_engines, gather

VIEWS = ("fac", "fou", "kar", "mor", "pix", "zer")
SEEDS = range(5)


def view_scores(features: Floats, digits: Integers, training: Integers) -> Floats:
    """Class probabilities for every row, each from a model that has seen neither it nor a held-out row."""
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    known = features[training], digits[training]
    scores: Floats = model.fit(*known).predict_proba(features)
    scores[training] = cross_val_predict(model, *known, method="predict_proba")
    return scores


def measure(views: dict[str, Floats], digits: Integers, seed: int) -> dict[str, float]:
    """Each system's error on the held-out half."""
    rows = np.arange(len(digits))
    training, _ = train_test_split(rows, test_size=0.5, stratify=digits, random_state=seed)
    cases = Cases(None, digits)
    engines = as_engines({name: view_scores(view, digits, training) for name, view in views.items()}, cases)
    evidence, is_training = gather(engines, cases), np.isin(rows, training)
    seen, held_out = evidence[is_training], evidence[~is_training]

    patterns = applicable(engines, seen)
    errors = {
        system.name: held_out.trial(seen.fitted(system)).losses.rate for system in (*engines, *patterns)
    }
    chosen = min(patterns, key=lambda pattern: seen.trial(pattern).losses.rate)
    print(f"seed {seed}: chose {chosen.name}")
    return errors | {"best view": min(errors[name] for name in views), "chosen pattern": errors[chosen.name]}


def main() -> None:
    tables = {name: pd.read_csv(DATA / "tables" / "mfeat" / f"{name}.csv.gz") for name in VIEWS}
    digits = tables[VIEWS[0]]["class"].to_numpy()
    views = {name: table.drop(columns="class").to_numpy(float) for name, table in tables.items()}
    with threadpool_limits(1):
        errors = 100 * pd.DataFrame({f"seed {seed}": measure(views, digits, seed) for seed in SEEDS})
    print("\nError % on the held-out half (floor 2.0, aim 1.5)")
    print(errors.assign(mean=errors.mean(axis=1)).to_string(float_format="%.2f"))


if __name__ == "__main__":
    main()
