import numpy as np
import pytest
import wfdb

from metalgo.errors import InputError, UsageError
from metalgo_ecg.io import read_annotations, write_qrs
from metalgo_ecg.io.beat_lists import SYMBOLS


@pytest.mark.parametrize("name", ["a.qrs", ".draft-1.qrs", "é [1] v1.2.Q-1", "no suffix"])
@pytest.mark.parametrize("samples", [[], [0, 5, 2**31 + 7]])
def test_round_trip(tmp_path, name, samples):
    write_qrs(tmp_path / name, samples, 511.719)
    beats = read_annotations(tmp_path / name, fs=100)
    assert (beats.fs, beats.symbols.tolist()) == (511.719, ["N"] * len(samples))
    assert beats.times_s.tolist() == [sample / 511.719 for sample in samples]
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_wfdb_reads_what_is_written(tmp_path):
    write_qrs(tmp_path / "a.qrs", [300, 100], 250, ["V", "N"])
    beats = wfdb.read_annotations(tmp_path / "a.qrs")
    assert (beats.sample.tolist(), beats.symbol, beats.fs) == ([100, 300], ["N", "V"], 250)


@pytest.mark.parametrize(
    ("samples", "symbols"), [([-1], None), ([0.5], None), ([1, 2], ["N"]), ([1], ["PVC"])]
)
def test_wrong_beats_are_not_written(tmp_path, samples, symbols):
    with pytest.raises(UsageError):
        write_qrs(tmp_path / "a.qrs", samples, 250, symbols)


def test_only_beats_count_and_brackets_are_unscored(tmp_path):
    write_qrs(tmp_path / "a.atr", np.arange(1, 10) * 100, 100, list("]N+[[]V~["))
    beats = read_annotations(tmp_path / "a.atr")
    assert (beats.times_s.tolist(), beats.symbols.tolist()) == ([2, 7], ["N", "V"])
    assert beats.unscored.tolist() == [[4, 6], [9, np.inf]]


def test_the_rate_comes_from_the_header_else_from_the_caller(tmp_path, write):
    path = tmp_path / "a.atr"
    path.write_bytes(np.array([1 << 10 | 500, 0], "<u2").tobytes())
    with pytest.raises(InputError, match="--fs"):
        read_annotations(path)
    assert read_annotations(path, fs=100).times_s.tolist() == [5]
    write("a 0 250\n", "a.hea")
    assert read_annotations(path, fs=100).times_s.tolist() == [2]
    assert read_annotations(write("sample\n500\n", "a.truth.csv")).times_s.tolist() == [2]


def test_a_truncated_file(tmp_path):
    path = tmp_path / "a.atr"
    write_qrs(path, [1, 2, 3], 250)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(InputError, match=r"a\.atr: .*truncated"):
        read_annotations(path)


@pytest.mark.parametrize(
    ("rows", "times"), [("", []), ("77,0.214,0.9,low,V\n370,1.028,1,high,\n", [77, 370])]
)
def test_our_own_list(write, rows, times):
    beats = read_annotations(write(f"sample,time_s,confidence,tier,type\n{rows}", "a.beats.csv"))
    assert beats.times_s.tolist() == [sample / 360 for sample in times]
    assert beats.symbols.tolist() == ["V", "N"][: len(times)]


@pytest.mark.parametrize(
    "text",
    [
        "100\n300\n450\n",
        "0.5\n1.5\n2.25",
        "Zeit (ms);RR\n500;\n2250;750\n1500;1000\n",
        "time\n0,5\n1,5\n2,25\n",
        ",ECG_R_Peaks\n0,100\n1,300\n2,450\n",
        "100, 300, 450\n",
        "  Time   Sample #  Type  Sub Chan  Num\tAux\n0:00.050  10  +  0 0 0\t(N\n"
        "0:00.500  100  N  0 0 0\n0:01.500  300  N  0 0 0\n0:02.250  450  N  0 0 0\n",
    ],
)
def test_lists_of_other_tools(write, text):
    beats = read_annotations(write(text, "a.peaks"), fs=200)
    assert (beats.times_s.tolist(), beats.symbols.tolist()) == ([0.5, 1.5, 2.25], ["N"] * 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time\n500\n1500\n", "1000 apart is unclear"),
        ("500.5\n1500.5\n", "1000 apart is unclear"),
        ("1\n2\n3\n", "1 apart is unclear"),
        ("0.81\n0.79\n0.83\n", "0.79 does not"),
        ("a,b\n100,120\n300,320\n", "found: 'a', 'b'"),
        ("sample\n-4\n300\n", "not at -4"),
        ("hello\n", "no beat samples"),
    ],
)
def test_unclear_lists(write, text, message):
    with pytest.raises(InputError, match=message):
        read_annotations(write(text), fs=200)


def test_bare_milliseconds_are_refused_where_the_pulse_shows_it(write):
    rows = "400\n1200\n2000\n2800\n"
    with pytest.raises(InputError, match=r"19 beats a minute.*time_ms"):
        read_annotations(write(rows), fs=250)
    assert read_annotations(write(f"sample\n{rows}"), fs=250).times_s[0] == 1.6
    assert read_annotations(write(rows), fs=1000).times_s[0] == 0.4


def test_wfdb_reads_every_symbol_and_step_that_is_written(tmp_path):
    import wfdb

    symbols = [symbol for symbol in SYMBOLS if symbol != "`"]  # it has no code
    samples = np.cumsum(np.resize([0, 1023, 1024, 70_000, 2**31 + 5], len(symbols))) + 1
    write_qrs(tmp_path / "all.qrs", samples, 250.25, symbols)
    marks = wfdb.read_annotations(tmp_path / "all.qrs")
    assert (marks.sample.tolist(), list(marks.symbol), marks.fs) == (samples.tolist(), symbols, 250.25)
