import json
from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from metalgo.errors import InputError
from metalgo_ecg.io import open_recording

NAN = np.nan
ECG = [-0.5, 1.25, 0.0, 1024.5, -2.0, 0.125] * 5
ROWS = "".join(f"{index * 0.004:.3f},{value}\n" for index, value in enumerate(ECG))
CLEAN = f"time,ecg\n{ROWS}"
COLUMN = "".join(f"{value}\n" for value in ECG)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
GERMAN_COLUMN = COLUMN.replace(".0", "").replace(".", ",")

SAME_RECORDING = {
    "clean": CLEAN,
    "no heading": ROWS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": "Time (s)  ECG (mV)\n" + ROWS.replace(",", "   "),
    "padding": CLEAN.replace(",", ", "),
    "decimal commas": GERMAN,
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "grouped digits": GERMAN.replace("1024", "1.024"),
    "quotes": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "carriage returns": CLEAN.replace("\n", "\r"),
    "trailing separators": CLEAN.replace("\n", ",,\r\n"),
    "titles": f"Ward 3, bed 12\n2024\n\n{CLEAN}",
    "units row": f"TIME,ECG\ns,mV\n{ROWS}",
    "empty rows": CLEAN.replace("0.125\n", "0.125\n\n,\n").replace("ecg\n", "ecg\n,\n"),
    "comments and closing remark": f"# {CLEAN}End of export\n".replace("0.125\n", "0.125\n# page 2\n"),
    "totals": f"{CLEAN}Total,5117.5\n",
    "true minus": CLEAN.replace("-", "\u2212"),
    "other columns": "id,time,ecg,resp\n" + "".join(f"P1,{row},3\n" for row in ROWS.split()),
    "one column": f"Sample Rate,250 hertz\nUnit,mV\n\n{COLUMN}",
    "one column of decimal commas": f"Messrate,250 Hertz\nEinheit,mV\n{GERMAN_COLUMN}",
    "the same, with trailing commas": f"Messrate,250 Hertz\n{GERMAN_COLUMN}".replace("\n", ",\n"),
    "one row": "fs=250\n" + ",".join(map(str, ECG * 10)),
}


@pytest.mark.parametrize("spelling", SAME_RECORDING)
def test_spellings_of_one_recording(write, spelling):
    recording = open_recording(write(SAME_RECORDING[spelling]))
    assert recording.fs == 250
    assert recording.read().tolist() == [ECG * (10 if spelling == "one row" else 1)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_byte_order_marks(write, encoding):
    recording = open_recording(write(f"\ufeffZeit,EKG µV\n{ROWS}", "é.TXT", encoding))
    assert (recording.leads, recording.read().tolist()) == (("EKG µV",), [ECG])


@pytest.mark.parametrize(
    ("lines", "rate"),
    [
        ("Messrate,511,719\u00a0Hertz", 511.719),
        ("# Sampling Rate (Hz):= 1000.00", 1000),
        ("Sampling frequency: 1,000 Hz", 1000),
        ("Recorded at 0.5 kHz", 500),
        ("Heart rate,120\nLow-pass filter,150 Hz\nNotch frequency: 100\nsample_rate;300", 300),
    ],
)
def test_rate_above_the_table(write, lines, rate):
    assert open_recording(write(f"{lines}\necg\n{COLUMN}")).fs == rate


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('ecg\n1\n""\nNaN\n4\n', [[1, NAN, NAN, 4]]),
        ("ecg\n1\n\n2\n\n\n\n6\n\n", [[1, 2, NAN, NAN, NAN, 6]]),
        ("I,II\n1,\n,\n-,6\n7,8\n", [[1, NAN, NAN, 7], [NAN, NAN, 6, 8]]),
        ("n,ecg\n0,5\n1,6\n2,7\n3,8\n6,9\n", [[5, 6, 7, 8, NAN, NAN, 9]]),
        ("seq,ecg\n1,5\n2,6\n3,7\n1,8\n2,9\n3,1\n", [[5, 6, 7, NAN, 8, 9, 1]]),
    ],
)
def test_missing_samples_keep_their_place(write, text, expected):
    assert_array_equal(open_recording(write(text), fs=250).read(), expected)


def test_indices_count_channels_and_not_time(write):
    recording = open_recording(write("sample,t,I,II\n0,0,5,1\n1,0.004,3,2\n2,0.008,4,0\n"), leads=["1"])
    assert recording.read().tolist() == [[1, 2, 0]]


def test_opensignals(write):
    device = {
        "column": ["nSeq", "I1", "A1", "A2"], "label": ["A1", "A2"], "sensor": ["EDA", "ECG"],
        "sampling rate": 100, "date": "2023-4-8", "time": "14:5:31.2",
    }  # fmt: skip
    rows = "0\t1\t7\t500\t\n1\t1\t7\t510\t\n2\t1\t7\t505\t\n"
    text = f"# OpenSignals Text File Format\n# {json.dumps({'a': device})}\n# EndOfHeader\n{rows}"
    recording = open_recording(write(text, "a.txt"))
    assert (recording.fs, recording.leads) == (100, ("ECG A2",))
    assert (recording.start, recording.read().tolist()) == (
        datetime(2023, 4, 8, 14, 5, 31, 200_000),
        [[500, 510, 505]],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("time,ecg\n", "no rows of numbers"),
        (COLUMN, "--fs"),
        (f"Bandwidth 0.05-150 Hz\nHeart rate: 120\n{COLUMN}", "--fs"),
        (f"fs,500\n{CLEAN}", "states 500 Hz, but its time column gives 250 Hz"),
        (CLEAN.replace("0.016,-2.0", "0.016,oops"), "line 6 has 'oops'"),
        (CLEAN.replace("0.016,-2.0", "0.016,-2,5"), "row 5 has more cells"),
        (CLEAN.replace(".", ","), "names 2 columns, but the rows have 4"),
        (CLEAN.replace("0.000,", "#DIV/0!,"), "line 2 has '#DIV/0!'"),
        ("time,ecg\n0,(5)\n4,(6)\n", "'ecg' must hold plain numbers"),
        ("-15;139\n4;25\n" * 9, "-15 and 139 may be one number"),
        ("947,954\n944,955\n946,952\n", "two columns or one number"),
        (f"time,ecg µV\n{ROWS}", "save it as UTF-8"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(InputError, match=f"ecg.csv: .*{message}"):
        open_recording(write(text, encoding="latin-1"))


def test_device_exports_have_a_peak_at_each_expected_beat(data):
    folder = data / "ecg" / "exports"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        recording = open_recording(folder / name, fs=float(expected["args"][1]) if expected["args"] else None)
        slope = np.abs(np.diff(recording.read()[0]))
        reach = round(0.05 * recording.fs)
        for beat in np.rint(np.array(expected["beats_s"]) * recording.fs).astype(int):
            assert np.nanmax(slope[beat - reach : beat + reach]) > np.nanpercentile(slope, 90), name
    assert_allclose(open_recording(folder / "apple_watch_de.csv").read(0, 2), [[-15.139, -21.225]], rtol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        f"x{ROWS}",
        f"time,ecg\nready {ROWS}",
        ROWS.replace("0.000,", "oops,"),
        ROWS.replace("0.004,", "oops,"),
        f"boot{COLUMN}",
        f"ecg\n>> {COLUMN}",
        COLUMN.replace("1.25", "oops", 1),
        "boot512\n" + "500\n530\n" * 9,
    ],
)
def test_a_damaged_first_row_is_no_heading(write, text):
    with pytest.raises(InputError, match="stray text"):
        open_recording(write(text), fs=250)


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{top}\n{COLUMN}"
            for top in ("V5", "Lead-2", "Bed 21", "Version 1.0", "gain=200", "fs250", "17\necg")
        ),
        *(f"{top}\n{ROWS}" for top in ("time,1", "fs,250", "Gain,200\ntime,ecg")),
        *(f"{mark}{ROWS}" for mark in ("\ufeff\ufeff", "ï»¿", "\u200b")),
    ],
)
def test_what_only_resembles_a_damaged_row(write, text):
    assert open_recording(write(text), fs=250).read().tolist() == [ECG]
