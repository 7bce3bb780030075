import numpy as np
import pandas as pd
import pytest

from metalgo import InputError
from metalgo_table.encoding import Encoding, NumberCode
from metalgo_table.labelled import Labelled

RNG = np.random.default_rng(0)
SORTED = pd.DataFrame({"size": RNG.normal(size=100), "kind": np.repeat(["a", "b"], 50)})


@pytest.mark.parametrize(
    ("name", "values", "is_used"),
    [
        ("n", np.arange(100), False),
        ("n", RNG.permutation(100) + 5000, False),
        ("n", np.cumsum(RNG.integers(1, 50, 100)), False),
        ("customerId", RNG.choice(10**6, 100, replace=False), False),
        ("code", [f"c{n}" for n in range(100)], False),
        ("site", "north", False),
        ("blank", np.nan, False),
        ("paid", RNG.choice(10**6, 100, replace=False), True),
        ("weight", np.sort(RNG.normal(size=100)), True),
        ("mixed", pd.Series([pd.NA, *RNG.random(99)], dtype=object), True),
        ("flag", [1, np.nan] * 50, True),
        ("born", pd.Timestamp("2000") + pd.to_timedelta(RNG.integers(9000, size=100), "D"), True),
    ],
)
def test_identifiers_and_constants_are_left_out_and_named(name, values, is_used):
    table = Labelled.read(SORTED.assign(**{name: values}), "kind")
    assert (name in table.columns, f"Left out {name!r}" in "".join(table.remarks)) == (is_used, not is_used)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (RNG.normal(size=100).round(1), "like a measurement"),
        ([f"{price}" for price in RNG.integers(80, size=100)], "like a measurement"),
        ([f"c{n}" for n in range(100)], "like an identifier"),
        ("a", "at least two classes"),
        (["a", "b", *[None] * 98], "at least 4 rows"),
    ],
)
def test_a_target_without_classes_is_refused(labels, message):
    with pytest.raises(InputError, match=message):
        Labelled.read(SORTED.assign(kind=labels), "kind")


@pytest.mark.parametrize(
    ("name", "values", "remark"),
    [
        ("ward", [f"w{n // 5}" for n in range(100)], "--groups ward"),
        ("patient_id", np.arange(100) % 20, "--groups patient_id"),
        ("town", [f"t{n % 20}" for n in range(100)], None),
        ("when", pd.date_range("2024", periods=100, freq="h"), "in order of both"),
    ],
)
def test_columns_that_may_give_the_class_away_are_named(name, values, remark):
    remarks = Labelled.read(SORTED.assign(**{name: values}), "kind").remarks
    assert [remark in each for each in remarks] == ([True] if remark else [])


def test_rows_that_are_equal_by_chance_stand_alone():
    answers = pd.DataFrame(RNG.integers(3, size=(300, 5)))
    assert len(set(Labelled.read(answers, 0).groups)) == 300
    assert len(set(Labelled.read(pd.concat([SORTED.assign(mass=RNG.random(100))] * 2), "kind").groups)) == 100


def test_a_stray_value_does_not_flatten_a_column():
    values = np.append(np.linspace(0, 1, 200), 1e9)
    encoded = NumberCode.fit(values)(values).ravel()
    assert 3 < np.ptp(encoded[:-1]) < encoded[-1] < 30


def test_no_row_is_encoded_with_its_own_class():
    cells, groups = {"town": np.array([f"t{n % 50}" for n in range(200)], object)}, np.arange(200)
    classes, changed = groups // 100, groups // 100
    changed[[0, 151]], groups[151] = (1, 0), 0  # two rows of one group
    before, after = (Encoding.fit(cells, codes, groups)[1] for codes in (classes, changed))
    assert np.allclose(before[[0, 151]], after[[0, 151]])
    assert not np.allclose(before, after)
