import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from metalgo.errors import InputError
from metalgo_ecg.io import open_recording

ECG = np.random.default_rng(0).integers(-500, 500, (2, 100))
TIME = np.arange(100) / 250


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize(
    "variables",
    [
        {"val": ECG, "Fs": 250, "rpeaks": [10, 60]},
        {"t": TIME, "data": ECG.T},
        {"ecg": ECG, "resp": np.zeros(400), "sampling_rate": 250.0},
        {"data": np.r_[ECG, ECG[:1]], "labels": ["II", "V5", "ABP"], "fs": 250},
    ],
)
def test_signal_and_rate_among_variables(tmp_path, suffix, variables):
    path = tmp_path / f"a{suffix}"
    np.savez(path, **variables) if suffix == ".npz" else savemat(path, variables)
    recording = open_recording(path)
    assert recording.fs == 250
    assert_array_equal(recording.read(), ECG)


def test_matlab_struct(tmp_path):
    savemat(tmp_path / "a.mat", {"ECG": {"t": TIME, "data": ECG, "sex": "F", "age": 60}})
    assert_array_equal(open_recording(tmp_path / "a.mat").read(), ECG)


def test_npy_is_not_loaded_whole(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((1_000_000, 2)))
    tracemalloc.start()
    shape = open_recording(tmp_path / "a.npy", fs=250).read(500_000, 501_000).shape
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shape == (2, 1000)
    assert peak < 2_000_000


@pytest.mark.parametrize(
    ("name", "save", "message"),
    [
        ("a.npy", lambda path: np.save(path, ECG), "--fs"),
        ("a.npy", lambda path: np.save(path, np.array([{}, {}])), "plain numbers"),
        ("a.npz", lambda path: np.savez(path, ecg=np.array([{}, {}])), "plain numbers"),
        ("a.npz", lambda path: np.savez(path, fs=250), r"no variable is an array of numbers \(found: fs\)"),
        ("a.npz", lambda path: np.savez(path, ecg=ECG, fs=250, sr=500), "250 and 500 Hz"),
        ("a.mat", lambda path: path.write_bytes(b"MATLAB 7.3".ljust(124) + b"\0\2IM"), "-v7"),
        ("a.mat", lambda path: path.write_bytes(b"MATLAB"), "truncated"),
        ("a.xlsx", lambda path: path.write_bytes(b"PK"), "one of .hea, .edf"),
    ],
)
def test_refusals(tmp_path, name, save, message):
    save(tmp_path / name)
    with pytest.raises(InputError, match=message):
        open_recording(tmp_path / name)
