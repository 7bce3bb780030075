import json

import numpy as np
import pytest

from metalgo import UsageError
from metalgo_ecg.identity import commands, enroll, identify
from metalgo_ecg.io import as_recording
from metalgo_kit.apps import sample_folder

RESTING = sample_folder("ecg") / "resting.hea"


def heart(width, t_wave, seed=0):
    phase = np.arange(5000) / 250 % 0.8 - 0.3
    waves = [(1, 0, width), (-0.3, 2.5 * width, width), (t_wave, 0.25, 0.05)]
    signal = sum(height * np.exp(-(((phase - at) / spread) ** 2)) for height, at, spread in waves)
    return as_recording(signal + np.random.default_rng(seed).normal(0, 0.01, 5000), 250)


def test_people_are_told_apart():
    profile = enroll({"ann": heart(0.012, 0.4), "bob": [heart(0.025, -0.3)]})
    assert identify(heart(0.012, 0.4, seed=1), profile).person == "ann"
    assert identify(heart(0.025, -0.3, seed=1), profile).person == "bob"


def test_a_stranger_is_unknown_with_one_person_enrolled():
    assert identify(heart(0.03, -0.6), enroll({"ann": heart(0.012, 0.4)})).person == "unknown"


def test_outside_scores_separate_twins():
    record = heart(0.012, 0.4)
    profile = enroll({"ann": record, "bob": record})
    assert identify(record, profile, scores={"ann": 0.1, "bob": 0.9}).person == "bob"
    with pytest.raises(UsageError, match="these are not: cy"):
        identify(record, profile, scores={"cy": 1})


def test_a_bad_record_is_named_and_the_rest_answered(tmp_path, capsys):
    enroll({"ann": RESTING}).save(profile := tmp_path / "people.profile")
    assert commands.identify(tmp_path / "lost.hea", RESTING, profile=profile, json=True) == 1
    out, err = capsys.readouterr()
    assert [(row["record"], row["person"]) for row in json.loads(out)] == [(str(RESTING), "ann")]
    assert "lost.hea" in err
