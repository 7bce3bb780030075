"""What holds for every pattern that answers the task. `RiskTiers` gives categories, and is nested here."""

from functools import partial

import numpy as np
import pytest

import metalgo
from metalgo import EngineError, Profile, Run, UsageError, fit
from metalgo.models import Logistic


def size(number):
    return number // 50


def tiered(members):
    tiers = metalgo.RiskTiers(members, features=size, prior=Logistic(np.array([9.0]), -5.0))
    return metalgo.PredictiveSelection(members, category=tiers)


def nested(members):
    return metalgo.ConstrainedSubstitute([metalgo.WeightedVoting([metalgo.Voting(members), *members])])


PATTERNS = {
    "voting": metalgo.Voting,
    "weighted-voting": metalgo.WeightedVoting,
    "decisioner": partial(metalgo.Decisioner, trees=20),
    "sequential-try": metalgo.SequentialTry,
    "substitute": metalgo.ConstrainedSubstitute,
    "selection": partial(metalgo.PredictiveSelection, category=size),
    "tiered": tiered,
    "nested": nested,
}
ITEMS = range(100)


@pytest.fixture(params=PATTERNS)
def build(request):
    return PATTERNS[request.param]


@pytest.fixture
def members(make):
    return [make(name, wrong=range(start, start + 10)) for name, start in [("a", 0), ("b", 45), ("c", 90)]]


def test_fitting_returns_a_copy_no_worse_than_a_member(build, members, cases):
    pattern = build(members)
    fitted = fit(pattern, cases)
    assert (pattern.learns, fitted.learns) == (True, False)
    assert sum(output != n % 2 for n, output in enumerate(Run(ITEMS).result(fitted))) <= 10


def test_answers_do_not_depend_on_the_batch(build, members, cases):
    fitted = fit(build(members), cases)
    assert [Run([n]).result(fitted)[0] for n in ITEMS[::7]] == Run(ITEMS).result(fitted)[::7]
    assert Run([]).result(fitted) == []


def test_a_crashing_member_abstains(build, make, cases):
    members = [make("a", cost=2), make("b", crashes=[101]), make("dead", crashes=range(200), cost=9)]
    assert Run([100, 101]).result(fit(build(members), cases)) == [0, 1]


@pytest.mark.parametrize("crashes", [[101], range(200)])
def test_no_member_left_is_an_error(build, make, cases, crashes):
    fitted = fit(build([make(name, crashes=crashes) for name in "ab"]), cases)
    with pytest.raises(EngineError):
        Run([101]).result(fitted)


def test_the_trace_accounts_for_all_the_time(build, members, cases, clock):
    fitted, run = fit(build(members), cases), Run(ITEMS)
    started = clock.now
    run.result(fitted)
    assert sum(run.trace.seconds.values()) == clock.now - started >= 100


def test_a_profile_gives_the_same_answers_from_plain_functions(build, members, cases, tmp_path):
    fitted = fit(build(members), cases)
    Profile({"system": fitted}).save(tmp_path / "p")
    for member in members:
        member.function.__name__ = member.name
    loaded = Profile.load(tmp_path / "p", [size, *(member.function for member in members)]).systems["system"]
    assert not loaded.learns
    assert Run(ITEMS).result(loaded) == Run(ITEMS).result(fitted)


def test_members_are_required(build):
    with pytest.raises(UsageError, match="at least one engine"):
        build([])
