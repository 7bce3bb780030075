"""The sheets of Excel and OpenDocument workbooks."""

import datetime
import io
from collections.abc import Collection, Sequence
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from metalgo.errors import InputError, UsageError
from metalgo_kit.failures import parsing
from metalgo_table.io.grid import HEAD_ROWS, Cell, Row, filled
from metalgo_table.io.layout import named_in
from metalgo_table.io.names import listed, matches

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of the containers: ZIP, and that of the older Excel
MOST_CELLS = 30_000_000


class Sheet:
    """The grid of a sheet."""

    separator: str | None = None

    def __init__(self, book: CalamineWorkbook, name: str, *, knows_merges: bool) -> None:
        self.name = name
        self._sheet = sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merges)
        self._merged = sheet.merged_cell_ranges if knows_merges else []
        self._top, self._left = sheet.start or (0, 0)
        self.first_row = self._top + 1
        self.head: list[Row] = [list(map(_plain, row)) for row in sheet.to_python(nrows=HEAD_ROWS)]

    def body(self, start: int, width: int, as_text: Collection[int], mark: str | None) -> Any:
        if (cells := self._sheet.height * self._sheet.width) > MOST_CELLS:
            raise InputError(f"a sheet may have {MOST_CELLS:,} cells, not {cells:,}; save it as CSV")
        rows = self._sheet.to_python()[start:]
        # A cell that is merged downwards stands for each of its rows.
        for (top, left), (bottom, right) in self._merged:
            first, column = top - self._top - start, left - self._left
            if first >= 0 and left == right and 0 <= column < width:
                for row in rows[first + 1 : first + 1 + bottom - top]:
                    row[column] = rows[first][column]
        columns = {
            index: [np.nan if (plain := _plain(cell)) == "" else plain for cell in column]
            for index, column in enumerate(zip(*rows, strict=True))
        }
        return pd.DataFrame(columns, range(start, start + len(rows)), range(width)).dropna(how="all")

    def check_lengths(self, body: Any, width: int) -> None:
        """Cells cannot slip in a sheet."""

    def place(self, row: int) -> str:
        return f"row {self.first_row + row:,} of the sheet {self.name!r}"


def open_sheet(content: bytes, name: str | None, wanted: Collection[str]) -> Sheet:
    """Return the sheet called `name`, or else the one visible sheet with a table of the `wanted` columns."""
    with (
        parsing("Excel or OpenDocument workbook"),
        CalamineWorkbook.from_filelike(io.BytesIO(content)) as book,
    ):
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in worksheets]
        if name is None:
            chosen = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
        elif not (chosen := [name] if name in names else matches(names, name)):
            raise UsageError(f"there is no sheet {name!r}; choose from {listed(names)}")
        knows_merges = not _is_open_document(content)
        return _likeliest([Sheet(book, each, knows_merges=knows_merges) for each in chosen], wanted)


def _is_open_document(content: bytes) -> bool:
    return content.startswith(SIGNATURES[0]) and "content.xml" in ZipFile(io.BytesIO(content)).namelist()


def _likeliest(sheets: Sequence[Sheet], wanted: Collection[str]) -> Sheet:
    def promise(sheet: Sheet) -> tuple[bool, int, bool]:
        widths = [len(cells) for cells in map(filled, sheet.head) if cells]
        named = max((named_in(row, wanted) for row in sheet.head), default=0)
        return len(widths) > 1, named, sum(width > 1 for width in widths) > 1

    promises = [promise(sheet) for sheet in sheets]
    best = [sheet for sheet, each in zip(sheets, promises, strict=True) if each == max(promises)]
    if len(best) > 1 and max(promises)[0]:
        names = listed([sheet.name for sheet in best])
        raise InputError(f"the sheets {names} could each be the table; choose one with --sheet NAME")
    return best[0]


def _plain(cell: object) -> Cell:
    match cell:
        case float():
            return cell
        case bool():
            return str(cell).upper()
        case int():
            return float(cell)
        case datetime.timedelta():
            return cell / datetime.timedelta(days=1)
    return str(cell).strip()
