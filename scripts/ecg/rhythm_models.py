"""Rebuild the shipped rhythm profile: python -m scripts.ecg.rhythm_models."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import wfdb
from scipy.ndimage import gaussian_filter1d
from scripts.ecg.rhythm_beats import CACHE, ECG, detected

from metalgo import Profile
from metalgo.arrays import Floats, Integers
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import observe
from metalgo.models import BoostedTrees
from metalgo_ecg.conditioning import RATE, condition
from metalgo_ecg.io import open_recording, read_annotations
from metalgo_ecg.marks import within
from metalgo_ecg.rhythm import labelled_records
from metalgo_ecg.rhythm.engines import CLASSES, ENGINES, Case, fit_models
from metalgo_ecg.rhythm.profiles import APP, SHIPPED_PROFILE
from metalgo_ecg.rhythm.task import TASK, designs, f1
from metalgo_ecg.rhythm.ventricular import FRAME_S, HOP_S, frame_features
from metalgo_ecg.rhythm.windows import record_features, window_edges

DS1 = [path for path in sorted((ECG / "mitdb/ds1").glob("*.hea")) if path.stem not in ("118", "119")]


def in_af(path: Path, times_s: Floats) -> Floats:
    """Return 1 at the times when the rhythm notes say atrial fibrillation or flutter, else 0."""
    notes = wfdb.rdann(str(path.with_suffix("")), "atr")
    changes = [
        (at / notes.fs, note)
        for at, note in zip(notes.sample, notes.aux_note, strict=True)
        if note[:1] == "("
    ]
    state = np.array([0.0, *(note.startswith(("(AFIB", "(AFL")) for _, note in changes)])
    return state[np.searchsorted([at for at, _ in changes], times_s, side="right")]


def window_classes(path: Path) -> Integers:
    """Classes for a MIT-BIH record's windows, by rule from its labels; -1 where AF starts or stops."""
    labels, classes = read_annotations(path.with_suffix(".atr")), []
    af = in_af(path, labels.times_s)
    for start, stop in pairwise(window_edges(open_recording(path).duration_s)):
        inside = (labels.times_s >= start) & (labels.times_s < stop)
        share = af[inside].mean() if inside.any() else 0.5
        plain = (labels.symbols[inside] == "N").all() and 25 <= inside.sum() <= 50
        classes.append(1 if share > 0.7 else -1 if share > 0.1 else 0 if plain else 2)
    return np.array(classes)


def features(name: str, paths: list[Path]) -> Floats:
    if not (kept := CACHE / f"{name}.npy").exists():
        np.save(kept, np.concatenate([record_features(*detected(path)) for path in paths]))
    return np.asarray(np.load(kept))


def ventricular_trees() -> BoostedTrees:
    rng, time = np.random.default_rng(0), np.arange(16 * RATE) / RATE

    def frames(wave: Floats) -> Floats:
        return frame_features(condition(wave[None].astype(np.float32), RATE)[0])

    def drift() -> Floats:
        slow = gaussian_filter1d(rng.normal(size=len(time)), rng.uniform(10, 60))
        return np.asarray(slow / slow.std())

    yes, no = [], []
    for _ in range(900):
        phase = 2 * np.pi * np.cumsum(rng.uniform(2.7, 8) * (1 + 0.15 * rng.random() ** 2 * drift())) / RATE
        wave = np.sin(phase) + 0.35 * rng.random() ** 2 * np.sin(2 * phase + rng.uniform(0, 6))
        hiss = 10 ** rng.uniform(-4, -0.8) * rng.normal(size=len(time))
        yes.append(frames(wave * (1 + 0.4 * rng.random() ** 2 * drift()) + hiss))
        hertz = rng.choice([rng.uniform(0.1, 2), rng.uniform(14, 63), 50, 60])
        no.append(frames(np.sin(2 * np.pi * hertz * time) + hiss))
    for path in [*DS1, *sorted((ECG / "noise").glob("*.hea")), *sorted((ECG / "rhythm").glob("*.hea"))[::4]]:
        recording = open_recording(path, leads=range(2) if path.parent.name == "noise" else None)
        for lead in condition(recording.read(), recording.fs):
            table = frame_features(lead)
            if path.stem == "207":
                spans, starts = (
                    read_annotations(path.with_suffix(".atr")).unscored,
                    HOP_S * np.arange(len(table)),
                )
                begins, ends = within(starts + 0.5, spans), within(starts + FRAME_S - 0.5, spans)
                yes += 3 * [table[begins & ends]]
                table = table[~begins & ~ends]
            no.append(table[::2] if path in DS1 else table)
    targets = np.repeat([1.0, 0.0], [sum(map(len, yes)), sum(map(len, no))])
    return BoostedTrees.fit(np.concatenate([*yes, *no]), targets, trees=60, leaves=12)


def main() -> None:
    truths = labelled_records(ECG / "rhythm").truths
    table, classes = (
        features("rhythm", list(truths)),
        np.array([CLASSES.index(name) for name in truths.values()]),
    )
    more = np.concatenate([window_classes(path) for path in DS1])
    extra, more = features("ds1", DS1)[more >= 0], more[more >= 0]
    fold, observations = np.random.default_rng(0).permutation(len(table)) % 5, []
    for number in range(5):
        held = fold == number
        models = fit_models(np.r_[table[~held], extra], np.r_[classes[~held], more])
        cases, labels = [Case(row, models) for row in table[held]], [CLASSES[c] for c in classes[held]]
        observations.append(observe(ENGINES, cases, labels, [number] * len(cases)))
    evidence, patterns = Evidence.gather(observations, TASK), designs()
    scores = {
        name: [f1(row.counts, label) for label in CLASSES[:3]]
        for name, row in assess(evidence, [*ENGINES, *patterns]).items()
    }
    systems = {pattern.name: evidence.fitted(pattern) for pattern in patterns}
    settings = {
        "default": systems[max(systems, key=lambda name: sum(scores[name]))],
        "models": fit_models(np.r_[table, extra], np.r_[classes, more]),
        "ventricular": ventricular_trees(),
    }
    Profile(systems, APP, settings, {"f1": scores}).save(SHIPPED_PROFILE)


if __name__ == "__main__":
    main()
