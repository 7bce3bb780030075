"""Rhythm classification."""

import numpy as np
import pytest

from metalgo import InputError, Run, WeightedVoting, engine
from metalgo_ecg import analyze, rhythm
from metalgo_ecg.detection import detect_beats
from metalgo_ecg.io import as_recording, open_recording
from metalgo_ecg.rhythm.persistence import persistent
from metalgo_ecg.rhythm.spans import af_spans
from metalgo_ecg.rhythm.task import TASK
from metalgo_kit.apps import sample_folder

FS = 250
RESTING = sample_folder("ecg") / "resting.hea"


def classified(signal):
    return rhythm.classify(as_recording(signal, FS), detect_beats(signal, FS))


def wave(hertz, seconds=40):
    hiss = np.random.default_rng(0).normal(0, 0.01, seconds * FS)
    return np.sin(2 * np.pi * hertz * np.arange(seconds * FS) / FS) + hiss


@pytest.mark.parametrize(("weight", "winner"), [(1.9, "af"), (2.1, "normal")])
def test_two_engines_outvote_a_third_unless_it_outweighs_them(weight, winner):
    members = [engine(lambda _, v=v: v, name=str(n)) for n, v in enumerate(["af", "af", "normal"])]
    assert TASK.decisions(Run([0], TASK).ask(WeightedVoting(members, weights=[1, 1, weight])))[0] == winner


@pytest.mark.parametrize("hertz", [3.5, 5, 7])
def test_ventricular_flutter_is_other(hertz):
    found = classified(wave(hertz))
    assert (found.label, found.labels.tolist()) == ("other", ["other"])
    assert np.diff(found.ventricular).sum() > 30


@pytest.mark.parametrize("signal", [wave(50), wave(60), wave(0.3), np.zeros(2 * FS)])
def test_hum_breathing_and_nothing_are_noise(signal):
    found = classified(signal)
    assert (found.label, found.ventricular.shape, found.af.shape) == ("noisy", (0, 2), (0, 2))


def test_af_edges_are_finer_than_a_window():
    times = np.cumsum([*[0.8] * 50, *[0.5, 0.9, 0.6] * 20, *[0.8] * 50])
    spans = af_spans(np.arange(0.0, 121, 30), np.array([False, True, True, False]), times)
    assert spans.tolist() == [pytest.approx([40, 80], abs=2)]


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ([3, 3, -1, 3, 3], [1, 1, 1, 1, 1]),
        ([-3, -3, 1, -3, -3], [0, 0, 0, 0, 0]),
        ([-3, -3, 4.5, -3, -3], [0, 0, 1, 0, 0]),
        ([-3, -3, 3, 3, -3], [0, 0, 1, 1, 0]),
    ],
)
def test_a_doubtful_window_follows_its_neighbours_and_a_sure_one_stands(evidence, expected):
    assert persistent(np.array(evidence, float)).tolist() == expected


def test_a_long_silence_is_noise_throughout():
    found = classified(np.zeros(120 * FS))
    assert (found.labels.tolist(), found.af.shape) == (4 * ["noisy"], (0, 2))


def test_comparing_and_fitting(tmp_path):
    (tmp_path / "labels.csv").write_text(f"record,rhythm\n{RESTING},N\nabsent,af\n")
    files = rhythm.labelled_records(tmp_path)
    table = rhythm.compare_files(files, open_recording, rhythm.set_up(), None, 1)
    assert len(table.left_out) == 1
    assert rhythm.LAYOUT.figures(table["trees"])["F1 N"] > 0.5
    rhythm.fit_files(files, open_recording, rhythm.set_up(), "sum-rule", 1).profile.save(tmp_path / "own")
    assert rhythm.load_profile(tmp_path / "own").settings["default"].name == "sum-rule"


def test_an_unknown_label_is_refused(tmp_path):
    (tmp_path / "labels.csv").write_text("record,rhythm\nfirst,X\n")
    with pytest.raises(InputError, match="first has"):
        rhythm.labelled_records(tmp_path)


def test_an_outside_classifier_is_compared_fitted_and_used(tmp_path):
    (tmp_path / "labels.csv").write_text(f"record,rhythm\n{RESTING},A\n")
    files, mine = rhythm.labelled_records(tmp_path), {"mine": lambda signal, fs: "af"}
    setup = rhythm.set_up(engines=mine | {"vague": lambda signal, fs: None})
    table = rhythm.compare_files(files, open_recording, setup, None, 1)
    assert (table["mine"].error, table["vague"].error) == (0, 1)
    fitted = rhythm.fit_files(files, open_recording, rhythm.set_up(engines=mine), "mine", 1)
    fitted.profile.save(tmp_path / "own")
    assert analyze(RESTING, profile=tmp_path / "own", engines=mine).rhythm.label == "af"
