import datetime as dt

import edfio
import numpy as np
import pytest
from numpy.testing import assert_allclose

from metalgo.errors import InputError
from metalgo_ecg.io import open_recording

ECG = np.random.default_rng(0).uniform(-4, 4, 600)


def save(path):
    kind, signal = (edfio.Bdf, edfio.BdfSignal) if path.suffix == ".BDF" else (edfio.Edf, edfio.EdfSignal)
    signals = [
        signal(ECG[:300], 100, label="EEG Fpz-Cz"),
        signal(ECG, 200, label="ECG II", physical_range=(-5, 7)),
        signal(ECG[:3], 1, label="SpO2"),
    ]
    recording = edfio.Recording(startdate=dt.date(2024, 2, 9))
    kind(signals, recording=recording, starttime=dt.time(23, 10), annotations=()).write(path)
    return path


@pytest.mark.parametrize(("name", "step"), [("a.edf", 12 / 2**16), ("a.BDF", 1e-6)])
def test_the_ecg_is_found_and_read_in_stretches(tmp_path, name, step):
    recording = open_recording(save(tmp_path / name))
    assert (recording.fs, recording.leads, recording.length) == (200, ("ECG II",), 600)
    assert recording.start == dt.datetime(2024, 2, 9, 23, 10)
    for start, stop in [(0, 600), (199, 201), (250, 260), (400, 600)]:
        assert_allclose(recording.read(start, stop)[0], ECG[start:stop], atol=step)


def test_a_pause_becomes_nan(tmp_path):
    path = save(tmp_path / "a.edf")
    path.write_bytes(path.read_bytes().replace(b"EDF+C", b"EDF+D").replace(b"+2\x14\x14", b"+5\x14\x14"))
    expected = np.r_[ECG[:400], np.full(600, np.nan), ECG[400:]]
    assert_allclose(open_recording(path).read()[0], expected, atol=1e-3)


def test_a_file_that_was_never_closed_gives_its_whole_records(tmp_path):
    content = save(tmp_path / "a.edf").read_bytes()
    (tmp_path / "a.edf").write_bytes(content[:236] + b"-1      " + content[244:-10])
    assert open_recording(tmp_path / "a.edf").length == 400


@pytest.mark.parametrize(
    ("keep", "message"), [(-10, "2 of 3 data records"), (300, "truncated"), (0, "empty")]
)
def test_truncation(tmp_path, keep, message):
    path = save(tmp_path / "a.edf")
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InputError, match=message):
        open_recording(path)
