"""Measure the ECG app beside its peers: `python -m scripts.ecg.benchmark [PART...]`.

The parts are `accuracy`, `held-out`, `speed` and `timing`.
`held-out` needs the fold networks that `scripts.ecg.train` leaves in `build/`.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import neurokit2
import numpy as np
import sleepecg
from scripts.ecg import corpus, profile
from scripts.timing import timed
from wfdb import processing

import metalgo_ecg
from metalgo.evaluate.intervals import interval, resampled_rates
from metalgo_ecg.engines import ENGINES
from metalgo_ecg.io import open_recording, read_annotations
from metalgo_ecg.matching import match
from metalgo_ecg.systems import DEFAULT


def _neurokit(method: str) -> Callable[[Any, float], Any]:
    def detect(signal: Any, fs: float) -> Any:
        cleaned = neurokit2.ecg_clean(signal, round(fs), method=method)
        return neurokit2.ecg_findpeaks(cleaned, round(fs), method=method)["ECG_R_Peaks"]

    return detect


# As they come, on the signal as it was recorded.
PEERS = {
    "peer XQRS": lambda signal, fs: processing.xqrs_detect(signal, fs, verbose=False),
    "peer SleepECG": sleepecg.detect_heartbeats,
    "peer NeuroKit": _neurokit("neurokit"),
    "peer Pan-Tompkins": _neurokit("pantompkins1985"),
    "peer Kalidas": _neurokit("kalidas2017"),
}


def accuracy() -> None:
    for folder, leads in (("mitdb/ds2", [0]), ("mitdb/ds2", None), ("nstdb", [0]), ("nstdb", None)):
        data = corpus.ECG / folder
        table = metalgo_ecg.compare(data, leads=leads, jobs=None)
        print(f"\n{folder}, {'first lead' if leads else 'both leads'}\n{table}")
        print(
            "within 50 ms:",
            {name: round(100 * row.counts["errors_50ms"] / row.out_of, 3) for name, row in table.items()},
        )
        print(
            "by tier:",
            {
                tier: (part[DEFAULT].out_of, round(100 * part[DEFAULT].error, 3))
                for tier, part in table.categories.items()
            },
        )
        for name, peer in PEERS.items() if leads else ():
            row = metalgo_ecg.compare(data, leads=leads, engines={name: peer}, using=name, jobs=None)[name]
            print(f"{name}: {100 * row.error:.3f}")


def held_out() -> None:
    """Networks, tiers, decisioner and routes all leave out the record that they are tried on."""
    evidence = profile.held_out_evidence()
    fitting, (_, patterns) = profile.realigned(evidence), profile.shipped_designs()
    folders = np.array(
        [next((file.parent.name for file in window.strip.recording.files), "") for window in evidence.items]
    )
    for system in [*ENGINES.values(), *patterns]:
        losses = evidence.run.task.loss(evidence.items, fitting.trial(system).outputs, evidence.truths)
        for folder in ("icu", "dry"):
            part = losses[folders == folder]
            low, high = interval(
                resampled_rates(part.errors[None], part.out_of[None], evidence.groups[folders == folder])[0]
            )
            print(f"{system.name:26} {folder} {100 * part.rate:.2f} ({100 * low:.1f}-{100 * high:.1f})")


def speed() -> None:
    """CPU seconds for an hour of one lead, best of three, with the detectors taking turns."""
    best_engine = partial(metalgo_ecg.detect_beats, using="recurrent")
    detectors = {"metalgo": metalgo_ecg.detect_beats, "recurrent": best_engine, **PEERS}
    for folder, samples in (("mitdb/ds2", None), ("mitdb/ds2", 3600), ("nstdb", None)):
        seconds, hours = np.zeros((3, len(detectors))), 0.0
        for path in corpus.records(folder):
            recording = open_recording(path, leads=[0])
            signal = recording.read(0, samples)[0].astype(float)
            hours += len(signal) / recording.fs / 3600
            for turn, (column, detect) in (
                (turn, pair) for turn in range(3) for pair in enumerate(detectors.values())
            ):
                seconds[turn, column] += timed(detect, signal, recording.fs)[1]
        print(
            folder,
            "first 10 s" if samples else "whole",
            dict(zip(detectors, (seconds.min(axis=0) / hours).round(4).tolist(), strict=True)),
        )


def timing() -> None:
    """The median and worst error, in %, of a DS2 record's RMSSD over pairs of normal intervals."""
    errors: dict[str, list[float]] = {}
    detectors = {"metalgo": lambda signal, fs: metalgo_ecg.detect_beats(signal, fs).samples, **PEERS}
    for path in corpus.records("mitdb/ds2"):
        recording, labels = open_recording(path, leads=[0]), read_annotations(path.with_suffix(".atr"))
        for name, detect in detectors.items():
            found = np.sort(detect(recording.read()[0].astype(float), recording.fs)) / recording.fs
            paired, detected = match(found, labels.times_s)
            times = np.full(len(detected), np.nan)
            times[detected] = found[paired]
            steps = np.diff(
                [times, np.where(np.isin(labels.symbols, list("NLR")), labels.times_s, np.nan)], 2
            )
            ours, true = np.sqrt(np.mean(steps[:, ~np.isnan(steps).any(axis=0)] ** 2, axis=1))
            errors.setdefault(name, []).append(100 * (ours / true - 1))
    print(
        {name: np.nanquantile(np.abs(values), [0.5, 1]).round(1).tolist() for name, values in errors.items()}
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"accuracy": accuracy, "held-out": held_out, "speed": speed, "timing": timing}
    for part in sys.argv[1:] or parts:
        parts[part]()
