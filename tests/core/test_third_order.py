from datetime import date

import numpy as np
import pytest

from metalgo import (
    ConfusionMatrixFeedback,
    Corrected,
    ExpertFeedback,
    Feedback,
    GroundTruth,
    Profile,
    ProofByTaskCompletion,
    RegionalOptimization,
    Run,
    SensitivityAnalysis,
    UsageError,
    Voting,
    WeightedVoting,
    engine,
    fit,
)
from metalgo.patterns.sensitivity import _plateau


def parity(name, wrong=()):
    return engine(lambda n: (n + (n in wrong)) % 2, name=name)


def crash(_):
    raise RuntimeError("broken")


def truth(n):
    return n % 2


def checks(n, output):
    return output == n % 2


def half(n):
    return n < 50


A, B, C = parity("a", range(10)), parity("b", range(50, 70)), parity("c", range(70, 100))
CASES = [(n, n % 2) for n in range(100)]
PATTERNS = {
    Feedback: {},
    ProofByTaskCompletion: {"proof": checks},
    ConfusionMatrixFeedback: {},
    ExpertFeedback: {"expert": truth},
    SensitivityAnalysis: {},
    RegionalOptimization: {"region": half},
}


def labelled(numbers):
    return GroundTruth().adding((n, n % 2) for n in numbers)


@pytest.mark.parametrize("kind", PATTERNS)
def test_it_nests_outlives_a_crashing_engine_and_is_saved(kind, tmp_path):
    inner = kind([crash, A, WeightedVoting([A, B, C])], **PATTERNS[kind])
    system = fit(Voting([inner], name="outer"), CASES)
    Profile({"system": system}).save(tmp_path / "p")
    loaded = Profile.load(tmp_path / "p", [A, B, C, crash, truth, checks, half]).systems["system"]
    outputs = Run(range(100)).result(loaded)
    assert outputs == Run(range(100)).result(system)
    assert outputs[10:] == [0, 1] * 45


def test_fresh_cases_outweigh_more_old_ones():
    old = GroundTruth(half_life=10).adding(CASES[50:70], date=date(2020, 1, 1))
    store = old.adding(CASES[:10], trust=0.5, date=date(2020, 1, 31))
    assert (len(old), store.weights[0], store.weights[-1]) == (20, 0.125, 0.5)
    assert store.evidence([A]).trial(A).losses.rate == pytest.approx(5 / 7.5)
    with pytest.raises(UsageError, match="Trust lies between 0 and 1; got 2"):
        store.adding(CASES, trust=2)


def test_feedback_demotes_an_engine_and_lets_it_return():
    vote = Feedback([A, B], rate=np.log(3), share=0.2).updated(labelled(range(10)).evidence([A, B]))
    assert vote.weights_ == pytest.approx([0.3, 0.7])
    for _ in range(50):
        vote = vote.updated(labelled(range(10)).evidence([A, B]))
    for _ in range(2):
        vote = vote.updated(labelled(range(50, 70)).evidence([A, B]))
    assert Run([50]).result(vote) == [0]


def test_completed_tasks_refit_a_vote_without_labels():
    misled = fit(WeightedVoting([A, B]), CASES[50:70])
    system = ProofByTaskCompletion([misled, B], proof=checks, trust=0.25)
    assert system.proven(range(3)).weights.tolist() == [0.25] * 3
    assert Run([3]).result(misled) == [0]
    assert Run([3]).result(system.refitted(range(10)).members[0]) == [1]


def test_a_proof_that_raises_proves_nothing():
    system = ProofByTaskCompletion([A, B], proof=lambda n, output: 1 / 0)
    assert Run([3]).result(system) == [0]
    assert system.refitted([3]) is system


def test_a_specialist_sees_only_its_classes_and_must_help():
    general = engine(lambda c: c.replace("l", "1"), name="general")
    narrow = engine(lambda c: c if c in "l1" else "?", name="narrow")
    cases, run = [(c, c) for c in "l1x" * 5], Run("lx")
    assert run.result(fit(ConfusionMatrixFeedback([general, narrow]), cases)) == ["l", "x"]
    assert run.trace["narrow"].ran.tolist() == [True, False]
    assert fit(ConfusionMatrixFeedback([general, engine(lambda _: "1")]), cases).specialists_ == {}


def test_the_expert_gets_the_most_doubtful_items_within_one_budget_for_the_run():
    members = [parity("p", [1, 2]), parity("q", [2]), parity("r"), parity("s")]
    system, run = ExpertFeedback(members, expert=str, budget=1), Run([0, 1, 2])
    assert run.result(system) == [0, 1, "2"]
    assert run.ask(system, run.items[1:2]).tolist() == [1]
    assert [case[:2] for case in system.corrections(run).cases] == [(2, "2")]


def test_a_broken_rule_calls_the_expert_and_a_failing_expert_changes_nothing():
    assert Run([3, 11]).result(ExpertFeedback([A], expert=str, rule=checks)) == ["3", 1]
    assert Run([3]).result(ExpertFeedback([A], expert=crash, rule=checks)) == [0]


def test_sensitivity_drops_only_what_is_redundant():
    system = fit(SensitivityAnalysis([WeightedVoting([A, B, C, engine(crash)], weights=[1, 1, 1, 1])]), CASES)
    assert system.dropped_ == ["crash"]
    assert system.without_["crash"] == 0 < system.without_["a"]


def test_a_plateau_beats_a_sharp_optimum():
    assert _plateau([9, 0, 9, 3, 2, 3, 9]) == 4
    system = fit(SensitivityAnalysis([Voting([A, B, C])], setting="quorum", values=[0.9, 0.6, 0.3]), CASES)
    assert system.errors_ == pytest.approx([0.6, 0, 0])
    assert system.members[0].quorum == 0.3
    with pytest.raises(UsageError, match="option of WeightedVoting"):
        fit(SensitivityAnalysis([A, B], setting="colour", values=[1]), CASES)


def test_a_pattern_is_fitted_within_each_region():
    vote = WeightedVoting([parity("high", range(40)), parity("low", range(50, 100))])
    system = fit(RegionalOptimization([vote], region=half), CASES)
    assert Run(range(100)).result(system) == [0, 1] * 50
    assert list(system.systems_) == ["True"]
    assert fit(RegionalOptimization([vote], region=half, min_items=51), CASES).systems_ == {}


def test_regions_default_to_the_measurements_present():
    x, y = (engine(lambda row, key=key: row[key], name=key) for key in "xy")
    cases = [({"x": n, "y": np.nan}, n) for n in range(30)] + [({"x": None, "y": n}, n) for n in range(20)]
    system = fit(RegionalOptimization([x, y]), cases)
    assert Run([{"x": np.nan, "y": 7}, {"x": 1, "y": 2}]).result(system) == [7, 1]


def test_corrected_needs_a_task_that_has_rules():
    with pytest.raises(UsageError, match="rules and correct"):
        fit(Corrected([A]), CASES)
