"""Rankings and scores, and the fixed rules on them."""

import numpy as np
import pytest

from metalgo import (
    Combination,
    ConfusionMatrix,
    Failure,
    Rankings,
    Run,
    Scores,
    UsageError,
    Voting,
    engine,
    fit,
)
from metalgo.arrays import objects
from metalgo.combine import rules

ABC = Scores("ABC")
TABLE = [[0.1, 0.6, 0.3], [0.05, 0.05, 0.9], [0.2, 0.5, 0.3], [0.2, 0.5, 0.3]]


def saying(*outputs):
    return [engine(lambda _, output=output: output, name=str(n)) for n, output in enumerate(outputs)]


def decision(pattern, task=ABC):
    return task.decisions(Run([None], task).ask(pattern))[0]


@pytest.mark.parametrize(
    ("pattern", "options", "winner"),
    [
        (Combination, {"rule": "sum"}, "C"),
        (Voting, {}, "B"),
        (Combination, {"rule": "sum", "weights": [2, 1, 1.5, 1.5]}, "B"),
        (Combination, {"rule": "product"}, "C"),
        (Combination, {"rule": "median"}, "B"),
        (Combination, {"rule": "borda"}, "B"),
    ],
)
def test_rules_disagree_on_one_probability_matrix(pattern, options, winner):
    assert decision(pattern(saying(*TABLE), **options)) == winner


@pytest.mark.parametrize(
    ("rule", "reference"),
    [
        (rules.sum_rule, np.nanmean),
        (rules.product_rule, lambda scores, axis: np.exp(np.nanmean(np.log(scores), axis))),
        (rules.min_rule, np.nanmin),
        (rules.max_rule, np.nanmax),
        (rules.median_rule, np.nanmedian),
    ],
)
def test_rules_leave_out_abstentions(rule, reference):
    scores = np.random.default_rng(0).uniform(0.01, 1, (50, 4))
    scores[::2, 0] = scores[::3, 2] = np.nan
    assert rule(scores) == pytest.approx(reference(scores, axis=1))


def test_rows_mappings_and_labels_mix_and_nonsense_abstains():
    members = saying(np.array([2, 1, 1]), {"B": 0.5, "C": 0.5}, "C", "Z", [0, 0, 0], [np.nan, 1, 0])
    assert Run([None], ABC).result(Combination(members))[0] == pytest.approx(np.array([2, 3, 7]) / 12)
    assert isinstance(decision(Combination(members[3:])), Failure)


def test_a_tie_in_scores_goes_to_the_greater_summed_score():
    assert decision(Voting(saying([0.5, 0.4, 0.1], [0.1, 0.9, 0]))) == "B"


@pytest.mark.parametrize(
    ("task", "outputs", "confidence", "margin"),
    [(ABC, [[0.2, 0.7, 0.1], "B"], 0.7, 0.5), (Rankings(), [["B", "A", "C"], "B"], 0.5, 1 / 6)],
)
def test_decisions_confidence_and_margin(task, outputs, confidence, margin):
    outputs = objects([*outputs, failure := Failure("a", "boom")])
    assert task.decisions(outputs).tolist() == ["B", "B", failure]
    assert task.confidence(outputs) == pytest.approx([confidence, 1, 0])
    assert task.margin(outputs) == pytest.approx([margin, 1, 0])


def test_unlisted_labels_share_the_remaining_borda_points():
    outputs = [objects([ranking]) for ranking in (["C", "A", "B"], ["B"], [])]
    slots = Rankings().align(Run([None]).items, outputs)
    np.testing.assert_array_equal(slots.confidence.T, [[0.5, 0, 1], [0.25, 1, 0.25], [np.nan] * 3])


def test_a_metric_judges_the_whole_ranking():
    top_two = Rankings(lambda ranking, truth: truth not in ranking[:2])
    outputs = objects([("A", "B", "C"), ["A", "C", "B"], Failure("a", "boom")])
    assert top_two.loss(Run("xyz").items, outputs, objects("BBB")).errors.tolist() == [0, 1, 1]


def test_the_confusion_matrix_takes_scores_as_they_are_and_learns_what_labels_mean():
    pattern = fit(ConfusionMatrix(saying([0.4, 0.1, 0.5], "B")), [(n, "A") for n in range(30)], task=ABC)
    assert Run([None], ABC).result(pattern)[0] == pytest.approx([0.7, 0.05, 0.25], abs=0.02)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Scores("AA"), "only once"),
        (lambda: ABC.matrix(objects([[0.5, 0.5]])), "each of the 3 classes"),
        (lambda: ABC.matrix(objects([[2, -1, 0]])), "softmax"),
        (lambda: Combination([len], rule="mean"), "choose from sum"),
        (lambda: Combination([len], rule="min", weights=[1]), "takes no weights"),
    ],
)
def test_mistakes_are_explained(attempt, message):
    with pytest.raises(UsageError, match=message):
        attempt()
