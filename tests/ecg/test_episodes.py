import numpy as np

from metalgo_ecg.episodes import beat_episodes


def episodes(intervals, letters=None):
    intervals = np.array(intervals, float)
    times = np.r_[0, np.cumsum(np.nan_to_num(intervals, nan=10))]
    return beat_episodes(times, intervals, np.array(list(letters or "N" * len(times))))


def test_a_rate_must_be_sustained():
    assert episodes([0.5] * 8) == [("fast", 0, 4)]
    assert episodes([1.5] * 8) == [("slow", 0, 12)]
    assert episodes([0.5] * 7) == []


def test_one_pause_is_no_slow_rate_and_a_gap_is_no_pause():
    assert episodes([1] * 5 + [4] + [1] * 5) == [("pause", 5, 9)]
    assert episodes([1] * 5 + [np.nan] + [1] * 5) == []


def test_bigeminy_and_runs_need_three_and_stop_at_a_gap():
    assert episodes([1] * 7, "NNVNVNVN") == [("bigeminy", 1, 6)]
    assert episodes([1] * 5, "NVVVNN") == [("ventricular-run", 1, 3)]
    assert episodes([1, 1, np.nan, 1, 1], "NVVVNN") == []
