"""Build the shipped ECG profile from the trained networks: `python -m scripts.ecg.profile`.

Every output that the profile learns from comes from networks that never saw that patient or that noise.
"""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scripts.ecg import corpus
from scripts.ecg.augment import SOURCE_RATE
from scripts.public_data import BUILD

from metalgo import Engine, Pattern, Profile
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation
from metalgo_ecg.engines import ENGINES, QUALITY
from metalgo_ecg.evaluation import assess_by_tier, fitted_profile, observe_recording
from metalgo_ecg.io import Annotations, Recording, as_recording, open_recording, read_annotations
from metalgo_ecg.networks import SHIPPED
from metalgo_ecg.profiles import SHIPPED_PROFILE
from metalgo_ecg.systems import designs, noise_tiers
from metalgo_ecg.task import BeatTask, by_recording, found_beats

NOISE_LEVELS_DB = (12, 6, 0, -6)
Case = tuple[Recording, Annotations]


def held_out_evidence() -> Evidence:
    """Bedside and dry-electrode records, and arrhythmia records both clean and under recorded noise."""
    paths = [
        (path, fold)
        for folder in ("icu", "dry")
        for fold in corpus.FOLDS
        for path in corpus.fold(folder, fold)
    ]
    paths += [(path, number % 2) for number, path in enumerate(corpus.arrhythmia_records(validation=True))]
    parts = Parallel(-1)(delayed(_observe)(path, fold) for path, fold in paths)
    return Evidence.gather([observation for part in parts for observation in part], BeatTask())


def realigned(evidence: Evidence) -> Evidence:
    """Some bedside labels are up to 0.2 s late. Fitting to those would teach dropping true beats."""
    said, truths = evidence.trial(ENGINES["deep"]).outputs, evidence.truths.copy()
    for part, labels in by_recording(evidence.truths):
        windows = list(evidence.items[part])
        if any(file.parent.name == "icu" for file in windows[0].strip.recording.files):
            found = found_beats(windows, said[part])
            truths[part] = replace(
                labels, times_s=corpus.realigned(labels.times_s, found.times_s, found.confidence, 0.22)
            )
    return Evidence(evidence.run, evidence.items, truths, evidence.groups)


def shipped_designs() -> tuple[Engine, Sequence[Pattern]]:
    tiers = noise_tiers()
    return tiers, designs(tiers)


def _observe(path: Path, fold: int) -> list[Observation]:
    labels = read_annotations(path.with_suffix(".atr"))
    cases = [(open_recording(path, leads=[0]), labels)]
    if path.parent.parent.name == "mitdb":
        cases += [(open_recording(path), labels), *_with_noise(path)]
    engines, group, networks = [QUALITY, *ENGINES.values()], str(path), BUILD / "ecg" / f"fold{fold}"
    return [seen for case in cases for seen in observe_recording(*case, engines, group, networks)]


def _with_noise(path: Path) -> Iterator[Case]:
    source = max(corpus.labelled([path]), key=lambda stretch: len(stretch.beats))
    (motion,), (muscle,), _ = corpus.recorded_noises(0.75, 1)
    rng = np.random.default_rng(int(path.stem))
    for noise, leads in ((motion, 1), (motion, 2), (muscle, 1)):
        for level in NOISE_LEVELS_DB:
            start = rng.integers(source.signal.shape[1] - noise.shape[1])
            signal = source.signal[:leads, start : start + noise.shape[1]]
            recording = as_recording(signal + noise[:leads] * 10 ** (-level / 20) / np.sqrt(8), SOURCE_RATE)
            times = source.beats - start / SOURCE_RATE
            times = times[(times >= 0) & (times < recording.duration_s)]
            yield recording, Annotations(times, np.full(len(times), "N"), np.empty((0, 2)), SOURCE_RATE)


def build(evidence: Evidence) -> Profile:
    tiers, patterns = shipped_designs()
    systems = [*ENGINES.values(), *patterns]
    comparison = assess_by_tier(evidence, systems, tiers)
    for name, table in {"all": comparison, **comparison.categories}.items():
        print(name, table.rows[0].out_of, table, sep="\n")
    figures = {"error": {name: row.error for name, row in comparison.items()}}
    return fitted_profile(evidence, systems, patterns[-1], tiers, figures)


if __name__ == "__main__":
    for network in (BUILD / "ecg" / "final").glob("*.onnx"):
        shutil.copy(network, SHIPPED)
    build(realigned(held_out_evidence())).save(SHIPPED_PROFILE)
