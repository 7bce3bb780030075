import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from metalgo.errors import InputError
from metalgo_ecg.io import blocks, exports, open_recording

ROWS = 3000
WAVE = np.random.default_rng(0).integers(-900, 900, ROWS)
KEPT = [row for row in range(ROWS) if row % 211 < 200]


def lines(form, rows=range(ROWS)):
    return "".join(form.format(row=row, s=row / 250, mv=WAVE[row] / 100) + "\n" for row in rows)


FILES = {
    "gaps in time": "time,I,II\n" + lines("{s:.3f},{mv},1", KEPT) + "End of file\n",
    "gaps in a counter": "n;ECG\r\n" + lines("{row};{mv}\r", KEPT).replace(".", ","),
    "clock readings": "time,ECG\n" + lines("2024-03-01 10:00:{s:06.3f},{mv}\n,", KEPT),
    "blank lines": "ECG\n" + "".join(f"{WAVE[row]}\n" if row % 9 < 5 else "\n" for row in range(ROWS)),
    "comments": "\ufeffRate: 250 Hz\nI\tII\n" + lines("{mv}\t\u22121\n1\t2\n# remark", range(900)),
}


@pytest.fixture
def in_blocks(monkeypatch):
    def opened(path, characters=2500):
        monkeypatch.setattr(exports, "_SHORT_BYTES", 0)
        monkeypatch.setattr(exports, "_SEAM_ROWS", 64)
        monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", characters)
        return open_recording(path, fs=250)

    return opened


@pytest.mark.parametrize(("encoding", "characters"), [("utf-8", 2500), ("utf-16", 3333)])
@pytest.mark.parametrize("kind", FILES)
def test_a_file_reads_the_same_wherever_its_blocks_meet(tmp_path, in_blocks, kind, encoding, characters):
    (path := tmp_path / "long.csv").write_bytes(FILES[kind].encode(encoding))
    whole = open_recording(path, fs=250)
    parted = pickle.loads(pickle.dumps(in_blocks(path, characters)))
    assert (parted.fs, parted.leads, parted.start) == (whole.fs, whole.leads, whole.start)
    assert_array_equal(parted.read(), whole.read())
    assert_array_equal(parted.read(1234, 1745), whole.read(1234, 1745))


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("12.000,oops\n12.004,1\n", r"counting from line [\d,]+, line \d+ has 'oops'"),
        (lines("{s:.3f},{mv}", range(500)), "must advance evenly"),
    ],
)
def test_a_fault_far_down_is_refused_on_opening(tmp_path, in_blocks, tail, message):
    (path := tmp_path / "long.csv").write_text("time,ECG\n" + lines("{s:.3f},{mv}") + tail)
    with pytest.raises(InputError, match=message):
        in_blocks(path)
