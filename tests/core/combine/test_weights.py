import numpy as np
import pytest

from metalgo import UsageError
from metalgo.combine.weights import voting_weights


@pytest.mark.parametrize(
    ("scheme", "ratio"),
    [
        ("equal", 1),
        ("accuracy", 1.5),
        ("inverse-error", 4),
        ("inverse-squared-error", 16),
        ("inverse-root-error", 2),
        ("hybrid", 1.4 / 0.6),
        ("log-odds", np.log(18) / np.log(3)),
    ],
)
def test_schemes(scheme, ratio):
    weights = voting_weights(np.array([0.9, 0.6]), scheme, classes=3)
    assert weights == pytest.approx([ratio / (1 + ratio), 1 / (1 + ratio)])


def test_engines_all_worse_than_chance_count_equally():
    assert voting_weights(np.array([0.1, 0.4])).tolist() == [0.5, 0.5]


def test_an_unknown_scheme_names_the_known_ones():
    with pytest.raises(UsageError, match="log-odds"):
        voting_weights(np.array([0.9]), "best")
