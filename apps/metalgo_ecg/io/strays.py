"""Telling a damaged first row from the titles and headings that it resembles."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from metalgo_ecg.io.rates import RATE_NAME
from metalgo_kit.numerals import NUMBER, style_of

Columns = Mapping[int, Sequence[str]]
"""Some cells of each column of numbers, by its position."""

_ENDS_IN_NUMBER = re.compile(r"(?P<text>.*?[^\d.,+-])(?P<number>[+-]?\d+([.,]\d+)?)")
_RATE = re.compile(rf"(?<![a-z])({RATE_NAME.pattern})(?![a-z])", re.IGNORECASE)
_CHANNEL_NUMBER = re.compile(r"-?[01]?\d")


def ends_in_damaged_row(above: Sequence[Sequence[str]], key: int, columns: Columns) -> bool:
    """Tell whether the last line above the rows, given as cells, is a row with stray text at `key`."""
    if not above or key >= len(cells := above[-1]) or _RATE.search(cells[key]):
        return False
    others = {index: column for index, column in columns.items() if index != key}
    ending = _ENDS_IN_NUMBER.fullmatch(cells[key])
    if others:
        numbers = [cells[index] for index in others if index < len(cells)]
        if numbers in ([str(first + n) for n in range(len(numbers))] for first in (0, 1)) and not ending:
            return False  # leads that are named by number
        if _fits(cells, others):
            return True
    elif ending and key in columns and len(cells) == key + 1 and _is_sample(*ending.group("text", "number")):
        return _is_near(ending["number"], columns[key])
    # A sound row that comes before a damaged one looks like a title above a heading.
    return len(above) > 1 and bool(columns) and _fits(above[-2], columns) and not above[-2][key].isdigit()


def _is_sample(text: str, number: str) -> bool:
    """Tell `x512` from a name such as `V5`, a setting such as `gain=200` or a title such as `Bed 21`."""
    if not re.search("[A-Za-z]", text):
        return text.strip() not in ("#", "%", "//")
    if re.search("[#:=,;]", text) or _CHANNEL_NUMBER.fullmatch(number):
        return False
    return not text.endswith((" ", "_")) or bool(re.search(r"^-|[.,]\d\d", number))


def _fits(cells: Sequence[str], columns: Columns) -> bool:
    return all(index < len(cells) and _is_near(cells[index], column) for index, column in columns.items())


def _is_near(cell: str, column: Sequence[str]) -> bool:
    """Tell whether `cell` is a number no further outside the column's range than that range is wide."""
    style = style_of(column)
    with suppress(ValueError):
        values = [style.read(number) for number in column if NUMBER.fullmatch(number)]
        low, high = min(values), max(values)
        return 2 * low - high <= style.read(cell) <= 2 * high - low
    return False
