from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from metalgo.errors import InputError
from metalgo_ecg.io import find_labels, is_recording, open_recording, read_annotations

NAN = np.nan


def save(folder, name, header, samples=None):
    (folder / f"{name}.hea").write_text(header)
    if samples is not None:
        np.array(samples, "<i2").tofile(folder / f"{name}.dat")
    return folder / f"{name}.hea"


def line(name, lead, form="16"):
    return f"{name}.dat {form} 2(0)/mV 16 0 0 0 0 {lead}\n"


@pytest.fixture
def record(tmp_path):
    header = "r 2 250 3 10:30:00 02/01/2024\n" + line("r", "ABP") + line("r", "II")
    return save(tmp_path, "r", header, [[90, 2], [92, -32768], [94, 6]])


@pytest.mark.parametrize("name", ["r", "r.hea", "r.dat"])
def test_a_record_by_any_of_its_names(record, name):
    recording = open_recording(record.with_name(name))
    assert (recording.fs, recording.leads, recording.start) == (250, ("II",), datetime(2024, 1, 2, 10, 30))
    assert recording.files == (record, record.with_suffix(".dat"))
    assert_array_equal(recording.read(), [[1, NAN, 3]])
    assert_array_equal(recording.read(2), [[3]])


@pytest.mark.parametrize("name", ["r.HEA", "é [1] v1.2.hea", "a::b*.hea"])
def test_any_file_name(record, name):
    record.with_suffix(".dat").rename(record.with_suffix(".DAT"))
    recording = open_recording(record.rename(record.with_name(name)), leads=[1, 0])
    assert_array_equal(recording.read(), [[1, NAN, 3], [45, 46, 47]])


def test_the_files_own_rate_outranks_the_given_one(record):
    with pytest.warns(UserWarning, match="own rate, 250 Hz, not 360"):
        assert open_recording(record, fs=360).fs == 250


def test_several_samples_a_frame_and_no_length_in_the_header(tmp_path):
    path = save(tmp_path, "r", "r 2 62.5\n" + line("r", "II", "16x4") + line("r", "RESP"), range(0, 20, 2))
    recording = open_recording(path)
    assert (recording.fs, recording.length) == (250, 8)
    assert recording.read(3, 6).tolist() == [[3, 5, 6]]
    with pytest.raises(InputError, match="share one sampling rate"):
        open_recording(path, leads=[0, 1])


def test_segments_with_a_layout_and_a_gap(tmp_path):
    main = save(tmp_path, "m", "m/4 2 125 6\nlay 0\na 2\n~ 2\nb 2\n")
    save(tmp_path, "lay", "lay 2 125 0\n~ 0 2/mV 16 0 0 0 0 II\n~ 0 2/mV 16 0 0 0 0 V\n")
    save(tmp_path, "a", "a 2 125 2\n" + line("a", "II") + line("a", "V"), [2, 20, 4, 40])
    save(tmp_path, "b", "b 1 125 2\n" + line("b", "V"), [60, 80])
    recording = open_recording(main)
    assert_array_equal(recording.read(), [[1, 2, NAN, NAN, NAN, NAN], [10, 20, NAN, NAN, 30, 40]])
    assert_array_equal(recording.read(2, 4), np.full((2, 2), NAN))
    assert set(recording.files) == set(tmp_path.iterdir())
    assert list(filter(is_recording, tmp_path.iterdir())) == [main]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda header: header.with_suffix(".dat").write_bytes(b"\0" * 8), "truncated"),
        (lambda header: header.with_suffix(".dat").unlink(), "needs r.dat"),
        (lambda header: header.write_text(""), "empty"),
        (lambda header: header.write_text("what is this?"), "no WFDB header"),
        (lambda header: header.write_text("r 0 250 3"), "has none"),
        (lambda header: header.write_text("r 1 50 3\n" + line("r", "II")), "has 50 Hz"),
        (lambda header: header.unlink(), "No such file"),
    ],
)
def test_damage_is_reported_with_the_file(record, damage, message):
    damage(record)
    with pytest.raises(InputError, match=f"r.hea: .*{message}"):
        open_recording(record)


def test_record_100_as_published(data):
    path = data / "ecg" / "format212" / "100"
    recording, labels = open_recording(path), read_annotations(find_labels(path))
    assert (recording.fs, recording.leads, recording.length) == (360, ("MLII", "V5"), 650_000)
    assert recording.read(0, 1)[:, 0] == pytest.approx([(995 - 1024) / 200, (1011 - 1024) / 200])
    assert_array_equal(recording.read(1001, 1500), recording.read()[:, 1001:1500])
    assert (len(labels.times_s), labels.times_s[0]) == (2273, 77 / 360)
