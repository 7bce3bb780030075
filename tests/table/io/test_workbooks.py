from datetime import datetime
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest

from metalgo import InputError, UsageError
from metalgo_table.io import read_table

ROWS = [
    ["day", "size", "sound", "kind"],
    [datetime(2024, 1, 31), 1.234, True, 1],
    [datetime(2024, 2, 1, 12), "2,5", False, "007"],
    ["2024-02-03", "#DIV/0!", True, 0],
]
TEXT = "day,size,sound,kind\n45322,1.234,TRUE,1\n45323.5,2.5,FALSE,007\n45325,,TRUE,0\n"


@pytest.fixture
def workbook(tmp_path):
    def save(merged=None, **sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if merged:
            sheet.merge_cells(merged)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def test_a_sheet_reads_like_text(workbook, read):
    dressed = [[], [None, "Sizes"], [], *([None, *row] for row in ROWS), [None, "Total", 3.734]]
    path = workbook(notes=[["column", "meaning"], ["size", "in cm"]], sizes=dressed)
    pd.testing.assert_frame_equal(read_table(path, text=["kind"]), read(TEXT, text=["kind"]))


def test_several_tables_need_a_choice(workbook):
    path = workbook(May=ROWS, June=ROWS[:2])
    with pytest.raises(InputError, match=r"'May', 'June' .* --sheet"):
        read_table(path)
    assert len(read_table(path, sheet="june")) == 1
    with pytest.raises(UsageError, match="no sheet 'July'"):
        read_table(path, sheet="July")


def test_a_fault_names_the_row_as_the_spreadsheet_does(workbook):
    with pytest.raises(InputError, match="row 5 of the sheet 'May' has 'big'"):
        read_table(workbook(May=[[], ["size", "kind"], [1, "a"], [2, "b"], ["big", "a"], [3, "b"]]))


def test_a_merged_cell_stands_for_each_of_its_rows(workbook):
    path = workbook(merged="A2:A3", May=[["kind", "size"], ["a", 1], [None, 2], [None, 3]])
    assert read_table(path)["kind"].fillna("").tolist() == ["a", "a", ""]


def test_open_document(tmp_path):
    def row(*cells):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, cells))}</table:table-row>"

    with ZipFile(tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr(
            "content.xml", f'<table:table table:name="A">{row("x", "y")}{row(1.5, "a")}</table:table>'
        )
    assert read_table(tmp_path / "a.ods").to_dict("list") == {"x": [1.5], "y": ["a"]}
