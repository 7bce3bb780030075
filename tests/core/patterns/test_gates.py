"""Patterns that run a fallback only where a gate asks for it."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import metalgo
from metalgo import Run, Scores, engine, fit
from metalgo.arrays import objects
from metalgo.engines import failed
from metalgo.evaluate.cases import gather

TASK = Scores([0, 1])


def hesitant(number):
    """Sure and right, but on multiples of 10 unsure and wrong."""
    return {0: 0.4, 1: 0.6} if number % 10 == 0 else {number % 2: 0.9, 1 - number % 2: 0.1}


@pytest.mark.parametrize(
    ("pattern", "options", "least"),
    [
        (metalgo.DifferentialConfidence, {}, 0.5),
        (metalgo.AbsoluteConfidence, {}, 0.75),
        (metalgo.SelectionWithSecondaryEngines, {"category": type}, 0.75),
    ],
)
def test_a_fitted_gate_calls_the_fallback_only_where_it_helps(pattern, options, least, make, seen, cases):
    members = [make("weak", wrong=range(1, 100, 8)), hesitant]
    fitted = fit(pattern(members, **options), cases, task=TASK)
    seen["weak"].clear()
    assert fitted.least_ == pytest.approx(least)
    assert TASK.decisions(objects(Run(range(100), TASK).result(fitted))).tolist() == [0, 1] * 50
    assert seen["weak"] == list(range(0, 100, 10))
    assert fit(pattern(members, least=0.1, **options), cases, task=TASK).least_ == 0.1


def test_the_second_best_needs_the_larger_margin():
    members = [engine(lambda _: [0.6, 0.4], name="best"), engine(lambda p: [1 - p, p], name="second")]
    outputs = Run([0.55, 0.6, 0.65], TASK).ask(metalgo.DifferentialConfidence(members, least=0.5))
    assert TASK.decisions(outputs).tolist() == [0, 0, 1]


def test_the_third_member_is_asked_only_to_break_a_tie(make, seen):
    members = [make("a", wrong=[3]), make("b"), make("c")]
    assert Run(range(6)).result(metalgo.MajorityOrBestEngine(members)) == [0, 1] * 3
    assert seen["c"] == [3]


@pytest.mark.parametrize("size", [4, 5])
def test_stopping_early_never_changes_the_majority(size):
    def expected(ballot):
        cast = ballot.replace("-", "")
        return next((label for label in cast if 2 * cast.count(label) > len(cast)), cast[0])

    ballots = ["".join(ballot) for ballot in product("123-", repeat=size)][:-1]
    members = [engine(lambda ballot, n=n: str(int(ballot[n])), name=str(n)) for n in range(size)]
    assert Run(ballots).result(metalgo.MajorityOrBestEngine(members)) == list(map(expected, ballots))


def test_the_required_precision_holds_on_new_data_at_the_stated_confidence():
    """Label 1 is 98% precise. The other two, at 88% and 91%, are too near the requirement to judge by eye."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=30_000)
    first = np.where(rng.random(len(truth)) < np.take([0.02, 0.12, 0.1], truth), (truth + 1) % 3, truth)
    twin = np.where(rng.random(len(truth)) < 0.03, rng.integers(3, size=len(truth)), first)
    members = [engine(said.__getitem__, name=name, batch=True) for name, said in [("a", first), ("b", twin)]]
    held_out, broken, answered = Run(np.arange(20_000, 30_000)), [], []
    for sample in np.arange(20_000).reshape(40, -1):
        pattern = metalgo.RequiredPrecision(members, precision=0.9, confidence=0.9)
        outputs = held_out.ask(fit(pattern, zip(sample, truth[sample], strict=True)))
        given = [truth[20_000:][outputs == label] == label for label in range(3)]
        broken.append(any(right.mean() < 0.9 for right in given if len(right)))
        answered.append(1 - failed(outputs).mean())
    assert np.mean(broken) <= 0.1
    assert np.mean(answered) > 0.25


def test_what_no_member_is_trusted_on_goes_to_the_fallback(make, seen, cases):
    pattern = metalgo.RequiredPrecision([make("poor", wrong=range(40))], fallback=make("spare"))
    fitted = fit(pattern, cases)
    seen["poor"].clear()
    assert (Run([2, 3]).result(fitted), seen["poor"]) == ([0, 1], [])


@pytest.mark.parametrize(
    ("pattern", "learned"),
    [
        (metalgo.DifferentialConfidence, "least_"),
        (metalgo.ConfusionMatrix, "chances_"),
        (metalgo.RequiredPrecision, "bounds_"),
    ],
)
def test_cases_without_weight_teach_nothing(pattern, learned, make, cases):
    members = [engine(hesitant), make("weak", wrong=range(1, 100, 8))]
    lies = [(number, 1 - truth) for number, truth in cases * 2]
    evidence = replace(gather(members, cases * 3 + lies, task=TASK), weights=np.repeat([1.0, 0], [300, 200]))
    expected = fit(pattern(members), cases * 3, task=TASK)
    assert getattr(pattern(members).fit(evidence), learned) == getattr(expected, learned)


def test_a_doubtful_category_goes_straight_to_the_runner_up(make, cases, seen):
    def half(n):  # it takes 50 to 59 for low, and knows that it may be wrong
        return {"low": 0.6, "high": 0.4} if 50 <= n < 60 else {"low" if n < 50 else "high": 0.9}

    members = [make("low", wrong=range(50, 100)), make("high", wrong=range(50))]
    fitted = fit(metalgo.SelectionWithSecondaryEngines(members, category=half), cases)
    seen["low"].clear()
    assert fitted.category_least_ == pytest.approx(0.75)
    assert Run([2, 54, 80]).result(fitted) == [0, 0, 0]
    assert seen["low"] == [2]
