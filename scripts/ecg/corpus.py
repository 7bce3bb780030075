"""The fit parts of the public ECG sets, as sources and noises for training strips."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soxr
from scipy.ndimage import uniform_filter1d
from scripts.ecg.augment import SOURCE_RATE, Source, Times
from scripts.public_data import DATA

from metalgo_ecg.conditioning import Signal
from metalgo_ecg.io import open_recording, read_annotations

ECG = DATA / "ecg"
FOLDS = (0, 1)
# Left out of the networks that the decisioner is fitted on, with the end of each noise recording.
VALIDATION_RECORDS = ("106", "114", "203", "223", "104")
Detector = Callable[[Signal], tuple[Times, Times]]  # a signal at SOURCE_RATE to beat times and probabilities


def records(folder: str) -> list[Path]:
    # 118 and 119 are the hearts of the noise stress test, which is a report set.
    return [
        path
        for path in sorted((ECG / folder).glob("*.hea"))
        if not (folder == "mitdb/ds1" and path.stem in ("118", "119"))
    ]


def fold(folder: str, number: int) -> list[Path]:
    return records(folder)[number :: len(FOLDS)]


def arrhythmia_records(*, validation: bool) -> list[Path]:
    paths = records("mitdb/ds1") + records("mitdb/paced")
    return [path for path in paths if (path.stem in VALIDATION_RECORDS) == validation]


def labelled(paths: list[Path], realign: Detector | None = None) -> list[Source]:
    return [source for path in paths for source in _scored_stretches(path, realign)]


def model_labelled(detect: Detector) -> tuple[list[Source], list[Signal]]:
    """Single-lead recordings that a first model labels with confidence, and noisy ones less their beats."""
    sources, noises = [], []
    with (ECG / "rhythm" / "labels.csv").open() as table:
        rows = list(csv.DictReader(table))
    for row in rows:
        signal = _load(ECG / "rhythm" / f"{row['record']}.hea")
        times, probability = detect(signal)
        if row["rhythm"] == "~":
            noises.append(_unit_noise(_without_beats(signal, times[probability > 0.5])))
            continue
        times, doubtful = times[probability > 0.1], probability[probability > 0.1] < 0.8
        if len(times) > 12 and doubtful.mean() < 0.15:
            sources.append(_source(signal, times, doubtful))
    return sources, noises


def recorded_noises(start: float, stop: float) -> list[list[Signal]]:
    """A share of the electrode-motion, muscle and baseline-wander recordings."""
    whole = [_unit_noise(_load(ECG / "noise" / f"{name}.hea")) for name in ("em", "ma", "bw")]
    return [[noise[:, int(start * noise.shape[1]) : int(stop * noise.shape[1])]] for noise in whole]


def _load(path: Path) -> Signal:
    recording = open_recording(path, leads=range(2) if path.parent.name == "noise" else None)
    raw, fs = recording.read(), recording.fs
    raw = np.nan_to_num(raw - np.nanmedian(raw, axis=1, keepdims=True))
    return np.ascontiguousarray(soxr.resample(raw.T, fs, SOURCE_RATE).T)


def _scored_stretches(path: Path, realign: Detector | None) -> Iterator[Source]:
    signal, labels = _load(path), read_annotations(path.with_suffix(".atr"))
    beats, breaks = labels.times_s, labels.unscored[:, 0]
    if realign:
        beats = realigned(beats, *realign(signal))
    for times in np.split(beats, np.searchsorted(beats, breaks)):
        times = times[(times > 0) & (times < signal.shape[1] / SOURCE_RATE)]
        if len(times) > 4:
            heights = _heights(signal, times).max(axis=0)
            # Bedside records are labelled from all channels, so some beats leave no mark on the lead.
            yield _source(signal, times, heights < 0.05 * np.quantile(heights, 0.75))


def realigned(labels: Times, times: Times, probability: Times, reach_s: float = 0.13) -> Times:
    """Move each label to the detection near it, or else as far as the others moved."""
    found = times[probability > 0.3]
    if not len(found) or not len(labels):
        return labels
    shifts = found[np.searchsorted((found[1:] + found[:-1]) / 2, labels)] - labels
    near = np.abs(shifts) < reach_s
    return np.unique(labels + np.where(near, shifts, np.median(shifts[near]) if near.any() else 0))


def _source(signal: Signal, beats: Times, doubtful: np.ndarray) -> Source:
    signal = signal - uniform_filter1d(signal, 3 * SOURCE_RATE)
    height = np.median(_heights(signal, beats), axis=1, keepdims=True)
    return Source(signal / np.maximum(height, 0.05 * signal.std() + 1e-6), beats, doubtful)


def _around(times: Times, seconds: float, length: int) -> np.ndarray:
    reach = int(seconds * SOURCE_RATE)
    return np.clip((times[:, None] * SOURCE_RATE).astype(int) + np.arange(-reach, reach + 1), 0, length - 1)


def _heights(signal: Signal, beats: Times) -> Signal:
    return np.ptp(signal[:, _around(beats, 0.07, signal.shape[1])], axis=2)


def _without_beats(signal: Signal, beats: Times) -> Signal:
    kept = np.ones(signal.shape[1], bool)
    kept[_around(beats, 0.07, len(kept))] = False
    return np.interp(np.arange(len(kept)), np.flatnonzero(kept), signal[0, kept])[None].astype(np.float32)


def _unit_noise(noise: Signal) -> Signal:
    """Scale as the noise stress test measures noise: by what is left after each second's mean."""
    noise = noise - noise.mean(axis=1, keepdims=True)
    return noise / (noise - uniform_filter1d(noise, SOURCE_RATE)).std(axis=1, keepdims=True)
