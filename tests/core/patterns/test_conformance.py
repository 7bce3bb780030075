"""What holds for every pattern that answers the task, on labels, rankings and scores alike.

To cover a new pattern, add a row to `PATTERNS`. `RiskTiers` gives categories, and is nested here.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import metalgo
from metalgo import EngineError, Labels, Profile, Rankings, Run, Scores, UsageError
from metalgo.arrays import objects
from metalgo.combine.rules import RULES
from metalgo.models import Logistic
from metalgo.storage.values import fingerprint


def size(number):
    return number // 50


def anything(number, output):
    return True


def tiered(members):
    tiers = metalgo.RiskTiers(members, features=size, prior=Logistic(np.array([9.0]), -5.0))
    return metalgo.PredictiveSelection(members, category=tiers)


def first_as_expert(members):
    return metalgo.ExpertFeedback(members, expert=members[0] if members else size)


def nested(members):
    return metalgo.ConstrainedSubstitute([metalgo.WeightedVoting([metalgo.Voting(members), *members])])


def gates_over_rules(members):
    inner = [metalgo.Combination(members, rule="product"), metalgo.MajorityOrBestEngine(members)]
    return metalgo.AbsoluteConfidence(inner)


PATTERNS = {
    "voting": metalgo.Voting,
    "weighted-voting": metalgo.WeightedVoting,
    "decisioner": partial(metalgo.Decisioner, trees=20),
    "sequential-try": metalgo.SequentialTry,
    "substitute": metalgo.ConstrainedSubstitute,
    "selection": partial(metalgo.PredictiveSelection, category=size),
    "tiered": tiered,
    "nested": nested,
    "gates-over-rules": gates_over_rules,
    **{rule: partial(metalgo.Combination, rule=rule) for rule in RULES},
    "tessellation": metalgo.TessellationRecombination,
    "tessellation-with-expert": metalgo.TessellationWithExpert,
    "confusion-matrix": metalgo.ConfusionMatrix,
    "weighted-confusion-matrix": metalgo.WeightedConfusionMatrix,
    "transformation": metalgo.OutputSpaceTransformation,
    "log-pool": metalgo.LogPool,
    "secondary-engines": partial(metalgo.SelectionWithSecondaryEngines, category=size),
    "required-precision": partial(metalgo.RequiredPrecision, precision=0.6),
    "cascade": partial(metalgo.Cascade, least=0.5),
    "majority-or-confusion-matrix": metalgo.MajorityOrConfusionMatrix,
    "majority-or-best-engine": metalgo.MajorityOrBestEngine,
    "differential-confidence": metalgo.DifferentialConfidence,
    "absolute-confidence": metalgo.AbsoluteConfidence,
    "feedback": metalgo.Feedback,
    "task-completion": partial(metalgo.ProofByTaskCompletion, proof=anything),
    "confusion-feedback": metalgo.ConfusionMatrixFeedback,
    "expert-feedback": first_as_expert,
    "sensitivity": metalgo.SensitivityAnalysis,
    "regional": partial(metalgo.RegionalOptimization, region=size),
    "hybridization": metalgo.GeneralizedHybridization,
}
NOTHING_TO_LEARN = {*RULES, "cascade", "task-completion", "expert-feedback"}
# Each level's task, and how an engine says a label at that level.
LEVELS = {
    "labels": (Labels(), int),
    "rankings": (Rankings(), lambda label: [label, 1 - label]),
    "scores": (Scores([0, 1]), lambda label: np.array([0.8, 0.2] if label == 0 else [0.2, 0.8])),
}
ITEMS = range(100)


@pytest.fixture(params=PATTERNS)
def row(request):
    return request.param


@pytest.fixture
def build(row):
    return PATTERNS[row]


@pytest.fixture(params=LEVELS)
def level(request):
    return LEVELS[request.param]


@pytest.fixture
def task(level):
    return level[0]


@pytest.fixture
def make(make, level):
    def at_level(name, **faults):
        plain = make(name, **faults)
        return replace(plain, function=lambda number: level[1](plain.function(number)))

    return at_level


@pytest.fixture
def members(make):
    return [make(name, wrong=range(start, start + 10)) for name, start in [("a", 0), ("b", 45), ("c", 90)]]


@pytest.fixture
def fit(cases, task):
    return partial(metalgo.fit, cases=cases, task=task)


@pytest.fixture
def decide(task):
    return lambda system, items: task.decisions(objects(Run(items, task).result(system))).tolist()


@pytest.fixture
def fitted(row, task, build, members, fit, fitted_once):
    """Patterns are immutable, so tests that do not count calls or time share one fit."""
    if (row, task) not in fitted_once:
        fitted_once[row, task] = fit(build(members))
    return fitted_once[row, task]


@pytest.fixture(scope="module")
def fitted_once():
    return {}


def test_fitting_returns_a_copy_no_worse_than_a_member(row, build, members, fit, decide, task, fitted_once):
    pattern = build(members)
    fitted = fitted_once[row, task] = fit(pattern)
    assert (pattern.learns, fitted.learns) == (row not in NOTHING_TO_LEARN, False)
    assert sum(label != n % 2 for n, label in enumerate(decide(fitted, ITEMS))) <= 10


def test_answers_have_the_members_type_and_do_not_depend_on_the_batch(fitted, members, decide, task):
    assert [decide(fitted, [n])[0] for n in ITEMS[::7]] == decide(fitted, ITEMS)[::7]
    assert decide(fitted, []) == []
    assert set(map(type, Run(ITEMS, task).result(fitted))) == {type(members[0].function(0))}


def test_a_crashing_member_abstains(build, make, fit, decide):
    members = [make("a", cost=2), make("b", crashes=[101]), make("dead", crashes=range(200), cost=9)]
    assert decide(fit(build(members)), [100, 101]) == [0, 1]


@pytest.mark.parametrize("crashes", [[101], range(200)])
def test_no_member_left_is_an_error(build, make, fit, task, crashes):
    fitted = fit(build([make(name, crashes=crashes) for name in "ab"]))
    with pytest.raises(EngineError):
        Run([101], task).result(fitted)


def test_a_tie_goes_to_the_first_member_or_the_first_class(build, make, fit, decide):
    fitted = fit(build([make("a"), make("b", wrong=[100, 101])]))
    assert decide(fitted, [100, 101]) in ([0, 1], [0, 0])


def test_the_trace_accounts_for_all_the_time_and_blames_nobody(build, members, fit, task, clock):
    fitted, run = fit(build(members)), Run(ITEMS, task)
    started = clock.now
    run.result(fitted)
    assert sum(run.trace.seconds.values()) == clock.now - started >= 100
    assert not run.trace.failures


def test_a_profile_gives_the_same_answers_from_plain_functions(fitted, members, task, tmp_path):
    Profile({"system": fitted}).save(tmp_path / "p")
    for member in members:
        member.function.__name__ = member.name
    loaded = Profile.load(tmp_path / "p", [size, anything, *(member.function for member in members)]).systems[
        "system"
    ]
    assert not loaded.learns
    assert np.array_equal(Run(ITEMS).result(loaded), Run(ITEMS, task).result(fitted))
    assert fingerprint(loaded) == fingerprint(fitted)


@pytest.mark.parametrize("row", ["voting", "weighted-voting", *RULES])
def test_votes_and_rules_ignore_the_order_of_engines(build, make, fit, decide):
    random = np.random.default_rng(0)
    members = [
        make(name, wrong=set(random.choice(100, 20 + 5 * n, replace=False))) for n, name in enumerate("abcd")
    ]
    first, second = (
        decide(fit(build([members[n] for n in order])), ITEMS) for order in (range(4), (2, 3, 1, 0))
    )
    assert first == second


def test_members_are_required(build):
    with pytest.raises(UsageError, match="at least one engine"):
        build([])
