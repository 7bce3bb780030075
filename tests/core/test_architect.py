from collections import Counter

import numpy as np
import pytest

from metalgo import (
    Architect,
    GeneralizedHybridization,
    GoalError,
    Objective,
    Profile,
    Run,
    UsageError,
    engine,
    fit,
)

SIZE = 900
CASES = [(n, n % 3, n % 30) for n in range(SIZE)]
CLOCK = [0.0]


@pytest.fixture(autouse=True)
def simulated_clock(monkeypatch):
    """Time passes only when an engine says so."""
    monkeypatch.setattr("metalgo.run.perf_counter", lambda: CLOCK[0])


def noisy(rate, seed, calls=None, delay=1e-6):
    wrong = np.random.default_rng(seed).random(SIZE) < rate

    def label(items):
        CLOCK[0] += delay * len(items)
        if calls is not None:
            calls[seed] += len(items)
        return [(n + wrong[n] * (1 + (n // 3 + seed) % 2)) % 3 for n in items]

    return engine(label, name=f"noisy {seed}", batch=True)


def test_independent_engines_are_combined_and_each_runs_once():
    calls, architect = Counter(), Architect(CASES)
    alone = architect.ingest([noisy(0.2, 0, calls)])
    together = architect.ingest([noisy(0.2, seed, calls) for seed in (1, 2, 3, 4)])
    assert together.changed and together.previous_error == alone.error
    assert together.error < 0.4 * alone.error
    assert calls == dict.fromkeys(range(5), SIZE)
    assert architect.statistics["noisy 3"].error == pytest.approx(0.2, abs=0.04)


def test_useless_and_crashing_engines_change_nothing_and_are_told_why():
    architect = Architect(CASES)
    before = architect.ingest([noisy(0.1, 0)])
    after = architect.ingest({"dice": lambda n: n // 3 % 3, "broken": lambda n: 1 / 0})
    assert not after.changed and after.system is before.system
    assert (
        "nothing about the truth" in after.dropped["dice"] and "ZeroDivisionError" in after.dropped["broken"]
    )


def test_a_perfect_engine_replaces_a_pattern_and_stands_alone():
    architect = Architect(CASES)
    architect.ingest([noisy(0.3, seed) for seed in range(3)])
    decision = architect.ingest({"perfect": lambda n: n % 3})
    assert (decision.system.name, decision.error) == ("perfect", 0)


def test_objectives_trade_error_for_time():
    def winner(**objective):
        engines = [noisy(0, 0, delay=2e-4), noisy(0.05, 1)]
        return Architect(CASES, objective=Objective(**objective)).ingest(engines).system.name

    assert [winner(), winner(time_limit=1e-4), winner(tolerance=0.1)] == ["noisy 0", "noisy 1", "noisy 1"]
    with pytest.raises(GoalError, match="time limit"):
        winner(time_limit=1e-12)


def test_agreement_of_cheap_engines_spares_the_slow_one():
    engines = [noisy(0, 0, delay=5e-4), noisy(0.1, 1), noisy(0.1, 2)]
    decision = Architect(CASES, objective=Objective(tolerance=0.002)).ingest(engines)
    run = Run(range(SIZE))
    run.ask(decision.system)
    assert decision.error <= 0.01 and run.trace["noisy 0"].ran.mean() < 0.25


def test_a_robust_objective_prefers_even_errors():
    cases = [(n, 0) for n in range(SIZE)]
    engines = {"lopsided": lambda n: int(n % 10 == 0), "even": lambda n: int(n % 7 == 0)}

    architect = Architect([(*case, n % 50) for n, case in enumerate(cases)], objective=Objective(robust=True))
    architect.ingest(engines)
    assert np.mean(architect.predict(range(0, SIZE, 10))) < 0.2
    with pytest.raises(UsageError, match="groups"):
        Architect(cases, objective=Objective(robust=True)).ingest(engines)


def test_hybridization_is_a_pattern_that_can_be_stored(tmp_path):
    engines = [noisy(0.2, seed) for seed in range(5)]
    Profile({"best": fit(GeneralizedHybridization(engines), CASES)}).save(tmp_path / "p")
    outputs = Run(range(SIZE)).result(Profile.load(tmp_path / "p", engines).systems["best"])
    assert np.mean(np.array(outputs) != np.arange(SIZE) % 3) < 0.08
