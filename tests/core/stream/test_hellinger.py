import pickle

import numpy as np
import pytest

from metalgo.errors import UsageError
from metalgo.stream import HellingerDetector


def test_distances_by_hand():
    detector = HellingerDetector()
    assert detector.update([[0, 7, 0]] * 20) is False
    assert detector.update([[1, 7, 0]] * 10 + [[1, 7, np.nan]] * 10) is True
    squares = [2, 0, (1 - 0.5**0.5) ** 2 + 0.5]
    assert detector.feature_distances_**2 == pytest.approx(squares)
    assert detector.distance_ == pytest.approx(np.mean(squares) ** 0.5)
    assert (detector.reference_[:, 0] == 1).all()


def test_false_alarms_and_memory_stay_bounded_on_awkward_data():
    random, detector, alarms = (
        np.random.default_rng(0),
        HellingerDetector(false_alarm_rate=0.05, max_rows=99),
        [],
    )
    for size in random.integers(1, 150, 300):
        x = random.normal(size=size)
        columns = [np.exp(3 * x), x > 1, np.ones(size), np.where(x < 0, np.nan, x), np.full(size, np.nan)]
        alarms.append(detector.update(np.column_stack(columns)))
    assert 0.01 < np.mean(alarms) < 0.09
    assert len(detector.reference_) <= 99


def test_constant_data_never_alarms():
    detector = HellingerDetector(false_alarm_rate=0.5)
    assert not any(detector.update(np.ones((size, 2))) for size in range(1, 20))


def test_finds_the_one_feature_that_moved_and_resumes_from_a_pickle():
    batches = np.random.default_rng(0).normal(size=(4, 200, 10))
    batches[2:, :, 3] += 1
    detector = HellingerDetector()
    assert [detector.update(batch) for batch in batches[:3]] == [False, False, True]
    assert detector.feature_distances_.argmax() == 3
    resumed = pickle.loads(pickle.dumps(detector))
    assert resumed.update(batches[3]) is detector.update(batches[3]) is False
    assert resumed.threshold_ == detector.threshold_


@pytest.mark.parametrize("option", ["false_alarm_rate", "max_rows"])
def test_names_a_bad_option(option):
    with pytest.raises(UsageError, match=f"{option} must .* not 0"):
        HellingerDetector(**{option: 0}).update([[1]])
