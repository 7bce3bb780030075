"""The patterns that choose who runs."""

import numpy as np
import pytest

from metalgo import (
    ConstrainedSubstitute,
    Exhausted,
    GoalError,
    InputError,
    PredictiveSelection,
    RiskTiers,
    Run,
    SequentialTry,
    UsageError,
    fit,
)
from metalgo.models import Logistic


def is_right(number, output):
    return output == number % 2


def half(number):
    return "low" if number < 50 else "high" if number < 100 else "unseen"


def ran(pattern, items):
    run = Run(items)
    run.result(pattern)
    return [set(run.trace.explain(index)) - {pattern.name, "half"} for index in range(len(items))]


def test_later_tries_see_only_rejected_items(make, seen):
    pattern = SequentialTry([make("a", wrong=[1], crashes=[2]), make("b"), make("c")], accept=is_right)
    assert Run(range(4)).result(pattern) == [0, 1, 0, 1]
    assert seen == {"a": [0, 1, 2, 3], "b": [1, 2], "c": []}


def test_proposals_stop_at_max_tries(make):
    pattern = SequentialTry([make("a")], accept=lambda *_: False, propose=lambda *_: str, max_tries=3)
    (output,) = Run([5]).ask(pattern)
    assert isinstance(output, Exhausted)
    assert [attempt.output for attempt in output.tries] == [1, "5", "5"]


@pytest.mark.parametrize(("keep_order", "order"), [(False, "cba"), (True, "abc")])
def test_tries_are_ordered_by_success_over_cost(make, cases, keep_order, order):
    members = [make("a", wrong=range(90)), make("b", cost=4), make("c", wrong=range(50))]
    fitted = fit(SequentialTry(members, accept=is_right, keep_order=keep_order), cases)
    assert "".join(member.name for member in fitted.members) == order


@pytest.mark.parametrize(("tolerance", "chosen"), [(0.04, "reference"), (0.05, "fair"), (0.3, "rough")])
def test_the_cheapest_substitute_within_tolerance_runs_alone(make, cases, tolerance, chosen):
    members = [
        make("reference", cost=9),
        make("fair", wrong=range(5), cost=3),
        make("rough", wrong=range(30)),
    ]
    assert ran(fit(ConstrainedSubstitute(members, tolerance=tolerance), cases), [7]) == [{chosen}]


def test_each_category_runs_only_its_best_member(make, cases):
    members = [make("a", wrong=range(50, 80)), make("b", wrong=range(20))]
    fitted = fit(PredictiveSelection(members, category=half), cases)
    assert ran(fitted, [3, 60, 200]) == [{"a"}, {"b"}, {"b"}]


def test_sparse_categories_are_judged_on_all_cases(make, cases):
    members = [make("a", wrong=range(50, 80)), make("b", wrong=range(10))]
    assert ran(fit(PredictiveSelection(members, category=half, min_items=51), cases), [3]) == [{"b"}]


def test_time_is_saved_where_it_costs_fewest_errors(make, cases):
    members = [make("slow", cost=9), make("fast", wrong=range(40, 100))]
    fitted = fit(PredictiveSelection(members, category=half, time_limit=5), cases)
    assert ran(fitted, [3, 60]) == [{"fast"}, {"slow"}]
    with pytest.raises(GoalError, match="by 50 s"):
        fit(PredictiveSelection(members, category=half, time_limit=0.5), cases)


def test_tiers_follow_risk_without_running_members(make, seen, cases):
    fitted = fit(RiskTiers([make("a", wrong=range(60, 100))], features=lambda n: [float(n)]), cases)
    seen["a"].clear()
    assert Run([0, 99, np.nan, "crash"]).result(fitted) == ["low", "high", "unrated", "unrated"]
    assert Run(["crash"]).result(fitted) == ["unrated"]
    assert seen["a"] == []


def test_tiers_with_few_errors_need_a_prior(make, cases):
    with pytest.raises(InputError, match="got 0 with errors in 100"):
        fit(RiskTiers([make("a")], features=float), cases)
    even = RiskTiers([make("a")], features=float, limits=(0.1, 0.5), prior=Logistic(np.zeros(1), 0.0))
    assert Run([1]).result(fit(even, cases)) == ["high"]


def test_limits_must_match_tiers(make):
    with pytest.raises(UsageError, match="2 rising limits"):
        RiskTiers([make("a")], features=float, limits=[0.5])
