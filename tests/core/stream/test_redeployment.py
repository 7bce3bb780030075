import numpy as np
import pandas as pd
import pytest

from metalgo.errors import UsageError
from metalgo.stream import Redeployer

ENGINES = {"left": lambda row: int(row[0] > 0), "right": lambda row: int(row[1] > 0)}


class JumpInThirdColumn:
    level = 0

    def update(self, X):
        before, self.level = self.level, np.asarray(X)[:, 2].mean()
        return abs(self.level - before) > 2


def batches(count, size, *, drifted):
    """The left column decides, until the third moves; then the right one does."""
    for X in np.random.default_rng(count).normal(size=(count, size, 3)):
        X[:, 2] += 5 * drifted
        yield X, (X[:, int(drifted)] > 0).astype(int)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_an_alarm_replaces_the_system_and_only_a_window_is_kept(container):
    redeployer, log = Redeployer(ENGINES, detector=JumpInThirdColumn(), window=150), []
    for X, y in [*batches(5, 60, drifted=False), *batches(6, 60, drifted=True)]:
        redeployer.partial_fit(container(X), y)
        log.append((redeployer.alarm_, redeployer.searched_, redeployer.decision_.system.name))
    alarms, searches, names = zip(*log, strict=True)
    assert np.flatnonzero(alarms).tolist() == [5]
    assert np.flatnonzero(searches).tolist() == [0, 2, 5, 7]
    assert names == ("left",) * 5 + ("right",) * 6
    assert redeployer.predict(container(X)) == y.tolist()
    assert redeployer._recent is None
    assert len(redeployer._architect.cases) == 150


def test_small_batches_are_gathered_before_a_search():
    redeployer = Redeployer(ENGINES).partial_fit(*next(batches(1, 200, drifted=False)))
    searches = [redeployer.partial_fit(X, y).searched_ for X, y in batches(3, 20, drifted=True)]
    assert searches == [False, True, False]
    assert redeployer.decision_.system.name == "right"


def test_alarms_that_do_no_harm_cost_one_search_a_window():
    redeployer, log = Redeployer(ENGINES, detector=JumpInThirdColumn(), window=150), []
    for season, (X, y) in enumerate(batches(9, 50, drifted=False)):
        redeployer.partial_fit(X + np.array([0, 0, 5 * (season % 2)]), y)
        log.append((redeployer.alarm_, redeployer.searched_))
    assert [np.flatnonzero(each).tolist() for each in np.transpose(log)] == [[*range(1, 9)], [0, 2, 5, 8]]


def test_nothing_answers_before_the_first_batch():
    with pytest.raises(UsageError, match="Nothing is deployed"):
        Redeployer(ENGINES).predict([[0, 0]])


@pytest.mark.parametrize("container", [list, pd.DataFrame, lambda rows: pd.DataFrame(rows).convert_dtypes()])
def test_the_default_detector_watches_text_too(container):
    random = np.random.default_rng(0)
    redeployer, alarms = Redeployer({"sign": lambda row: int(row[0] > 0)}), []
    for towns in [["Ayr", "Bath", None]] * 2 + [["Bath"]]:
        rows = [[random.normal(), random.choice(towns)] for _ in range(60)]
        truths = [int(number > 0) for number, _ in rows]
        alarms.append(redeployer.partial_fit(container(rows), truths).alarm_)
    assert alarms == [False, False, True]
    assert redeployer.decision_.error == 0
