"""Triage against the full analysis on DS2: `python -m scripts.ecg.triage_benchmark [MINUTES]`."""

import sys

import numpy as np
from scripts.ecg import corpus
from scripts.timing import timed

from metalgo_ecg import triage
from metalgo_ecg.analysis import analyze
from metalgo_ecg.io import as_recording, open_recording
from metalgo_ecg.rate_engines import window_rates


def main(minutes: float = 31) -> None:
    """Signals are read beforehand, and the first record runs once untimed."""
    paths, seconds, errors = corpus.records("mitdb/ds2"), [], []
    for path in [paths[0], *paths]:
        file = open_recording(path)
        recording = as_recording(file.read(0, round(60 * minutes * file.fs)), file.fs)
        quick, quick_s = timed(triage.triage, recording)
        analysis, full_s = timed(analyze, recording)
        beats = analysis.beats
        seconds.append((quick_s, full_s))
        full = window_rates(beats.times_s, beats.intervals_s, quick.edges_s)
        errors.append(np.abs(quick.rates_bpm - full)[~np.isnan(full)])
    within = np.concatenate(errors[1:]) <= triage.TOLERANCE_BPM
    ours, whole = np.sum(seconds[1:], axis=0)
    print(f"{within.mean():.2%} of {len(within)} windows agree; {ours:.2f} s against {whole:.2f} s")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
