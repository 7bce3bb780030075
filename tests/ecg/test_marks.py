import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from metalgo_ecg.io import Annotations
from metalgo_ecg.marks import spaced
from metalgo_ecg.matching import judge, match

times = st.lists(st.integers(0, 300), min_size=1, max_size=25).map(lambda ticks: np.sort(ticks) / 100)


@given(times, times)
def test_matching_pairs_as_many_as_a_general_solver(found, true):
    reach = csr_array(np.abs(found[:, None] - true) <= 0.15 + 1e-9)
    paired, detected = match(found, true)
    assert paired.sum() == detected.sum() == (maximum_bipartite_matching(reach) >= 0).sum()


def test_unscored_stretches_hold_neither_false_nor_missed_beats():
    labels = Annotations(np.array([1.0, 2, 3, 6]), np.full(4, "N"), np.array([[2.5, 5]]), None)
    verdicts = judge(np.array([1.0, 1.1, 4, 6.2]), labels)
    assert verdicts.false.tolist() == [False, True, False, True]
    assert verdicts.scored[verdicts.missed].tolist() == [2, 6]


def test_a_mark_that_gives_way_does_not_remove_its_other_neighbour():
    assert spaced(np.array([0, 0.15, 0.3]), np.array([0.9, 0.8, 0.7])).tolist() == [0, 2]


@given(times, st.randoms())
def test_spacing_keeps_the_strongest_and_leaves_no_close_pair(marked, random):
    strength = np.array([random.random() for _ in marked])
    kept = spaced(marked, strength)
    assert (np.diff(marked[kept]) >= 0.19).all()
    assert strength[kept].max() == strength.max()
