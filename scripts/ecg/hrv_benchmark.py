"""RMSSD and CPU time beside the peers: `python -m scripts.ecg.hrv_benchmark [speed] [rmssd]`."""

import sys
import warnings

import neurokit2  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import ArrayLike
from scripts.ecg import corpus
from scripts.ecg.benchmark import PEERS
from scripts.timing import timed

from metalgo_ecg import hrv
from metalgo_ecg.analysis import analyze
from metalgo_ecg.io import as_recording, open_recording, read_annotations


def _rmssd(times_s: ArrayLike, types: ArrayLike, unusable: ArrayLike = ()) -> list[float]:
    intervals = hrv.normal_intervals(times_s, types, unusable)
    parts = (intervals.between(start, start + hrv.WINDOW_S) for start in range(0, 1800, hrv.WINDOW_S))
    return [hrv.indices(part)["rmssd_ms"] for part in parts]


def rmssd() -> None:
    """The median error over DS2's five-minute windows. No answer counts as an infinite error."""
    found: dict[str, list[float]] = {name: [] for name in ("labels", "metalgo", *PEERS)}
    for path in corpus.records("mitdb/ds2"):
        labels, analysis = read_annotations(path.with_suffix(".atr")), analyze(path, leads=[0])
        normal = np.where(np.isin(labels.symbols, list("NLRej")), "N", "Q")
        found["labels"] += _rmssd(labels.times_s, normal, labels.unscored)
        found["metalgo"] += _rmssd(analysis.beats.times_s, analysis.types, analysis.beats.unusable)
        signal, fs = analysis.recording.read()[0].astype(float), analysis.recording.fs
        for name, detect in PEERS.items():
            times = np.unique(detect(signal, fs)) / fs
            found[name] += _rmssd(times, np.full(len(times), "N"))
    true = np.array(found.pop("labels"))
    for name, values in found.items():
        errors = np.nan_to_num(np.abs(values - true), nan=np.inf)[true > 0]
        print(f"{name}: {np.median(errors):.2f} ms, {np.median(errors / true[true > 0]):.1%}")


def speed() -> None:
    """CPU seconds a signal hour, on two five-minute stretches, after an untimed turn."""
    first, second = corpus.records("mitdb/ds2")[:2]
    seconds = []
    for path, length_s in ((first, 20), (first, 300), (second, 300)):
        recording = open_recording(path, leads=[0])
        signal = recording.read(0, round(length_s * recording.fs))[0].astype(float)
        _, own = timed(analyze, as_recording(signal, recording.fs))
        seconds.append((own, timed(neurokit2.ecg_process, signal, round(recording.fs))[1]))
    ours, theirs = 6 * np.sum(seconds[1:], axis=0)
    print(f"metalgo {ours:.2f}, NeuroKit2 {theirs:.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"speed": speed, "rmssd": rmssd}
    for part in sys.argv[1:] or parts:
        parts[part]()
