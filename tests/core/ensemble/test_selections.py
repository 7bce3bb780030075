import numpy as np
import pytest

from metalgo.ensemble.selections import (
    LEARNED,
    SELECTIONS,
    by_accuracy,
    by_clustering,
    by_diversity,
    lexigarden,
    member_count,
    select,
)
from metalgo.errors import InputError, UsageError


def members(*patterns):
    """Votes from one string a member, against a truth of all ones; a dash is a learned row."""
    votes = np.array([[LEARNED if mark == "-" else int(mark) for mark in row] for row in patterns]).T
    return votes, np.ones(len(votes), int)


def rng():
    return np.random.default_rng(0)


def test_accuracy_does_not_trust_one_lucky_row():
    assert by_accuracy(*members("1-------", "11111110", "11110000"), 2).tolist() == [1, 0]


def test_diversity_takes_the_complement_over_a_more_accurate_twin():
    votes, truth = members("1111000", "1111000", "0000111")
    assert by_accuracy(votes, truth, 2).tolist() == [0, 1]
    assert by_diversity(votes, truth, 2).tolist() == [0, 2]
    assert by_diversity(votes, truth, 9).tolist() == [0, 2, 1]


@pytest.mark.parametrize("repeats", [1, 40], ids=["exact", "projected"])
def test_clustering_keeps_the_best_of_each_family(repeats):
    patterns = ["11100000", "11110000", "00000111", "00001111", "00001111"]
    assert by_clustering(*members(*(row * repeats for row in patterns)), 2, rng()).tolist() == [1, 3]


def test_clustering_gives_no_order_to_labels():
    votes, truth = members("00000", "11111", "11119", "99991")
    assert sorted(by_clustering(votes, truth, 3, rng())) == [0, 1, 3]


def test_lexigarden_picks_specialists_as_often_as_the_rows_favour_them():
    picks = lexigarden(*members("1110" * 10, "0001" * 10, "1100" * 10, "0000" * 10), 400, rng())
    np.testing.assert_allclose(np.bincount(picks, minlength=4) / 400, [0.75, 0.25, 0, 0], atol=0.06)


@pytest.mark.parametrize("method", SELECTIONS)
def test_a_member_with_no_held_out_row_is_never_chosen(method):
    assert 0 not in select(method, *members("----", "1000", "0100"), 2, rng())
    with pytest.raises(InputError, match="did not learn from"):
        select(method, *members("--", "--"), 1, rng())


def test_size_is_a_number_or_a_share():
    assert [member_count(size, 40) for size in (1, 1.0, 0.25, 0.001)] == [1, 40, 10, 1]
    for size in (0, 1.5, "many"):
        with pytest.raises(UsageError, match="size is"):
            member_count(size, 40)
