import gzip

import pandas as pd
import pytest

from metalgo import InputError, UsageError
from metalgo_table.io import read_table, reading

HEADER = "size,colour,count,kind\n"
ROWS = "1.5,red,3,a\n2.25,,40,b\n,blue,5,a\n-0.5,red,6,b\n4,blue,7,a\n8,red,8,b\n"
CLEAN = HEADER + ROWS
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "semicolons and decimal commas": GERMAN,
    "declared separator": "sep=;\n" + GERMAN,
    "a title with a comma": "Sizes, 2024\n\n" + GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "a title": "Sizes,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nBy,a program\n\n" + CLEAN,
    "groups of columns": "body,,other,other\n" + CLEAN,
    "units": HEADER + "cm,,pieces,\n" + ROWS,
    "dashes for units": HEADER + "-,,-,\n" + ROWS,
    "empty rows": CLEAN.replace("b\n", "b\n\n,,,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "an index": "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "totals": CLEAN + "Total,,69,\n",
    "totals without a word": CLEAN + "15.25,,69,\n",
    "totals and a note": CLEAN + "Total,,69,\n\nSource: our own count\n",
    "joined files": CLEAN.replace("4,blue", HEADER + "4,blue"),
    "a code fence": f"```csv\n{CLEAN}```\n",
    "words for missing": CLEAN.replace("\n,blue", "\n#N/A,blue").replace(",,", ",?,"),
}


def test_a_clean_table(read):
    table = read(CLEAN)
    assert table.dtypes.astype(str).tolist() == ["float64", "str", "float64", "str"]
    assert table.iloc[0].tolist() == [1.5, "red", 3, "a"]
    assert table.isna().sum().tolist() == [1, 1, 0, 0]
    assert table.attrs["notes"] == []


@pytest.mark.parametrize("text", [(), ["KIND"]])
@pytest.mark.parametrize("variant", SAME)
def test_a_table_reads_the_same_however_it_was_saved(read, variant, text):
    pd.testing.assert_frame_equal(read(SAME[variant], text=text), read(CLEAN))


def test_rows_that_are_left_out_are_named(read):
    assert read(SAME["totals"]).attrs["notes"] == ["the totals or notes from line 8 on are left out"]


@pytest.mark.parametrize("last", ["average,3,a", "P-3,,", "NA,NA,NA", "total,5,"])
def test_a_last_row_of_data_is_kept(read, last):
    assert len(read(f"grade,x,kind\ngood,1,a\ntotal,2,b\nbad,9,a\n{last}\n")) == 4


def test_a_column_that_is_yet_to_be_filled_makes_no_row_a_total(read):
    assert len(read("grade,x,kind\ngood,1,\nbad,2,\naverage,9,\n")) == 3


def test_a_first_row_with_words_for_its_numbers_is_no_row_of_units(read):
    table = "town,x,y\n{},n.d.,unknown\nUlm,1,2\nBonn,3,4\nBonn,5,6\n"
    assert len(read(table.format("Kiel"), missing=["n.d.", "unknown"])) == 4
    with pytest.raises(InputError, match="line 2 has 'n"):
        read(table.format("Ulm"))


def test_in_one_column_an_empty_row_is_an_empty_cell(read):
    assert read('x\n1\n\n""\n2\n\n')["x"].isna().tolist() == [False, True, True, False]


def test_spaces_separate_numbers_but_not_words(read):
    assert read("x  y kind\n1  2 a \n3  4 b\n").shape == (2, 3)
    assert read("full name\nAda Byron\nAlan Turing\n").shape == (2, 1)


def test_every_column_gets_a_name_of_its_own(read):
    assert list(read("a,,a,a (2), b  c\n1,x,3,4,5\n2,y,3,4,5\n")) == [
        "a",
        "column 2",
        "a (3)",
        "a (2)",
        "b c",
    ]


def test_names_match_however_their_words_are_joined(read):
    table = read(
        "pump_age,OilLevel,t1,t-1\n1,2,3,4\n", schema=dict.fromkeys(["Pump age", "oil-level", "T-1"])
    )
    assert table.iloc[0].to_dict() == {"Pump age": 1, "oil-level": 2, "T-1": 4}


def test_headings_may_be_numbers(read):
    assert list(read("0,1,class\n5,6,a\n7,8,b\n")) == ["0", "1", "class"]


def test_empty_cells_may_always_be_left_off_the_end(read):
    assert read("a,b,c\n1,2\n3,4,5\n6\n").isna().sum().tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n \n", "no table"),
        (HEADER, "no rows under the headings in line 1"),
        (HEADER + '1,"two\nlines",3,a\n1,5,red,3,a\n', "line 4 has more cells than the 4 headings"),
        (CLEAN + "1,red,3,a,b,c,d,e\n", "line 8 has more cells"),
        (HEADER + "1,red,a\n" + ROWS, "line 2 has 3 cells under 4 headings"),
        (CLEAN + '1,"red,3,a\n2,red,3,a\n', "line 8 .* close its quote"),
        (CLEAN.replace("blue", '"blue'), "line 4 .* close its quote"),
        (CLEAN.replace("red", "röd").encode("cp1252"), "--encoding cp1252"),
        (gzip.compress(CLEAN.encode())[:-20], "truncated"),
        (b"PK\x03\x04 and no more", "no Excel"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=rf"a\.csv: .*{message}"):
        read(content)


def test_options_settle_separator_and_encoding(read):
    assert read("a:b\nröd:1\n".encode("cp1252"), separator=":", encoding="cp1252").iloc[0].tolist() == [
        "röd",
        1,
    ]
    with pytest.raises(UsageError, match="no encoding 'klingon'"):
        read(CLEAN, encoding="klingon")


def test_a_named_column_must_be_one(read):
    with pytest.raises(UsageError, match="no column 'sort'; choose from 'size', 'colour', 'count', 'kind'"):
        read(CLEAN, text=["sort"])
    with pytest.raises(UsageError, match="no column 'blue'"):
        read(HEADER + "1,red,3,a\n2,blue,4,b\n3,red,5,b\n", text=["blue"])
    with pytest.raises(InputError, match="several columns are headed 'a'"):
        read("a,b,a\n1,2,3\n", text=["a"])


@pytest.mark.parametrize("content", [CLEAN * 9, gzip.compress(CLEAN.encode() * 9)])
def test_size_is_limited(read, monkeypatch, content):
    monkeypatch.setattr(reading, "MOST_TEXT_BYTES", 200)
    with pytest.raises(InputError, match="may have 200 bytes"):
        read(content)


def test_public_data_reads_as_with_pandas(data):
    path = data / "tables" / "static" / "credit_a.csv.gz"
    pd.testing.assert_frame_equal(read_table(path, text=["class"]), pd.read_csv(path), check_dtype=False)
