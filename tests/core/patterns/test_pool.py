import numpy as np
import pytest

from metalgo import Cases, LogPool, Run, Scores, Voting, engine
from metalgo.architect.proper_choice import brier_scores, choose_by_brier
from metalgo.evaluate.cases import as_engines, gather

TASK = Scores([0, 1])


def witnesses(**stretches):
    """Independent witnesses, whose true log-odds are multiplied by a stretch. One of 0 says only noise."""
    rng = np.random.default_rng(0)
    truths = rng.integers(2, size=3000)
    odds = {
        name: stretch * rng.normal(truths - 0.5) if stretch else rng.normal(size=3000)
        for name, stretch in stretches.items()
    }
    cases = Cases(None, truths)
    engines = as_engines({name: 1 / (1 + np.exp(-each)) for name, each in odds.items()}, cases)
    return engines, gather(engines, cases, task=TASK)


def test_powers_undo_each_members_exaggeration_and_silence_noise():
    engines, evidence = witnesses(timid=0.5, brash=2, noise=0)
    assert LogPool(engines).fit(evidence).powers_.tolist() == pytest.approx([2, 0.5, 0], abs=0.15)


def test_the_share_of_a_failed_member_goes_to_the_others():
    members = [engine(lambda _: [0.75, 0.25], name="sound"), engine(lambda _: 1 / 0, name="broken")]
    (scores,) = Run([None], TASK).result(LogPool(members, powers_=np.ones(2)))
    assert scores.tolist() == pytest.approx([0.9, 0.1], abs=1e-3)


def test_the_brier_score_is_the_squared_error_over_all_classes():
    cases = Cases(None, [0, 1, 1])
    (stored,) = as_engines([[[0.75, 0.25], [1, 0], None]], cases)
    assert brier_scores(stored, gather([stored], cases, task=TASK)).tolist() == [0.125, 2, 2]


def test_the_incumbent_yields_only_to_a_system_that_is_clearly_better():
    engines, evidence = witnesses(first=1, second=1)
    pool, votes = LogPool(engines), Voting(engines)
    assert choose_by_brier([*engines, votes, pool], evidence, incumbent=engines[0]) is pool
    assert choose_by_brier([*engines, votes, pool], evidence, incumbent=pool) is pool
