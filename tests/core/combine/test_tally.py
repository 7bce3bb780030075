import numpy as np
import pytest

from metalgo.combine.tally import class_shares


def test_shares_match_a_plain_count():
    random = np.random.default_rng(0)
    votes, weights = random.integers(4, size=(50, 9)), random.random((50, 9))
    plain = np.stack([((votes == code) * weights).sum(axis=1) for code in range(4)], axis=1)
    assert np.allclose(class_shares(votes, weights, 4), plain / weights.sum(axis=1, keepdims=True))
    assert not class_shares(votes, 0 * weights, 4).any()
    with pytest.raises(ValueError, match="one weight"):
        class_shares(votes, weights[:5], 4)
