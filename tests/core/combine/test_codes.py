import numpy as np
import pytest

from metalgo.combine.codes import distinct_rows, encode


@pytest.mark.parametrize(
    ("values", "dtype"),
    [([255, 0, 255], "u1"), ([5, -5, 5], "i1"), ([3, 1], "u8"), ([2**64 - 1, 1], "u8"), ([], "i4")],
)
def test_encode_matches_numpy(values, dtype):
    values = np.array(values, dtype)
    ids, codes = encode(values)
    np.testing.assert_array_equal(ids, np.unique(values), strict=True)
    assert np.array_equal(ids[codes], values)


def test_distinct_rows_match_numpy_beyond_64_bits():
    table = np.random.default_rng(0).integers(0, 1000, (30, 40)).repeat(2, axis=0)
    rows, codes = distinct_rows(list(table.T))
    assert np.array_equal(rows, np.unique(table, axis=0))
    assert np.array_equal(rows[codes], table)
