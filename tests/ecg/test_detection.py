import json

import numpy as np
import pytest
from scipy.signal import resample_poly

from metalgo import EngineError, UsageError
from metalgo_ecg import analyze, compare, detect_beats, strips
from metalgo_ecg.matching import match
from metalgo_ecg.profiles import Setup
from metalgo_ecg.systems import DEFAULT


def errors(found, true, tolerance_s=0.15):
    paired, detected = match(found, true, tolerance_s)
    return int((~paired).sum() + (~detected).sum())


# These two take the simulated P wave for the beat at times.
@pytest.mark.parametrize(
    "using", [name for name in Setup.of().systems if name not in ("hamilton", "pantompkins")]
)
def test_every_engine_and_pattern_times_clean_beats_alike(resting, using):
    signal, true = resting
    beats = detect_beats(signal, 250, using=using)
    assert errors(beats.times_s, true, 0.009) <= (0 if using == DEFAULT else 3)


@pytest.mark.parametrize("fs", [100, 128, 2000])
@pytest.mark.parametrize(("gain", "offset"), [(-1, 0), (1e-3, 0), (2000, 1e6)])
def test_rate_unit_and_polarity_do_not_matter(resting, fs, gain, offset):
    signal, true = resting
    assert errors(detect_beats(resample_poly(signal, fs, 250) * gain + offset, fs).times_s, true, 0.012) == 0


def test_mains_hum_ten_times_the_beats_is_removed(resting):
    signal, true = resting
    hum = 10 * np.sin(2 * np.pi * 50.05 * np.arange(len(signal)) / 250)
    assert errors(detect_beats(signal + hum, 250).times_s, true) <= 1


NOISES = {
    "flat": lambda white: np.full_like(white, 3.0),
    "missing": lambda white: white * np.nan,
    "white": lambda white: white,
    "drift": np.cumsum,
    "last bit": lambda white: np.round(0.3 * white),
    "hum": lambda white: np.sin(2 * np.pi * 60 * np.arange(len(white)) / 250) + 0.01 * white,
}


@pytest.mark.parametrize("kind", NOISES)
def test_a_signal_without_ecg_has_no_beats_and_is_unusable(kind):
    beats = detect_beats(NOISES[kind](np.random.default_rng(1).standard_normal(250 * 600)), 250)
    assert len(beats) == 0
    assert np.diff(beats.unusable).sum() > 590


def test_a_gap_is_unusable_and_no_interval_crosses_it(resting):
    signal, true = resting
    signal = signal.copy()
    signal[20 * 250 : 30 * 250] = np.nan
    beats = detect_beats(signal, 250)
    assert beats.unusable.tolist() == [[20, 30]]
    assert errors(beats.times_s, true[(true < 20) | (true > 30)]) == 0
    assert np.nanmax(beats.intervals_s) < 1.1


def test_a_good_lead_carries_a_bad_one_without_shifting_beats(samples):
    analysis = analyze(samples / "loose_electrodes.hea")
    second = analyze(samples / "loose_electrodes.hea", leads=["V1"]).beats.times_s
    found = analysis.beats.times_s
    assert errors(found[found < 54], second[second < 54], 0.009) == 0
    assert not ((found > 56) & (found < 71)).any()


def test_no_beat_is_lost_or_doubled_where_strips_meet(resting, monkeypatch):
    signal, _ = resting
    for shift in range(0, 250, 23):
        whole = detect_beats(signal[shift:], 250)
        with monkeypatch.context() as patch:
            patch.setattr(strips, "_LONGEST_STRIP_S", 10)
            pieces = detect_beats(signal[shift:], 250)
        assert errors(pieces.times_s, whole.times_s, 0.005) == 0


def test_clean_windows_run_only_the_quick_network(resting, samples):
    assert "deep" not in detect_beats(resting[0], 250).trace
    noisy = analyze(samples / "exercise.hea").beats
    assert 0 < noisy.trace["deep"].ran.sum() < len(noisy.window_tiers)


@pytest.mark.parametrize("length", [1, 30, 300, 1251])
def test_very_short_signals_give_a_result(resting, length):
    signal, true = resting
    assert len(detect_beats(signal[:length], 250)) <= (true < length / 250).sum()


def test_a_lone_failing_engine_is_an_error(resting):
    with pytest.raises(EngineError, match="ZeroDivisionError"):
        detect_beats(resting[0], 250, engines={"mine": lambda signal, fs: 1 / 0}, using="mine")


def test_an_unknown_name_lists_the_known_ones(resting):
    with pytest.raises(UsageError, match="xqrs"):
        detect_beats(resting[0], 250, using="xqrz")


def test_device_exports_give_their_expected_beats(data):
    folder = data / "ecg" / "exports"
    wrong = {}
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        fs = float(expected["args"][1]) if expected["args"] else None
        wrong[name] = errors(analyze(folder / name, fs=fs).beats.times_s, np.array(expected["beats_s"]), 0.05)
    assert {name: count for name, count in wrong.items() if count} == {}


@pytest.mark.parametrize(("folder", "floor"), [("mitdb/ds2", 0.0008), ("nstdb", 0.075)])
def test_accuracy_floor_with_error_rising_by_tier(data, folder, floor):
    table = compare(data / "ecg" / folder, leads=[0], using=DEFAULT)
    assert table[DEFAULT].error < floor
    low, medium, high = (table.categories[tier][DEFAULT].error for tier in ("low", "medium", "high"))
    assert low < medium < high


@pytest.mark.parametrize("level", [0, np.nan])
def test_dead_leads_change_nothing(resting, level):
    signal, _ = resting
    leads = np.stack([np.full_like(signal, level)] * 11 + [signal])
    alone, beside = detect_beats(signal, 250), detect_beats(leads, 250)
    assert (beside.samples.tolist(), beside.tiers.tolist()) == (alone.samples.tolist(), alone.tiers.tolist())
    peak = {"peak": lambda lead, fs: [lead.argmax()]}
    assert detect_beats(leads, 250, engines=peak, using="peak").samples == pytest.approx(
        [signal.argmax()], abs=14
    )
