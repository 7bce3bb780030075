import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from metalgo.errors import InputError, UsageError
from metalgo_ecg.io import as_recording

TWO_LEADS = np.array([[1, 2, 3], [10, 20, 30]])
WAVE = np.sin(np.arange(50_000) / 9)


@pytest.mark.parametrize(
    "signal",
    [
        TWO_LEADS,
        TWO_LEADS.T,
        TWO_LEADS.tolist(),
        TWO_LEADS.astype(np.uint8),
        pd.DataFrame(TWO_LEADS),
        pd.DataFrame({"time": [0, 4, 8], "I": [1, 2, 3], "II": [10, 20, 30], "note": list("abc")}),
    ],
)
def test_leads_become_rows_of_float32(signal):
    recording = as_recording(signal, 100)
    assert (recording.length, recording.duration_s, recording.files) == (3, 0.03, ())
    assert_array_equal(recording.read(), TWO_LEADS.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    "signal",
    [[1, None, 3], [1, np.inf, 3], np.ma.masked_equal([1, 2, 3], 2), pd.Series([1, None, 3], dtype="Int64")],
)
def test_missing_samples_are_nan(signal):
    assert_array_equal(as_recording(signal, 250).read(), [[1, np.nan, 3]])


def test_bounds_act_as_in_a_slice_and_the_result_is_a_copy():
    signal = np.arange(5, dtype=np.float32)
    recording = as_recording(signal, 250)
    assert recording.read(3, 99).tolist() == [[3, 4]]
    assert recording.read(7).shape == (1, 0)
    assert not np.shares_memory(recording.read(), signal)


def test_a_huge_offset_is_removed_alike_from_every_stretch():
    recording = as_recording(WAVE + 1e9, 250)
    assert_allclose(np.diff(recording.read()[0]), np.diff(WAVE), atol=1e-5)
    assert_array_equal(recording.read(700, 720), recording.read()[:, 700:720])


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_extreme_units_are_scaled_into_range(unit):
    assert_allclose(as_recording(WAVE * unit, 250).read()[0], WAVE, atol=1e-6)


@pytest.mark.parametrize(
    ("names", "leads", "expected"),
    [
        (["ABP", "II", "RESP", "V5", "foo"], None, ("II", "V5")),
        (["ECG HR", "ecg_quality", "EKG (mV)", "ECG C3"], None, ("EKG (mV)", "ECG C3")),
        (["Pleth", "accX", "ch1", "EEG Fpz-Cz", "C3-A2", "marker"], None, ("ch1",)),
        (["ECG II", "ECG III", "ABP"], ["abp", "ii", "1", 1], ("ABP", "ECG II", "ECG III")),
        (["MLII", "V5"], "v5", ("V5",)),
    ],
)
def test_choice_of_leads(names, leads, expected):
    assert (
        as_recording(pd.DataFrame(np.zeros((9, len(names))), columns=names), 250, leads=leads).leads
        == expected
    )


@pytest.mark.parametrize(
    ("signal", "fs", "leads", "error", "message"),
    [
        ([1, 2], 50, None, UsageError, "100 to 2,000 Hz, not 50"),
        ([1, 2], np.nan, None, UsageError, "not nan"),
        ([1, 2], 250, [-1], UsageError, "index from 0, not -1"),
        ([1, 2], 250, [1], InputError, r"no lead 1; choose among 0 \(signal 0\)"),
        ([], 250, None, InputError, r"shape \(0,\)"),
        (np.zeros((2, 2, 9)), 250, None, InputError, r"shape \(2, 2, 9\)"),
        ([[1, 2], [3]], 250, None, InputError, "same length"),
        ([1j, 2j], 250, None, InputError, "real numbers"),
        (pd.DataFrame({"ABP": [1, 2]}), 250, None, InputError, "no channel is named as an ECG"),
        (pd.DataFrame({"ECG I": [1, 2], "ECG V": [1, 2]}), 250, ["ecg"], InputError, "several channels"),
    ],
)
def test_refusals(signal, fs, leads, error, message):
    with pytest.raises(error, match=message):
        as_recording(signal, fs, leads=leads)


def test_wrapping_an_array_imports_no_heavy_library():
    code = "import sys, metalgo_ecg.io as io; io.as_recording([1, 2], 250).read(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"wfdb", "pandas"} & set(modules)
