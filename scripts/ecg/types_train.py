"""Rebuild the beat-type classifiers and their profile: `python -m scripts.ecg.types_train`.

Run `types_ectopy` first. Its network saw these records, so only that script's S figures are out of fold.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scripts.ecg.corpus import records
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from metalgo import Profile
from metalgo.arrays import Floats
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import observe
from metalgo.models import BoostedTrees
from metalgo_ecg.beat_types.cases import labelled_beats
from metalgo_ecg.beat_types.engines import COLUMNS, WEIGHTS, classifiers, shipped_engines
from metalgo_ecg.beat_types.features import DESCRIPTION, LEADS, WIDTH
from metalgo_ecg.beat_types.systems import APP, SHIPPED_PROFILE, designs
from metalgo_ecg.beat_types.task import CLASSES, TASK, f1
from metalgo_ecg.conditioning import Signal
from metalgo_ecg.io import open_recording, read_annotations

Case = tuple[Signal, NDArray[np.str_]]
FOLDS = 4
MOST = {"N": 900, "S": 150, "V": 250, "F": 40, "Q": 150}  # beats from one record, so that none dominates
JITTER = 0.3  # in standard deviations of each feature


def train(cases: Sequence[Case]) -> dict[str, Floats]:
    random, tables, labels = np.random.default_rng(0), [], []
    for table, classes in cases:
        for number, name in enumerate(CLASSES):
            chosen = random.permutation(table[(classes == name) & np.isfinite(table[:, 0, 0])])[: MOST[name]]
            tables.append(chosen.reshape(-1, WIDTH))
            labels += [number] * (len(chosen) * LEADS)
    rows = np.concatenate(tables)[:, DESCRIPTION]
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    weights: dict[str, NDArray[Any]] = {}
    for number, name in enumerate(CLASSES):
        trees = BoostedTrees.fit(rows, np.equal(labels, number).astype(float), trees=80, leaves=8)
        weights[f"trees{name}"] = np.frombuffer(trees.onnx or b"", np.uint8)
    rows = (rows - centre) / spread + JITTER * random.standard_normal(rows.shape, np.float32)
    for name, columns in COLUMNS.items():
        model = MLPClassifier((48,), alpha=0.05, batch_size=512, learning_rate_init=0.005, max_iter=12)
        model.set_params(random_state=0).fit(rows[:, columns], labels)
        inner = model.coefs_[0] / spread[columns, None]
        parts = inner, model.intercepts_[0] - centre[columns] @ inner, model.coefs_[1], model.intercepts_[1]
        weights |= {f"{name}{number}": part for number, part in enumerate(parts)}
    return weights


def out_of_fold(cases: Sequence[Case]) -> Evidence:
    """What classifiers that never saw a record say of it, from both leads and from the first alone."""
    observations = []
    for fold in range(FOLDS):
        engines = classifiers(train([case for n, case in enumerate(cases) if n % FOLDS != fold]))
        for number in range(fold, len(cases), FOLDS):
            table, classes = cases[number]
            table = table.copy()
            table[len(table) // 2 :, 1] = table[len(table) // 2 :, 0]
            observations.append(observe(engines, table, classes.tolist(), [number] * len(table)))
    return Evidence.gather(observations, TASK, folds=3)


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is meant
    paths = records("mitdb/ds1") + records("mitdb/paced")
    cases = [labelled_beats(open_recording(p), read_annotations(p.with_suffix(".atr"))) for p in paths]
    np.savez_compressed(WEIGHTS, allow_pickle=False, **train(cases))
    evidence, patterns = out_of_fold(cases), designs(())
    systems = {system.name: evidence.fitted(system) for system in patterns}
    comparison = assess(evidence, [*shipped_engines(), *patterns])
    for row in comparison.rows:
        print(f"{row.name:28} error {row.error:.4f}  V {f1('V', row):.3f}  S {f1('S', row):.3f}")
    # Only patterns compete: with so few patients, one engine's lead may rest on one record.
    merits = {row.name: f1("V", row) + f1("S", row) - row.error for row in comparison.rows}
    best = max(systems, key=merits.__getitem__)
    Profile(systems, APP, {"default": systems[best]}).save(SHIPPED_PROFILE)
    print(f"default: {best}")


if __name__ == "__main__":
    main()
