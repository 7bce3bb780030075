import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from metalgo import Profile, Run, SequentialTry, UsageError, Voting, engine


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "saved.profile"
    settings = {"edges": np.arange(3), "limit": np.inf, "map": {"part": np.float32(2)}}
    Profile({"vote": Voting([abs])}, app="toy", settings=settings, figures={"error": 0.1}).save(path)
    return path


def test_a_round_trip_keeps_values_and_bytes(path):
    profile = Profile.load(path, [abs], app="toy")
    assert profile.settings["edges"].tolist() == [0, 1, 2]
    assert (profile.settings["limit"], profile.settings["map"]) == (np.inf, {"part": 2})
    profile.save(again := path.with_name("again"))
    assert again.read_bytes() == path.read_bytes()


def test_estimators_and_named_functions_are_supplied_again(path):
    def accept(item, output):
        return output == item

    model = DummyClassifier().fit([[0]], [7])
    systems = {
        "try": SequentialTry([engine(model, name="m"), engine(abs, name="f")], accept=accept),
        "f": abs,
    }
    Profile(systems).save(path)
    loaded = Profile.load(path, {"m": model, "f": abs, "abs": abs, "accept": accept}).systems
    assert Run([7, 3]).result(loaded["try"]) == Run([-7, 3]).result(loaded["f"]) == [7, 3]


def test_refusals_name_the_remedy(path):
    with pytest.raises(UsageError, match="--engine abs="):
        Profile.load(path)
    with pytest.raises(UsageError, match="for toy, not for ecg"):
        Profile.load(path, [abs], app="ecg")
    with pytest.raises(UsageError, match="Cannot read"):
        Profile.load(path.with_name("absent"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "upgrade metalgo"),
        ({"parts": [{"kind": "Unknown", "fields": {}}]}, "damaged"),
        ({"systems": {"map": []}}, "damaged"),
    ],
)
def test_newer_and_malformed_documents(path, change, message):
    with zipfile.ZipFile(path) as archive:
        document = json.loads(archive.read("profile.json"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("profile.json", json.dumps(document | change))
    with pytest.raises(UsageError, match=message):
        Profile.load(path, [abs])


def test_a_damaged_byte_is_harmless_or_refused(path):
    sound = path.read_bytes()
    for index, byte in enumerate(sound):
        path.write_bytes(sound[:index] + bytes([byte ^ 0x41]) + sound[index + 1 :])
        with suppress(UsageError):
            assert Profile.load(path, [abs]).figures == {"error": 0.1}


def test_what_cannot_be_stored_leaves_the_old_file(path):
    before = path.read_bytes()
    for value, message in [(lambda: 0, "name it"), (path, "plain values")]:
        with pytest.raises(UsageError, match=message):
            Profile({}, settings={"value": value}).save(path)
    assert path.read_bytes() == before
