from datetime import datetime

import numpy as np
import pytest

from metalgo_ecg import hrv


def intervals(ms, types=None, unusable=()):
    times = np.r_[0, np.cumsum(ms)] / 1000
    return hrv.normal_intervals(times, list(types or "N" * len(times)), unusable)


def sines():
    times = [0.0]
    while (now := times[-1]) < 299:
        times.append(now + 0.8 + 0.04 * np.sin(0.2 * np.pi * now) + 0.02 * np.sin(0.5 * np.pi * now))
    return intervals(1000 * np.diff(times))


def test_differences_never_span_an_ectopic_beat():
    found = hrv.indices(intervals([800, 830, 500, 1100, 900, 960], "NNNVNNN"))
    assert found["mean_nn_ms"] == pytest.approx(872.5)
    assert found["rmssd_ms"] == pytest.approx(np.sqrt((30**2 + 60**2) / 2))
    assert found["pnn50_pct"] == 50
    assert np.isnan(found["lf_ms2"])


def test_unusable_spans_and_missed_and_false_beats_are_left_out():
    assert intervals([1000] * 4, unusable=[[1.2, 1.4]]).ends_s.tolist() == [1, 3, 4]
    for fault in ([2000], [300, 700]):
        assert set(intervals([1000] * 6 + fault + [1000] * 6).ms.round()) == {1000}


def test_no_beats_give_no_indices():
    assert np.isnan(list(hrv.indices(hrv.normal_intervals([], [], [])).values())).all()


def test_a_sine_has_half_its_squared_amplitude_as_power():
    found = hrv.indices(sines())
    assert [found["lf_ms2"], found["hf_ms2"]] == pytest.approx([800, 200], rel=0.03)


def test_agrees_with_neurokit():
    neurokit2 = pytest.importorskip("neurokit2")
    ours = sines()
    given = {"RRI": ours.ms, "RRI_Time": ours.ends_s}
    theirs = {**neurokit2.hrv_time(given), **neurokit2.hrv_frequency(given, normalize=False)}
    names = ["MeanNN", "SDNN", "RMSSD", "pNN50", "LF", "HF", "LFHF"]
    expected = [theirs[f"HRV_{name}"].item() for name in names]
    assert list(hrv.indices(ours).values()) == pytest.approx(expected, rel=0.03)


def test_windows_and_export():
    table = hrv.windows(intervals([1000] * 400), 0, 401, datetime(2020, 1, 1, 23, 58))
    assert table.rows[1][:4] == [300, "2020-01-02 00:03:00", 101, 60]
    assert hrv.kubios_text(intervals([800, 850])) == "0.8000\t0.8000\n1.6500\t0.8500\n"
