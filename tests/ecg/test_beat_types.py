from dataclasses import replace

import numpy as np
import pytest

from metalgo import Run
from metalgo_ecg import beat_types
from metalgo_ecg.beat_types.engines import shipped_engines
from metalgo_ecg.beat_types.features import IRREGULARITY, describe
from metalgo_ecg.detection import detect_beats
from metalgo_ecg.io import as_recording, open_recording, read_annotations
from metalgo_ecg.matching import match
from metalgo_kit.apps import sample_folder
from metalgo_kit.labelled import find_labelled

RECORD = sample_folder("ecg") / "exercise.hea"


@pytest.fixture(scope="module")
def found():
    recording = open_recording(RECORD)
    return recording, detect_beats(recording.read(), recording.fs)


def test_ventricular_beats_are_found_in_any_unit_and_polarity(found):
    recording, beats = found
    labels = read_annotations(RECORD.with_suffix(".atr"))
    types = beat_types.classify(recording, beats)
    paired, detected = match(beats.times_s, labels.times_s)
    true = labels.symbols[detected] == "V"
    assert true.sum() > 10
    assert (types[paired][true] == "V").mean() > 0.8
    assert (types[paired][~true] == "N").mean() > 0.95
    flipped = as_recording(-1000 * recording.read(), recording.fs)
    assert (beat_types.classify(flipped, beats) == types).all()


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_few_beats(found, count):
    recording, beats = found
    assert len(beat_types.classify(recording, replace(beats, samples=beats.samples[:count]))) == count


def test_no_beat_is_premature_in_fibrillation(found):
    recording, beats = found
    samples = np.cumsum(np.random.default_rng(0).uniform(0.4, 1.1, 60) * beats.fs).astype(int)
    table = describe(recording, replace(beats, samples=samples))
    assert table[:, :, IRREGULARITY].min() > 0.07
    for engine in shipped_engines():
        assert 1 not in np.array(Run(table).result(engine)).argmax(axis=1)


def types_of(intervals, p_heights=0.12, fs=250):
    times, clock = np.cumsum(intervals), np.arange(0, intervals.sum() + 0.5, 1 / fs)
    signal = np.random.default_rng(0).normal(0, 0.005, len(clock))
    for time, p_height in np.broadcast(times, p_heights):
        near = slice(*np.searchsorted(clock, [time - 0.5, time + 0.5]))
        for at, sd, size in (-0.16, 0.025, p_height), (0, 0.01, 1), (0.025, 0.01, -0.25), (0.24, 0.045, 0.25):
            signal[near] += size * np.exp(-(((clock[near] - time - at) / sd) ** 2) / 2)
    return beat_types.classify(as_recording(signal, fs), detect_beats(signal, fs)).tolist()


@pytest.mark.parametrize("length", [1, 30])
def test_early_beats_of_the_usual_shape_are_supraventricular(length):
    intervals = np.r_[np.full(100, 0.9), np.full(length, 0.55), np.full(100, 0.9)]
    assert types_of(intervals) == np.where(intervals < 0.9, "S", "N").tolist()


def test_ectopic_beats_may_outnumber_sinus_ones():
    intervals = np.tile([1.5, 1.4, 0.8, 0.75, 0.75, 0.75, 0.75], 20)
    types = types_of(intervals, np.where(intervals < 1, -0.08, 0.12))
    assert types[7:-7] == np.where(intervals < 1, "S", "N").tolist()[7:-7]


@pytest.mark.parametrize("cycle", [[0.8] * 6 + [1.6], 1 + 0.12 * np.sin(np.arange(6) * np.pi / 3)])
def test_dropped_beats_and_breathing_make_no_beat_premature(cycle):
    assert set(types_of(np.tile(cycle, 20))) == {"N"}


def test_a_fitted_profile_is_saved_and_compared(tmp_path):
    files = find_labelled(RECORD, lambda _: True, lambda path: path.with_suffix(".atr"), ".atr")
    beat_types.fit_files(files, open_recording, None, "weighted-voting", 1).profile.save(tmp_path / "p")
    profile = beat_types.load_profile(tmp_path / "p")
    assert profile.settings["default"].name == "weighted-voting"
    table = beat_types.compare_files(files, open_recording, profile, "network", 1)
    # Missed beats count too.
    assert table["network"].counts["V true"] == (read_annotations(files.truths[RECORD]).symbols == "V").sum()
    assert beat_types.LAYOUT.figures(table["network"])["F1 V"] > 0.4
