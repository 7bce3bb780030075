"""What a Holter record brings: many chunks, pauses, lost leads and a little AF in a long time."""

import numpy as np
import pytest

from metalgo_ecg import analyze, detect_beats, open_recording, read_annotations, strips, triage
from metalgo_ecg.io import as_recording
from metalgo_ecg.marks import covered
from metalgo_ecg.rhythm import classification, windows

FS = 250


def interrupted(resting, seconds, hiss=0.008, swing=0.0):
    """The signal with a stretch put in between two beats, and the times of those."""
    signal, times = resting
    cut, time = round((times[30] + 0.6) * FS), np.arange(round(seconds * FS)) / FS
    stretch = signal[cut] + np.random.default_rng(0).normal(0, hiss, len(time))
    stretch += swing * np.sin(np.pi * time / seconds)
    return np.r_[signal[:cut], stretch, signal[cut:]], (times[30], times[31] + seconds)


@pytest.mark.parametrize("seconds", [4, 9, 45])
def test_an_asystole_is_a_pause_and_no_unusable_signal(resting, seconds):
    signal, ends = interrupted(resting, seconds)
    analysis = analyze(as_recording(signal, FS))
    (pause,) = (episode for episode in analysis.episodes if episode.kind == "pause")
    assert pause[1:] == pytest.approx(ends, abs=0.02)
    assert len(analysis.beats.unusable) == 0 and "noisy" not in analysis.rhythm.labels
    assert analysis.normal_intervals.ms.max() < 1100


def test_p_waves_without_qrs_complexes_are_a_pause(standstill):
    (pause,) = analyze(as_recording(standstill, FS)).episodes
    assert pause == ("pause", pytest.approx(18.5, abs=0.5), pytest.approx(41.5, abs=0.5))


def test_beats_that_only_shrink_are_kept(resting):
    signal = resting[0].copy()
    signal[round(19.8 * FS) : 40 * FS] *= 0.2
    assert len(analyze(as_recording(signal, FS)).beats) == len(resting[1])


@pytest.mark.parametrize("loss", [{"hiss": 0}, {"hiss": np.nan}, {"hiss": 0.05}, {"swing": 5}])
def test_a_lost_lead_is_no_pause(resting, loss):
    analysis = analyze(as_recording(interrupted(resting, 15, **loss)[0], FS))
    assert analysis.episodes == [] and np.diff(analysis.beats.unusable).sum() > 12


@pytest.mark.parametrize("strip_s", [45, 100])
def test_results_do_not_depend_on_where_chunks_meet(samples, resting, monkeypatch, strip_s):
    # The same lead of both: a change of lead midway would put half the beats on the edge between types.
    calm, ectopic = (
        open_recording(samples / f"{name}.hea").read()[1] for name in ("resting", "loose_electrodes")
    )
    signal = np.r_[interrupted((calm, resting[1]), 20)[0], ectopic]
    whole, rates = analyze(as_recording(signal, FS)), triage.triage(signal, FS).rates_bpm
    monkeypatch.setattr(strips, "_LONGEST_STRIP_S", strip_s)
    monkeypatch.setattr(triage, "_LONGEST_PART_S", strip_s)
    monkeypatch.setattr(windows, "_WINDOWS_A_PART", strip_s // 30)
    parts = analyze(as_recording(signal, FS))
    np.testing.assert_allclose(parts.beats.samples, whole.beats.samples, atol=1)
    assert parts.types.tolist() == whole.types.tolist() and "V" in whole.types
    assert parts.rhythm.labels.tolist() == whole.rhythm.labels.tolist()
    assert "pause" in {episode.kind for episode in whole.episodes}
    assert [episode.kind for episode in parts.episodes] == [episode.kind for episode in whole.episodes]
    np.testing.assert_allclose([e[1:] for e in parts.episodes], [e[1:] for e in whole.episodes], atol=0.01)
    np.testing.assert_allclose(triage.triage(signal, FS).rates_bpm, rates, atol=1)


@pytest.mark.parametrize("offset_s", [-0.1, -0.01, 0, 0.01, 0.1])
def test_a_real_beat_on_a_seam_is_found_once(data, monkeypatch, offset_s):
    record = data / "ecg" / "mitdb" / "ds1" / "106"
    recording, labels = open_recording(f"{record}.hea"), read_annotations(f"{record}.atr")
    monkeypatch.setattr(strips, "_LONGEST_STRIP_S", 40)
    for symbol in "NV":
        seam = labels.times_s[(labels.symbols == symbol) & (labels.times_s > 100)][0] + offset_s
        first = round((seam - 40) * recording.fs)
        beats = detect_beats(recording.read(first, first + round(80 * recording.fs)), recording.fs)
        found, true = (
            times[np.abs(times - seam) < 3] for times in (beats.times_s + seam - 40, labels.times_s)
        )
        assert found == pytest.approx(true, abs=0.05)


def test_flutter_across_a_seam_is_one_episode(resting, monkeypatch):
    signal = np.r_[resting[0][: 47 * FS], np.sin(2 * np.pi * 5 * np.arange(25 * FS) / FS), resting[0]]
    whole = analyze(as_recording(signal, FS)).rhythm.ventricular
    monkeypatch.setattr(windows, "_WINDOWS_A_PART", 1)
    assert analyze(as_recording(signal, FS)).rhythm.ventricular.tolist() == whole.tolist()
    assert whole.tolist() == [pytest.approx([47, 72], abs=4)]


def test_minutes_of_af_name_a_record_however_long_it_is(resting, monkeypatch):
    monkeypatch.setattr(classification, "_NOTABLE_AF_S", 25)
    monkeypatch.setattr(classification, "persistent", lambda evidence: np.arange(len(evidence)) == 0)
    monkeypatch.setattr(classification, "af_spans", lambda edges, af, times: edges[None, :2])
    assert analyze(as_recording(np.tile(resting[0], 6), FS)).rhythm.label == "af"


def test_time_in_spans_is_shared_out_among_windows():
    assert covered(np.array([0, 10, 20, 30]), np.array([[2, 4], [8, 21]])).tolist() == [4, 10, 1]


def test_a_record_past_the_limit_is_refused_from_its_header(capped, tmp_path):
    np.zeros(2, "<i2").tofile(tmp_path / "a.dat")
    (tmp_path / "a.hea").write_text("a 1 250 2\na.dat 16 200/mV 16 0 0 0 0 II\n")
    (tmp_path / "years.hea").write_text("years/3 1 250 9000000004\na 2\n~ 9000000000\na 2\n")
    done = capped("ecg", "run", tmp_path / "years.hea", "-o", tmp_path / "out", megabytes=900)
    assert done.returncode == 1 and "may last 62 days" in done.stderr
