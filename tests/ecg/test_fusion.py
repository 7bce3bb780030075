import numpy as np
import pytest

from metalgo import UsageError
from metalgo_ecg import fuse
from metalgo_ecg.io import Annotations


def marks(times, symbols=None):
    return Annotations(
        np.array(times, float), np.array(list(symbols or "N" * len(times))), np.empty((0, 2)), 100
    )


def test_the_majority_wins_after_lags_are_removed():
    late = marks([1.14, 2.14, 4.14, 5.14])
    fused = fuse([marks([1, 2, 3, 4]), late, marks([1, 1.5, 3, 4, 5])])
    np.testing.assert_allclose(fused.times_s, [1, 2, 3, 4, 5])
    np.testing.assert_allclose(fused.lags_s, [0, 0.14, 0], atol=1e-9)
    assert fused.support.tolist() == [1, 0.67, 0.67, 1, 0.67]


def test_an_even_vote_follows_the_rhythm():
    fused = fuse([marks([1, 2, 3, 4, 5, 6, 7]), marks([1, 2, 2.4, 3, 5, 6, 7])])
    np.testing.assert_allclose(fused.times_s, [1, 2, 3, 4, 5, 6, 7])


def test_a_heavy_source_outvotes_two_and_names_the_beats():
    fused = fuse([marks([1, 2], "NV"), marks([2, 3]), marks([2, 3])], weights=[3, 1, 1])
    assert (fused.times_s.tolist(), fused.symbols.tolist()) == ([1, 2], ["N", "V"])


def test_sources_without_beats_give_none():
    assert len(fuse([marks([]), marks([])]).times_s) == 0


def test_weights_must_match_the_sources():
    with pytest.raises(UsageError, match="2 weights"):
        fuse([marks([1]), marks([1])], weights=[1])
