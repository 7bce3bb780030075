from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from metalgo.errors import InputError
from metalgo_ecg.io import open_recording

ECG = np.random.default_rng(0).integers(-999, 999, 2000)
BEFORE_MIDNIGHT = datetime(2024, 3, 1, 23, 59, 59)


def table(heading, stamps, values=ECG):
    return f"{heading};ecg\n" + "".join(f"{t};{value}\n" for t, value in zip(stamps, values, strict=False))


def clock(spelling):
    return lambda t: (BEFORE_MIDNIGHT + timedelta(seconds=t)).strftime(spelling)


@pytest.mark.parametrize(
    ("heading", "spell"),
    [
        ("time", lambda t: f"{t:.3f}"),
        ("time", lambda t: round(t * 1e6)),
        ("Zeit (ms)", lambda t: round(t * 1e3)),
        ("t [µs]", lambda t: round(t * 1e6)),
        ("timestamp", lambda t: round((1.7e9 + t) * 1e3)),
        ("Elapsed time", lambda t: f"'0:{t:06.3f}'"),
        ("when", clock("%Y-%m-%dT%H:%M:%S.%f+01:00")),
        ("when", clock("%d.%m.%Y %H:%M:%S,%f")),
        ("when", clock("%m/%d/%Y %I:%M:%S.%f %p")),
        ("when", clock("[%H:%M:%S.%f %d/%m/%Y]")),
        ("when", clock("%M:%S.%f")),
    ],
)
def test_spellings_of_time_with_dropped_samples(write, heading, spell):
    kept = np.delete(np.arange(1000), [100, *range(500, 700)])
    recording = open_recording(write(table(heading, map(spell, kept / 360), ECG[kept])))
    assert recording.fs == 360
    assert_array_equal(recording.read()[0], np.where(np.isin(np.arange(1000), kept), ECG[:1000], np.nan))


@pytest.mark.parametrize("rate", [100, 128, 512, 800, 1000, 1024, 1500, 2000])
def test_stamps_rounded_to_milliseconds_leave_no_gaps(write, rate):
    recording = open_recording(write(table("time_ms", np.rint(np.arange(2000) / rate * 1000))))
    assert (recording.fs, recording.length) == (rate, 2000)


@pytest.mark.parametrize(
    "disturb",
    [
        lambda t: t + np.random.default_rng(1).uniform(0, 0.006, t.size),
        lambda t: np.where((t > 3) & (t < 3.2), 3.2, t),
        lambda t: t[np.arange(t.size) // 20 * 20],
        np.floor,
    ],
    ids=["jitter", "stall", "packets", "whole seconds"],
)
def test_late_stamps_are_not_gaps(write, disturb):
    recording = open_recording(write(table("time_s", disturb(np.arange(2000) / 250))))
    assert (recording.fs, recording.length) == (250, 2000)


def test_a_lost_packet(write):
    kept = np.delete(np.arange(2000), range(400, 420))
    signal = open_recording(write(table("time_s", kept // 20 * 0.08))).read()[0]
    assert np.flatnonzero(np.isnan(signal)).tolist() == list(range(400, 420))


@given(
    rate=st.sampled_from([100, 130, 360, 1000, 2000]),
    dropped=st.sets(st.integers(1, 298), max_size=30),
    start=st.integers(0, 299),
    count=st.integers(1, 99),
)
def test_every_sample_keeps_its_time(tmp_path_factory, rate, dropped, start, count):
    kept = np.delete(np.arange(300), list(dropped))
    path = tmp_path_factory.getbasetemp() / "dropped.csv"
    path.write_text(table("time_s", np.round(kept / rate, 6), ECG[kept]))
    expected = np.where(np.isin(np.arange(300), kept), ECG[:300], np.nan)
    recording = open_recording(path)
    assert recording.fs == rate
    assert_array_equal(recording.read(start, start + count)[0], expected[start : start + count])


def test_unix_time_gives_the_start(write):
    recording = open_recording(write(table("timestamp", 1_700_000_000_000 + np.arange(99))))
    assert (recording.fs, recording.start) == (1000, datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC))


@pytest.mark.parametrize(
    ("heading", "stamps", "message"),
    [
        ("time", np.arange(500), "--fs"),
        ("sample", np.arange(500) * 2, "--fs"),
        ("time", np.arange(500) / 50, "has 50 Hz"),
        ("time_s", np.arange(500)[::-1] / 250, "must rise"),
        ("time_s", np.tile(np.arange(500) / 250, 2), "evenly.* row 50[12]"),
        ("time_s", np.r_[np.arange(500), 1e9 + np.arange(500)] / 250, "jumps by 46.3 days after 500"),
    ],
)
def test_refusals(write, heading, stamps, message):
    with pytest.raises(InputError, match=message):
        open_recording(write(table(heading, stamps)))
