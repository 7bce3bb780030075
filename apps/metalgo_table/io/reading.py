"""Reading a table from a file."""

import gzip
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from metalgo.errors import InputError
from metalgo.files import StrPath
from metalgo_kit.failures import parsing, reading, require_content
from metalgo_kit.text import decode
from metalgo_table.io import layout
from metalgo_table.io.categories import as_categories, as_known, as_labels
from metalgo_table.io.columns import Column, Context
from metalgo_table.io.delimited import DelimitedText
from metalgo_table.io.dialect import DIALECT, Dialect
from metalgo_table.io.grid import MOST_COLUMNS, Grid, Row, as_text, filled
from metalgo_table.io.names import find_column, folded, listed, matches
from metalgo_table.io.numbers import decimal_mark
from metalgo_table.io.quantities import as_numbers, numbers_if_any
from metalgo_table.io.workbooks import SIGNATURES, open_sheet

Schema = Mapping[str, Sequence[str] | None]
"""For each column, its known categories, or None if it holds numbers."""

MOST_TEXT_BYTES, MOST_WORKBOOK_BYTES = 500_000_000, 100_000_000

_GZIP_SIGNATURE = b"\x1f\x8b"


def read_table(
    path: StrPath,
    *,
    text: Collection[str] = (),
    sheet: str | None = None,
    schema: Schema | None = None,
    others: bool = False,
    numbered: bool = False,
    dialect: Dialect = DIALECT,
) -> Any:
    """Read delimited text, gzipped or not, or a workbook, into a data frame.

    Numbers and dates become floats, with NaN for empty cells; other columns become text, with NA. The columns
    named in `text` stay as typed. A `schema`'s columns come under its names and as it types them, and the
    rest only if `others` are asked for. `attrs["notes"]` says what was left out or respelled,
    `attrs["headings"]` lists all columns, and `attrs["dates"]` those that spell dates. If `numbered`, the
    index has the rows' numbers in a spreadsheet.

    >>> from metalgo_kit.apps import sample_folder
    >>> read_table(sample_folder("table") / "pumps.csv", text=["state"]).shape
    (900, 12)
    """
    with reading(path := Path(path)):
        wanted = [*text, *(schema or ())]
        grid = _open(path, sheet, wanted, dialect)
        header = layout.find_header(grid.head, wanted)
        headings = grid.head[header]
        if len(headings) > MOST_COLUMNS:
            raise InputError(f"a table may have {MOST_COLUMNS:,} columns, not {len(headings):,}; drop some")
        names = layout.column_names(headings)
        typed = {_position(names, headings, name) for name in text}
        expected = _expected(names, schema or {})
        as_typed = typed | {index for index, name in expected.items() if schema and schema[name] is not None}
        body, context = _body(grid, header, as_typed, dialect)
        columns = {}
        for index, name in enumerate(names):
            column = Column(name, body[index], context)
            if schema and index in expected:
                known = schema[expected[index]]
                columns[expected[index]] = as_numbers(column) if known is None else as_known(column, known)
            elif index in typed:
                columns[name] = as_labels(column)
            elif (schema is None or others) and not _is_padding(column, as_text(headings[index]), index):
                columns[name] = as_categories(column) if (found := numbers_if_any(column)) is None else found
    rows = body.index + grid.first_row if numbered else range(len(body))
    frame = pd.DataFrame(columns, index=rows, copy=False)
    frame.attrs.update(notes=context.notes, headings=names, dates=context.dates)
    return frame


def _open(path: Path, sheet: str | None, wanted: Collection[str], dialect: Dialect) -> Grid:
    require_content(path)
    with path.open("rb") as file:
        start = file.peek(4)
        limit = MOST_WORKBOOK_BYTES if start.startswith(SIGNATURES) else MOST_TEXT_BYTES
        if (size := path.stat().st_size) > limit:
            raise InputError(f"such a file may have {limit:,} bytes, not {size:,}; split it into parts")
        with parsing("gzipped table"), gzip.open(file) as unpacked:
            content = unpacked.read(limit + 1) if start.startswith(_GZIP_SIGNATURE) else file.read()
    if len(content) > limit:
        raise InputError(f"a table may have {limit:,} bytes unpacked, and this has more; split it into parts")
    if content.startswith(SIGNATURES):
        return open_sheet(content, sheet, wanted)
    text = decode(
        content, dialect.encoding, remedy="save it as UTF-8, or add an option like --encoding cp1252"
    )
    return DelimitedText(text, dialect.delimiter)


def _position(names: list[str], headings: Row, wanted: str) -> int:
    position = names.index(find_column(names, wanted))
    if (heading := as_text(headings[position])) and filled(headings).count(heading) > 1:
        raise InputError(f"several columns are headed {heading!r}; rename all but the one that is meant")
    return position


def _expected(names: list[str], schema: Schema) -> dict[int, str]:
    """Return the schema's names by their positions in the table."""
    positions = {name: index for index, name in enumerate(names)}
    others = [name for name in names if name not in schema]
    found = {name: [name] if name in positions else matches(others, name) for name in schema}
    if absent := [name for name, fitting in found.items() if len(fitting) != 1]:
        raise InputError(
            f"the profile needs the columns {listed(absent)}, and the table has {listed(names)}; "
            "add or rename them"
        )
    return {positions[fitting[0]]: name for name, fitting in found.items()}


def _body(grid: Grid, header: int, as_typed: set[int], dialect: Dialect) -> tuple[Any, Context]:
    """Return the rows of data, and what their columns share."""
    headings, start, notes = grid.head[header], header + 1, []
    below = grid.head[start + 1 :]
    if below and layout.is_units(grid.head[start], below, dialect.missing):
        notes.append(f"{grid.place(start)} is left out, as a row of units")
        start += 1
    sampled = list(zip_longest(*grid.head[start:], fillvalue=""))[: len(headings)]
    numeric = {
        index: cells
        for index, cells in enumerate(sampled)
        if index not in as_typed and layout.holds_numbers(cells)
    }
    marks = set(map(decimal_mark, numeric.values())) - {None}
    mark = dialect.decimal_mark or (next(iter(marks)) if len(marks) == 1 else None)
    body = grid.body(start, len(headings), set(range(len(headings))) - numeric.keys(), mark)
    if repeated := layout.repeated_headers(body, headings):
        notes.append(f"{grid.place(repeated[0])} repeats the headings, and is left out with any like it")
        body = body.drop(index=repeated)
    if footer := layout.rows_below(body):
        notes.append(f"the totals or notes from {grid.place(footer[0])} on are left out")
        body = body.iloc[: -len(footer)]
    if not len(body):
        raise InputError(f"there are no rows under the headings in {grid.place(header)}; add some")
    grid.check_lengths(body, 1 + max(index for index, heading in enumerate(headings) if as_text(heading)))
    if len(headings) == 1:  # in one column, an empty row is an empty cell
        body = body.reindex(range(start, body.index[-1] + 1))
    return body, Context(grid, dialect, mark, notes)


def _is_padding(column: Column, heading: str, position: int) -> bool:
    """Tell whether a column has no heading, and is empty or merely numbers the rows."""
    if heading and not folded(heading).startswith("unnamed: "):
        return False
    if column.cells.isna().all():
        return True
    is_index = position == 0 and column.cells.is_unique and all(as_text(c).isdigit() for c in column.cells)
    if is_index:
        column.context.notes.append("the first column has no heading and numbers the rows, and is left out")
    return is_index
