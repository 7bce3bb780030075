from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metalgo import Failure, Run, UsageError, Voting, WeightedVoting, engine, fit


def vote(labels, pattern=Voting, **options):
    """The outcome of one ballot, in which a dash is a failure."""
    said = [Failure("x", "down") if label == "-" else label for label in labels]
    members = [engine(lambda _, label=label: label, name=str(n)) for n, label in enumerate(said)]
    (output,) = Run([None]).ask(pattern(members, **options))
    return "-" if isinstance(output, Failure) else output


@pytest.mark.parametrize(
    ("labels", "quorum", "winner"),
    [("ABB", 0, "B"), ("BA", 0, "A"), ("--C", 1, "C"), ("ABC", 0.5, "-"), ("ABBC", 0.5, "B"), ("--", 0, "-")],
)
def test_ballots(labels, quorum, winner):
    assert vote(labels, quorum=quorum) == winner


@pytest.mark.parametrize(
    ("labels", "weights", "winner"), [("ABB", [3, 1, 1], "A"), ("ABB", [2, 1, 1], "B"), ("-B", [1, 0], "B")]
)
def test_weighted_ballots(labels, weights, winner):
    assert vote(labels, WeightedVoting, weights=weights) == winner


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, float("nan")]])
def test_bad_weights(weights):
    with pytest.raises(UsageError, match="2 weights"):
        vote("AB", WeightedVoting, weights=weights)


def test_ties_go_to_the_best_member_once_fitted(make, cases):
    fitted = fit(Voting([make("poor", wrong=range(10)), make("good")]), cases)
    assert fitted.accuracy_ == pytest.approx([91 / 102, 101 / 102])
    assert Run([0, 1]).result(fitted) == [0, 1]


@given(st.text("ABC-", min_size=1, max_size=7))
def test_the_vote_is_the_first_most_common_label(labels):
    counts = Counter(labels.replace("-", ""))
    assert vote(labels) == max(sorted(counts), key=counts.get, default="-")


@given(
    st.lists(st.tuples(st.sampled_from("ABC-"), st.sampled_from([0, 0.1, 0.2, 0.3])), min_size=1), st.data()
)
def test_votes_ignore_engine_order(ballots, data):
    def outcome(ballots):
        labels, weights = zip(*ballots, strict=True)
        return vote(labels, WeightedVoting, weights=weights)

    assert outcome(ballots) == outcome(data.draw(st.permutations(ballots)))
