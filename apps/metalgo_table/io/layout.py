"""Telling a table from what stands around it: titles, units, totals and notes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice, takewhile, zip_longest
from typing import Any

import numpy as np

from metalgo.errors import InputError
from metalgo_table.io.grid import Cell, Row, as_text, filled
from metalgo_table.io.names import folded, heading_key, tidy
from metalgo_table.io.numbers import Numeral, is_missing, is_number

_UNIT = re.compile(r"[(\[].*[)\]]|[^\d]{1,12}[23]?")
_TOTAL = re.compile(
    r"((grand|sub) ?)?(total[se]?|totaal|sum|summe|suma|somme|gesamt\w*|合计|合計"
    r"|average|avg|mean|median|count)( \(.*\))? ?:?"
)
_NOTE = re.compile(r"[#*`©]|n ?=|(notes?|sources?|quelle|end of|generated|exported|\(?\d+ (rows|records))\b")
_SAMPLED = 30  # cells of a column
_MOST_ROWS_OF_HEADINGS, _MOST_ROWS_AROUND = 3, 20


def named_in(row: Row, wanted: Collection[str]) -> int:
    """Count the `wanted` names among the cells."""
    return len(set(map(heading_key, wanted)) & set(map(heading_key, filled(row)))) if wanted else 0


def find_header(head: Sequence[Row], wanted: Collection[str]) -> int:
    """Return the row of headings: the first with most of the `wanted` names, or else the likeliest."""
    rows = {index: cells for index, row in enumerate(head) if (cells := filled(row))}
    if not rows:
        raise InputError("there is no table in the file; save it again, with a row of headings")
    width = int(np.percentile([len(cells) for cells in rows.values()], 75, method="higher"))
    wide = [index for index, cells in rows.items() if 2 * len(cells) > width]
    # Of a few rows of words above the numbers, the others name groups of columns or units.
    words = list(takewhile(lambda index: not any(map(is_number, rows[index])), wide))
    is_stacked = 0 < len(words) <= _MOST_ROWS_OF_HEADINGS and len(words) < len(wide)
    likeliest = max(words, key=lambda index: len(set(rows[index]))) if is_stacked else wide[0]

    named = {index: named_in(rows[index], wanted) for index in rows if index <= likeliest + _MOST_ROWS_AROUND}
    best = [index for index in named if named[index] == max(named.values())]
    found = max(best, key=lambda index: min(len(set(rows[index])), width - 1))
    # One name, further down, may be a value: a label that was mistaken for the name of its column.
    is_value = named[found] == 1 and found > likeliest and (len(best) > 1 or any(map(is_number, rows[found])))
    return found if named[found] and not is_value else likeliest


def is_units(row: Row, below: Sequence[Row], missing: Collection[str]) -> bool:
    """Tell whether the row under the headings gives units: short words above columns of numbers.

    A row of data can look like that too, with words such as "unknown" for `missing` numbers.
    """
    if not all(_UNIT.fullmatch(cell) and not is_number(cell) for cell in filled(row)):
        return False
    columns = list(zip(map(as_text, row), zip_longest(*below, fillvalue=""), strict=False))
    if any(not is_missing(cell) and cell in map(as_text, column) for cell, column in columns):
        return False  # a category, or a word for a missing number
    cells = [(cell, holds_numbers(column)) for cell, column in columns]
    stand_ins = set(map(folded, missing))
    units = {
        cell for cell, numeric in cells if numeric and not (is_missing(cell) or folded(cell) in stand_ins)
    }
    if set(filled(row)) == {"-"} and not any("-" in filled(other) for other in below):
        units = {"-"}  # for "no unit"
    others = [cell for cell, numeric in cells if not numeric]
    # One word alone may be a mistake in the first row of data, unless the rest of that row says nothing.
    is_bare = len(cells) > 1 and all(is_missing(cell) or cell[0] in "([" for cell in others)
    return len(units) > 1 or (bool(units) and is_bare)


def column_names(headings: Row) -> list[str]:
    """Return a name of its own for each column: blank headings are numbered, and so are repeated ones."""
    names, seen = [], Counter[str]()
    taken = {tidy(as_text(heading)) for heading in headings}
    for position, heading in enumerate(headings, 1):
        name = stem = tidy(as_text(heading)) or f"column {position}"
        while seen[name] or (name != stem and name in taken):
            seen[stem] += 1
            name = f"{stem} ({seen[stem]})"
        seen[name] += 1
        names.append(name)
    return names


def repeated_headers(body: Any, headings: Row) -> list[int]:
    """Return the rows that repeat the headings, as where files were joined."""
    named = [index for index, heading in enumerate(headings) if as_text(heading)]
    if len(named) < 2 or any(body[index].dtype.kind in "iuf" for index in named):
        return []
    for index in named:
        body = body[body[index] == headings[index]]
    return list(body.index)


def rows_below(body: Any) -> list[int]:
    """Return the totals and notes at the end of a table."""
    below: list[int] = []
    while len(below) < _MOST_ROWS_AROUND and len(body) > 1 and body.shape[1] > 1:
        above, last = body.iloc[:-1], body.iloc[-1]
        if not (_is_total(last, above) or _is_note(last, above)):
            break
        below.insert(0, body.index[-1])
        body = above
    return below


def holds_numbers(cells: Iterable[Cell]) -> bool:
    """Tell whether most of the first cells that hold anything hold numbers."""
    present = list(islice((text for text in map(as_text, cells) if not is_missing(text)), _SAMPLED))
    return 2 * sum(map(is_number, present)) > len(present)


def _is_total(row: Any, above: Any) -> bool:
    cells = {index: text for index, cell in row.items() if not is_missing(text := as_text(cell))}
    words = [index for index, cell in cells.items() if not is_number(cell)]
    has_gaps = bool(cells) and _has_gaps(cells, above)
    sums = (_is_sum(cell, above[index]) for index, cell in cells.items() if index not in words)
    if not words:
        return has_gaps and len(above) > 5 and all(sums)
    first = min(cells)
    # "Average" may be one of the column's categories, even a rare one in a row that is otherwise whole.
    if words != [first] or not _TOTAL.fullmatch(folded(cells[first])) or (above[first] == row[first]).any():
        return False
    return has_gaps or holds_numbers(above[first]) or any(sums)


def _has_gaps(present: Collection[int], above: Any) -> bool:
    """Tell whether a row leaves a column empty that is mostly filled."""
    shares = above.iloc[-_SAMPLED:].notna().mean()
    return bool((shares.drop(list(present)) > 0.5).any())


def _is_sum(cell: str, column: Any) -> bool:
    if column.dtype.kind not in "iuf" or (column.fillna(0) != 0).sum() < 2:
        return False
    total = column.sum()
    return total != 0 and any(np.isclose(Numeral.of(cell).read(mark), total, rtol=1e-4) for mark in ".,")


def _is_note(row: Any, above: Any) -> bool:
    cells = {index: text for index, cell in row.items() if (text := as_text(cell))}
    if len(cells) != 1 or not _has_gaps(cells, above):
        return False
    ((index, text),) = cells.items()
    column = above[index]
    if is_number(text) or is_missing(text) or above.iloc[:, :index].notna().any(axis=None):
        return False
    is_set_apart = row.name - above.index[-1] > 1
    is_prose = len(text.split()) > 2 + max(len(as_text(cell).split()) for cell in column.iloc[:_SAMPLED])
    looks_like_one = _NOTE.match(folded(text)) and not _NOTE.match(folded(as_text(column.iloc[0])))
    among_numbers = " " in text and holds_numbers(column)
    return bool(is_set_apart or is_prose or looks_like_one or among_numbers) and not (column == text).any()
