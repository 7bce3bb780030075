"""Reading a column of numbers or dates, and telling it from one of categories."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from shlex import quote

import numpy as np

from metalgo.arrays import Floats
from metalgo_kit.numerals import style_of
from metalgo_table.io.columns import Column
from metalgo_table.io.dates import date_order, needs_order, read_dates
from metalgo_table.io.numbers import Numeral, decimal_mark, is_missing, is_number

_PROBED = 1000  # spellings
_FEW_NUMBERS, _FEW_WORDS = 10, 3
_STRAY_SHARE = 0.1


def as_numbers(column: Column) -> Floats:
    """Return the column's numbers, refusing any other cell."""
    return _finished(column, column.cells if column.is_parsed else _Reading(column).checked())


def numbers_if_any(column: Column) -> Floats | None:
    """Return the column's numbers, or None if it holds categories. A stray word is refused."""
    if column.is_parsed:
        return as_numbers(column)
    if len(column.spellings) > _PROBED:
        probe = column.spellings[:_PROBED]
        dates = read_dates([cell for cell in probe if isinstance(cell, str)], "day-first")
        if 4 * (sum(map(is_number, probe)) + np.isfinite(dates).sum()) < _PROBED:
            return None
    reading = _Reading(column)
    if reading.is_of_categories():
        return None
    return _finished(column, reading.checked(f"read it as categories with --text {quote(column.name)}"))


class _Reading:
    """The value of each spelling in a column: NaN for missing ones, and for the `strays` that have none."""

    def __init__(self, column: Column) -> None:
        self.column, self.context = column, column.context
        texts = column.texts(is_missing)
        self.values = np.full(len(texts), np.nan)
        self.written: dict[int, str] = {}
        for index, (cell, text) in enumerate(zip(column.spellings, texts, strict=True)):
            if not isinstance(cell, str):
                self.values[index] = cell
            elif text:
                self.written[index] = text
        sample = list(self.written.values())[:_PROBED]
        self.order = self.context.dialect.dates or date_order(list(self.written.values()))
        self.is_dated = 2 * np.isfinite(read_dates(sample, self.order or "day-first")).sum() > len(sample)
        self.values[list(self.written)] = (
            read_dates(list(self.written.values()), self.order or "day-first")
            if self.is_dated
            else [numeral.read(self.mark or ".") for numeral in self.numerals.values()]
        )
        self.strays = [index for index in self.written if np.isnan(self.values[index])]

    @cached_property
    def numerals(self) -> Mapping[int, Numeral]:
        return {index: Numeral.of(text) for index, text in self.written.items()}

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark: as the user says, as the column shows, or as the rest of the table shows."""
        marked = [text for text in self.written.values() if "." in text or "," in text]
        shown = next(
            filter(None, (decimal_mark(marked[at : at + _PROBED]) for at in range(0, len(marked), _PROBED))),
            None,
        )
        if mark := self.context.dialect.decimal_mark or shown or self.context.mark:
            return mark
        digits = [numeral.digits for numeral in self.numerals.values()]
        return "." if self.context.grid.separator == "," and _shows_points(digits) else None

    def is_of_categories(self) -> bool:
        if all(is_number(self.written[index]) for index in self.strays):
            return False  # no strays, or only numbers with the other decimal mark
        counts, known = self.column.counts, ~np.isnan(self.values)
        if known.sum() <= _FEW_NUMBERS and counts[self.strays].min() > 1:
            return True  # such as 0, 1, 2 and "3 or more"
        is_rare = (
            counts[self.strays].sum() <= max(1, _STRAY_SHARE * counts[known].sum()) < counts[known].sum()
        )
        return not (is_rare or (known.sum() > _FEW_NUMBERS and len(self.strays) <= _FEW_WORDS))

    def checked(self, *remedies: str) -> Floats:
        """Return each cell's value, if there is no doubt about any."""
        if self.strays:
            word = self.written[self.strays[0]]
            kind = "dates" if self.is_dated else f"numbers such as 1234{self.mark or '.'}5"
            ways = ["correct it", *remedies, f"or count it as empty with --missing={quote(word)}"]
            raise self.column.error(self.strays[0], f"which holds {kind}; {', '.join(ways)}")
        if self.is_dated:
            self._check_order()
            self.context.dates.append(self.column.name)
        else:
            self._check_marks()
            self._check_units()
        return np.asarray(np.append(self.values, np.nan)[self.column.codes])  # an empty cell's code is -1

    def _check_order(self) -> None:
        for index, text in self.written.items():
            if not self.order and needs_order(text):
                raise self.column.error(
                    index, "where the day or the month may come first; add --dates day-first or month-first"
                )

    def _check_marks(self) -> None:
        for index, numeral in self.numerals.items():
            if not self.mark and numeral.is_ambiguous:
                raise self.column.error(
                    index,
                    "whose mark may set off decimals or thousands; add --decimal point or --decimal comma",
                )

    def _check_units(self) -> None:
        """A currency's sign may be left out, but 12 among percentages could be 12% or 1,200%."""
        units = Counter(numeral.unit for numeral in self.numerals.values() if numeral.digits.strip("0.,"))
        if "%" not in units:
            del units[""]
        if len(units) > 1:
            (usual, _), (rare, _) = units.most_common(2)
            index = next(index for index, numeral in self.numerals.items() if numeral.unit == rare)
            raise self.column.error(
                index, f"whose other numbers are in {usual or 'no unit'}; give all the same unit"
            )


def _shows_points(digits: list[str]) -> bool:
    """Tell whether 1.234 in a file with commas between its cells is a fraction, as it nearly always is."""
    return style_of(digits[:_PROBED]).grouping is None and not any("," in each for each in digits)


def _finished(column: Column, cells: Floats) -> Floats:
    values = np.array(cells, dtype=float)
    if (infinite := np.isinf(values)).any():
        column.note(f"infinite values count as empty ({infinite.sum():,} of them)")
    stand_ins = [Numeral.of(word).read(column.context.mark or ".") for word in column.context.dialect.missing]
    values[infinite | np.isin(values, stand_ins)] = np.nan
    return values
