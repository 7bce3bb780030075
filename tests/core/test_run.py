import sys

import numpy as np
import pytest

from metalgo import EngineError, Failure, Run, UsageError, Voting, engine


class Asks:
    def __init__(self, name, step):
        self.name, self.step = name, step

    def __call__(self, items, run):
        return run.ask(self.step, items)


def test_an_engine_works_once_on_each_item(make, seen):
    run, parity = Run(range(4)), make("a")
    run.ask(parity, run.items[1:3])
    assert run.result(parity) == [0, 1, 0, 1]
    assert seen["a"] == [1, 2, 0, 3]


def test_a_crash_strikes_one_item_and_is_recorded(make):
    run, parity = Run(range(3)), make("a", crashes=[1])
    failure = Failure("a", "RuntimeError: boom")
    assert list(run.ask(parity)) == [0, failure, 0]
    assert run.trace.failures == {failure: 1}
    with pytest.raises(EngineError, match="boom"):
        run.result(parity)


@pytest.mark.parametrize(
    ("function", "cause"), [(lambda items: [0], "1 outputs for 2 items"), (sys.exit, "SystemExit")]
)
def test_a_broken_batch_engine_fails_every_item(function, cause):
    outputs = Run([1, 2]).ask(engine(function, batch=True))
    assert [cause in output.cause for output in outputs] == [True, True]


def test_a_shared_step_is_run_and_costed_once(make, seen):
    step, run = make("step", cost=2), Run(range(3))
    run.result(Voting([Asks("a", step), Asks("b", step)]))
    assert seen["step"] == [0, 1, 2]
    assert run.trace.seconds == {"step": 6, "a": 0, "b": 0, "voting": 0}


@pytest.mark.parametrize("name", ["outer", "voting"])
def test_a_replay_charges_for_engines_reached_through_a_pattern(make, seen, name):
    outer, run = Asks(name, Voting([make("a"), make("b", cost=2)])), Run(range(3))
    run.ask(outer)
    replay = run.replay()
    replay.ask(outer, run.items[:2])
    assert sum(replay.trace.seconds.values()) == 6
    assert seen["a"] == [0, 1, 2]


def test_preparation_is_not_timed(make, clock):
    slow_start = Asks("a", make("step"))
    slow_start.prepare = lambda: setattr(clock, "now", clock.now + 50)
    run = Run([1])
    run.ask(Voting([slow_start]))
    assert (clock.now, sum(run.trace.seconds.values())) == (51, 1)


def test_different_engines_cannot_share_a_name(make):
    with pytest.raises(UsageError, match="named 'a'"):
        Run([1]).ask(Voting([make("a"), make("a")]))


def test_a_batch_engine_gets_an_array_as_an_array():
    sums = engine(lambda rows: rows.sum(axis=1), batch=True)
    assert Run(np.arange(6).reshape(3, 2)).result(sums) == [1, 5, 9]
