import pytest

from metalgo_ecg.io import find_labels, is_recording

INPUTS = {"a.hea", "b.EDF", "c.mat", "d.csv", "records of May.txt"}
OTHERS = {
    "a.mat", "a.atr", "a.qrs", "x.dat", "d.beats.csv", "d.truth.csv", "d.json", ".d.csv", "summary.csv",
    "labels.csv", "RECORDS", "SHA256SUMS.txt", "LICENSE.txt", "README.txt", "b.ATR",
}  # fmt: skip


@pytest.fixture
def folder(tmp_path, write):
    for name in INPUTS | OTHERS:
        write("a 1 300 9\na.mat 16+24 1000/mV 16 0 0 0 0 ECG\n", name)
    (tmp_path / "folder.csv").mkdir()
    return tmp_path


def test_companions_are_not_inputs(folder):
    assert {path.name for path in folder.iterdir() if is_recording(path)} == INPUTS


@pytest.mark.parametrize(
    ("record", "labels"), [("a", "a.atr"), ("a.hea", "a.atr"), ("b.EDF", "b.ATR"), ("d.csv", "d.truth.csv")]
)
def test_labels_lie_beside_the_record(folder, record, labels):
    assert find_labels(folder / record).samefile(folder / labels)


def test_no_labels(folder):
    assert find_labels(folder / "c.mat") is None
