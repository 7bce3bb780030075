"""Reading a table of numbers from a text file, however it was saved."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import InputError
from metalgo_ecg.io.columns import Column
from metalgo_ecg.io.layout import ONE_COLUMN, SPACES, Layout, find_layout, split
from metalgo_kit.numerals import MISSING, SPREADSHEET_ERROR, Style, style_of
from metalgo_kit.text import decode

_PLAIN_SPELLINGS = {"\u2212": "-", "\u00a0": " ", "\u202f": " "}
_MOST_LINES_ACROSS, _FEWEST_CELLS_ACROSS = 32, 200


@dataclass(frozen=True)
class Table:
    """The lines above the rows, and the columns. A file without rows of numbers has only lines."""

    preamble: Sequence[str]
    columns: Sequence[Column]


def read_table(content: bytes) -> Table:
    """Parse the bytes of a text file. Empty cells are NaN."""
    text = _upright(plain_text(content))
    if (layout := find_layout(text)) is None:
        return Table([line for line in text.splitlines() if line.strip()], [])
    return Table(layout.preamble, list(in_use(read_columns(text, layout)).values()))


def read_columns(text: str, layout: Layout) -> dict[int, Column]:
    """Return every column of the layout, by position."""
    frame = _parse(_body(text, layout), layout)
    _refuse_stray_numbers(frame, layout)
    columns = {}
    for index, (name, unit) in enumerate(zip(layout.names, layout.units, strict=False)):
        cells, style = frame[index], layout.styles.get(index)
        columns[index] = Column(
            name, cells.to_numpy() if style is None else _numbers(cells, style, text), unit
        )
    return columns


def in_use(columns: dict[int, Column]) -> dict[int, Column]:
    return {at: column for at, column in columns.items() if column.name or not column.is_empty.all()}


def is_row(line: str, layout: Layout) -> bool:
    """Whether a line has a value by which to tell that it is a row."""
    cells = split(line, layout.separator)
    return line[:1] != "#" and not _is_remark(line, layout) and cells[layout.key] not in MISSING


def plain_text(content: bytes) -> str:
    text = decode(content)
    for spelling, plain in _PLAIN_SPELLINGS.items():
        text = text.replace(spelling, plain)
    return text


def _upright(text: str) -> str:
    """Turn a table with one lead on each line into one with a lead in each column."""
    if text.count("\n") > _MOST_LINES_ACROSS:
        return text
    fewest = 2 if re.fullmatch(r"\s*[\d-].*\s*", text) else _FEWEST_CELLS_ACROSS  # a lone line is no table
    separator = next((mark for mark in ";\t," if text.count(mark) >= fewest), None)
    rows = [(line, line.split(separator)) for line in text.splitlines()]
    titles = [line for line, cells in rows if len(cells) <= fewest]
    leads = [cells for _, cells in rows if len(cells) > fewest]
    return "\n".join([*titles, *map(";".join, zip_longest(*leads, fillvalue="")), ""]) if leads else text


def _body(text: str, layout: Layout) -> str:
    """Return the rows alone, with a marker in each empty row that stands for a sample."""
    end = len(text) - 1
    # Below the rows may come empty ones, and a closing remark.
    while end > layout.body_start:
        start = text.rfind("\n", 0, end) + 1
        line = text[start:end]
        if not _is_remark(line, layout):
            break
        end = start - 1
    body = text[layout.body_start : end + 1].replace("'", "")
    if "\n#" in body:
        body = re.sub(rf"\n(?!{SPREADSHEET_ERROR.pattern})#.*", "", body)
    # One or two empty rows are spacing. More are what a spreadsheet leaves of missing samples.
    body = re.sub(r'\A([\t ,;|"]*\n){1,2}(?![\t ,;|"]*\n)', "", body)
    if len(layout.names) == 1:
        trailing = "," if layout.separator == ONE_COLUMN else layout.separator
        while f"{trailing}\n" in body:
            body = body.replace(f"{trailing}\n", "\n")
        body = re.sub(r"\n\n\n\n+", lambda run: "\n" + "NaN\n" * (len(run[0]) - 1), body)
    return body


def _is_remark(line: str, layout: Layout) -> bool:
    cells = split(line, layout.separator)
    cell = cells[layout.key] if layout.key < len(cells) else "absent"
    return not cells or (cell not in MISSING and not re.match(r"[\[+-]?[\d.,]", cell))


def _parse(body: str, layout: Layout) -> Any:
    import pandas as pd

    styles = layout.styles.values()
    decimal = "," if any(style.decimal == "," for style in styles) and layout.separator != "," else "."
    # What the fast parser would misread is left as text, for `_numbers`.
    as_text = [i for i in range(len(layout.names)) if i not in layout.styles or layout.styles[i].grouping]
    first_line = body[: body.find("\n")]
    spare = max(2, first_line.count(layout.separator) + 1 - len(layout.names))
    try:
        return pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if layout.separator == SPACES else layout.separator,
            names=range(len(layout.names) + spare),
            dtype=dict.fromkeys(as_text, object),
            decimal=decimal,
            na_values=MISSING,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise InputError(
            f"all rows must have the same columns ({cause}, counted from the first row); mend it"
        ) from error


def _refuse_stray_numbers(frame: Any, layout: Layout) -> None:
    """A number to the right of the last column means that its row has slipped."""
    named = [index for index, name in enumerate(layout.names) if name]
    beyond = frame[named[-1] + 1 if named else len(layout.names)]
    if beyond.dtype.kind in "iuf" and (row := beyond.first_valid_index()) is not None:
        raise InputError(
            f"data row {row + 1:,} has more cells than there are columns ({beyond[row]:g} is left over); "
            "correct it, or name that column"
        )


def _numbers(cells: Any, style: Style, text: str) -> NDArray[Any]:
    if cells.dtype.kind in "iuf":
        return np.asarray(cells.to_numpy())
    codes, spellings = cells.factorize()
    spellings = [str(spelling).strip() for spelling in spellings]
    style = style if style.grouping else style_of(spellings)
    numbers = []
    for spelling in spellings:
        try:
            numbers.append(style.read(spelling))
        except ValueError:
            raise InputError(
                f"line {_line_of(spelling, text):,} has {spelling!r} in a column of numbers such as "
                f"{f'1{style.decimal}5'!r}; correct it, or leave the cell empty"
            ) from None
    return np.asarray(np.array([*numbers, np.nan])[codes])  # the code of an empty cell is -1


def _line_of(cell: str, text: str) -> int:
    """Return the last line with `cell`: the first may be the heading that it repeats."""
    return text.count("\n", 0, max(0, text.rfind(cell))) + 1
