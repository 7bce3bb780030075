import json

import numpy as np
import pytest

from metalgo import UsageError
from metalgo_ecg import triage, triage_command
from metalgo_ecg.rate_engines import window_rates
from metalgo_kit.apps import sample_folder
from metalgo_kit.exits import ExitStatus


def test_rates_come_from_the_intervals_within_each_window():
    times = np.array([1, 2, 3, 11, 11.5, 19, 25])
    intervals = np.array([1, 1, 8, 0.5, np.nan, 6])
    np.testing.assert_allclose(window_rates(times, intervals, np.arange(0.0, 31, 10)), [60, 120, np.nan])


@pytest.mark.parametrize("scale", [0, 1, np.nan])
def test_flat_noisy_or_missing_signal_is_not_beating(scale):
    assert not triage.triage(scale * np.random.default_rng(0).normal(size=7500), 250).beating


def test_the_command_gives_the_rate(capsys):
    triage_command.triage(sample_folder("ecg") / "resting.hea", json=True)
    (found,) = json.loads(capsys.readouterr().out)["recordings"]
    assert found["beating_pct"] == 100
    assert found["rate_bpm"] == pytest.approx(64, abs=1)


def test_the_report_shows_rates_and_failures_and_replaces_nothing_unasked(samples, tmp_path):
    broken, page = tmp_path / "broken.edf", tmp_path / "triage.html"
    broken.write_bytes(b"0")
    assert triage_command.triage(samples / "resting.hea", broken, report=page) == ExitStatus.FAILED
    text = page.read_text("utf-8")
    assert ">64<" in text and "broken.edf" in text and text.count("<img") == 1
    with pytest.raises(UsageError, match="in the way"):
        triage_command.triage(samples / "resting.hea", report=page)
    with pytest.raises(UsageError, match="is an input"):
        triage_command.triage(broken, report=broken, force=True)


def test_ventricular_flutter_is_not_beating():
    time = np.arange(10_000) / 250
    assert not triage.triage(np.sin(10 * np.pi * time) + 0.4 * np.sin(20 * np.pi * time), 250).beating


def test_a_short_dropout_does_not_slow_the_rate(resting):
    signal = resting[0].copy()
    signal[24 * 250 : 25 * 250 + 100] = np.nan
    assert triage.triage(signal, 250).rates_bpm[2] == pytest.approx(64, abs=3)


def test_p_waves_alone_are_not_a_heartbeat(standstill):
    assert triage.triage(standstill, 250).window_beating.tolist() == [True, True, False, False, True, True]
