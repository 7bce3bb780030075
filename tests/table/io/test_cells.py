import pytest
from hypothesis import given
from hypothesis import strategies as st

from metalgo import InputError
from metalgo_table.io import read_predictions, write_predictions
from metalgo_table.io.numbers import Numeral

JANUARY_31 = 45322  # as a spreadsheet counts


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,00,000"], [1234.5, 12, 100_000]),
        (["1.234,5", "1.234", "0,5"], [1234.5, 1234, 0.5]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["1,234,567", "1,234"], [1_234_567, 1234]),
        (["12.3%", "0", "-5 %"], [0.123, 0, -0.05]),
        (["$1.50", "-$2", "($3.25)", "4"], [1.5, -2, -3.25, 4]),
        (["1,5 €", "2 €"], [1.5, 2]),
        (["−1", "2-", "１２", "1e-3", "+4"], [-1, -2, 12, 0.001, 4]),
        (["1", "?", "NA", "n/a", "-", "#N/A", "#DIV/0!", "", "inf"], [1, *[None] * 8]),
        (["0", "1", "2", "3+", "3+"], ["0", "1", "2", "3+", "3+"]),
        (["A7", "12", "B9", "C3"], ["A7", "12", "B9", "C3"]),
        (["None", "some", "n/a"], ["None", "some", None]),
        (["2024-01-31", "2024/1/31", "31.01.2024", "31-Jan-24", "January 31, 2024"], [JANUARY_31] * 5),
        (["31/01/2024", "01/02/2024", ""], [JANUARY_31, JANUARY_31 + 1, None]),
        (["1/31/2024 6:00 PM", "2/1/2024"], [JANUARY_31 + 0.75, JANUARY_31 + 1]),
        (["2024-01-31T07:00:00+01:00"], [JANUARY_31 + 0.25]),
    ],
)
def test_cells_are_read_as_they_are_meant(column, cells, values):
    assert column(cells) == values


@given(st.integers(-(10**11), 10**11), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_any_amount_is_read_in_any_style(cents, marks):
    cell = f"{cents / 100:,.2f}".translate(str.maketrans(".,", marks))
    assert Numeral.of(cell).read(marks[0]) == cents / 100


@pytest.mark.parametrize(
    ("cells", "message", "option", "values"),
    [
        (["7", "1.234"], "line 3 has '1.234' .* --decimal", {"decimal": "comma"}, [7, 1234]),
        (["7", "1,234"], "line 3 has '1,234' .* --decimal", {"decimal": "comma"}, [7, 1.234]),
        (["01/02/2024"], "line 2 has '01/02/2024' .* --dates", {"dates": "day-first"}, [JANUARY_31 + 1]),
        (["1", "2", "soon", "3"], "line 4 has 'soon' .*=soon", {"missing": ["Soon"]}, [1, 2, None, 3]),
        (["1", "2", "3b", "4"], "line 4 has '3b' .* --text x", {"text": ["x"]}, ["1", "2", "3b", "4"]),
    ],
)
def test_a_doubt_names_the_cell_and_the_option_that_settles_it(column, cells, message, option, values):
    with pytest.raises(InputError, match=message):
        column(cells)
    assert column(cells, **option) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5", "2.5", "3,5"],
        ["1%", "2%", "3"],
        ["$1", "$2", "€3"],
        ["2024-01-30", "2024-01-31", "2024-02-31"],
    ],
)
def test_a_cell_unlike_its_column_is_refused(column, cells):
    with pytest.raises(InputError, match="line 4 has"):
        column(cells)


def test_the_table_tells_what_a_mark_means(read, column):
    assert read("a;b\n1.234;0,5\n")["a"][0] == 1234
    assert read("a;b\n1.234;0.5\n")["a"][0] == 1.234
    assert column(["1.234"], separator=",") == [1.234]


def test_a_late_cell_is_judged_like_an_early_one(column):
    with pytest.raises(InputError, match=r"line 402 has '1\.234'"):
        column([*range(400), "1.234"])


def test_a_number_may_stand_for_missing(column):
    assert column(["-999", "-999.0", "2.5"], missing=["-999"]) == [None, None, 2.5]


def test_labels_stay_as_typed(column):
    labels = ["007", "7", "1.0", "1", "NA", "None", "TRUE", "=1+1", "-", "+1"]
    assert column([*labels, "#N/A", ""], text=["X"]) == [*labels, None, None]


def test_spellings_of_a_category_become_its_commonest(column):
    cells = ["NEW  york", "New York", "New York", "new york.", "Café", "Cafe\u0301"]
    assert column(cells) == ["New York"] * 4 + ["Café"] * 2
    assert column(["yes", "Yes"], match_case=True) == ["yes", "Yes"]


def test_short_codes_may_differ_by_case(column):
    assert column(["AA", "Aa", "aa"] * 3) == ["AA", "Aa", "aa"] * 3
    assert column(["M", "M", "M", "m"], text=["x"]) == ["M"] * 4


def test_a_schema_types_even_one_row(read):
    schema = {"code": ["007", "A1"], "Town": ["São Paulo"], "zone": ["NA"], "kind": ["a"], "size": None}
    table = read("SIZE,note,town,code,zone,kind\n?,1.2.3,SÃO PAULO,7,NA,NA\n", schema=schema)
    assert table.fillna({"kind": "", "size": 0}).iloc[0].to_dict() == {
        "code": "007", "Town": "São Paulo", "zone": "NA", "kind": "", "size": 0,
    }  # fmt: skip
    with pytest.raises(InputError, match="line 2 has 'big' in the column 'size'"):
        read("size,code\nbig,1\n", schema={"size": None})
    with pytest.raises(InputError, match="needs the columns 'Town', 'zone', 'kind', and"):
        read("size,code\n1,1\n", schema=schema)


def test_only_formulas_get_an_apostrophe(tmp_path):
    labels = ["-1", "+1", "+", "-", "007", "=1+1", "-1+A1", "@x", "a,b"]
    write_predictions(path := tmp_path / "a.csv", labels, [0.5] * len(labels))
    written = [line.partition(",0.5")[0] for line in path.read_text().splitlines()[1:]]
    assert written == ["-1", "+1", "+", "-", "007", "'=1+1", "'-1+A1", "'@x", '"a,b"']
    assert read_predictions(path, len(labels)) == labels
