"""Delimited text: finding the separator, and splitting the rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from metalgo.errors import InputError
from metalgo_kit.numerals import MISSING
from metalgo_table.io.grid import HEAD_ROWS, MOST_COLUMNS, Row, filled
from metalgo_table.io.numbers import is_number

ONE_COLUMN = "\x1f"  # a separator that no file holds

_WHOLE_NUMBERS_ONLY = "\x1e"  # likewise, a decimal mark
_DECLARED = re.compile(r'"?sep=(.)"?[^\w\n]*\n', re.IGNORECASE)
_LINE = re.compile(r".*\n")


class DelimitedText:
    """The grid of a text file."""

    first_row = 1

    def __init__(self, text: str, separator: str | None) -> None:
        if declared := _DECLARED.match(text):
            text, separator = text[declared.end() - 1 :], separator or declared[1]
        self._text = text
        self._separator = separator or _find_separator(text)
        if self._separator == " ":
            self._text = re.sub(r"(?m) +$", "", text)
        self.separator: str | None = self._separator
        self._rows_are_lines = False  # as far as is known: a quoted cell may span lines
        self.head: list[Row] = [cells for _, cells in islice(self._rows(), HEAD_ROWS)]

    def body(self, start: int, width: int, as_text: Collection[int], mark: str | None) -> Any:
        skipped = next(islice(self._rows(), start, None), (None,))[0]
        if skipped is None:
            return pd.DataFrame(columns=range(width))
        offset = sum(len(line[0]) for line in islice(_LINE.finditer(self._text), skipped - 1))
        # Two more columns take the separators that some programs leave at the ends of lines.
        columns = range(min(max(width, *map(len, self.head)), MOST_COLUMNS) + 2)
        try:
            frame = pd.read_csv(
                io.BytesIO((self._separator.join(map(str, columns)) + "\n" + self._text[offset:]).encode()),
                sep=self._separator,
                header=0,
                names=columns,
                dtype=dict.fromkeys(as_text, object),
                decimal=mark if mark and mark != self._separator else _WHOLE_NUMBERS_ONLY,
                na_values={index: [""] if index in as_text else MISSING for index in columns},
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            raise self._malformed(start, width) from error
        frame.index += start
        if len(frame) < self._text.count("\n", offset):
            self._check_quotes(skipped, offset)
        else:
            self._rows_are_lines = skipped == start + 1
        if frame.iloc[:, width:].notna().any(axis=None) and (long := self._long_row(start, width)):
            raise long
        # "NA" and an empty cell look alike by now, and only a row of the latter is no row.
        suspects = frame.index[frame.iloc[:, 1:].isna().all(axis=1)]
        empty = [row for row, cells in self._cells(suspects) if not filled(cells)]
        return frame.iloc[:, :width].drop(index=empty)

    def check_lengths(self, body: Any, width: int) -> None:
        ending_empty = {row: len(cells) for row, cells in self._cells(body.index[body[width - 1].isna()])}
        short = [row for row, length in ending_empty.items() if length < width]
        # Some programs leave out the empty cells at the end of a row, but then they always do.
        if len(short) == 1 or 0 < len(short) < len(ending_empty):
            raise InputError(
                f"{self.place(short[0])} has {ending_empty[short[0]]} cells under {width} headings; "
                f"complete it, with a {self._separator!r} for each empty cell"
            )

    def place(self, row: int) -> str:
        return f"line {next(islice(self._rows(), row, None))[0]:,}"

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        return _split(self._text, self._separator)

    def _cells(self, rows: Collection[int]) -> Iterator[tuple[int, list[str]]]:
        wanted = set(rows)
        if wanted and self._rows_are_lines:  # then the others need no splitting
            lines = self._text.split("\n")
            chosen = _split("".join(f"{lines[row]}\n" for row in rows), self._separator)
            return zip(rows, (cells for _, cells in chosen), strict=True)
        leading = enumerate(islice(self._rows(), max(wanted, default=-1) + 1))
        return ((row, cells) for row, (_, cells) in leading if row in wanted)

    def _check_quotes(self, first_line: int, offset: int) -> None:
        """A stray quote swallows the rows up to the next one, which then stands in the middle of a cell."""
        lines = (line[0] for line in _LINE.finditer(self._text, offset))
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        while True:
            before = reader.line_num
            try:
                if next(reader, None) is None:
                    return
            except csv.Error as error:
                if reader.line_num > before + 1:
                    raise _open_quote(first_line + before) from error

    def _long_row(self, start: int, width: int) -> InputError | None:
        for line, cells in islice(self._rows(), start, None):
            if extra := filled(cells[width:]):
                return InputError(
                    f"line {line:,} has more cells than the {width} headings ({extra[0]!r} is left over); "
                    f"name each column, and put quotes around a cell that holds {self._separator!r}"
                )
        return None

    def _malformed(self, start: int, width: int) -> InputError:
        line, cells = max(self._rows(), key=lambda row: "".join(row[1]).count("\n"))
        if "\n" in "".join(cells):
            return self._long_row(start, width) or _open_quote(line)
        return self._long_row(start, width) or InputError(
            "some lines end in many more separators than others; remove the empty cells at their ends"
        )


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each row's first line, and its cells."""
    lines = (line[0] for line in _LINE.finditer(text))
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise _open_quote(number) from error


def _open_quote(line: int) -> InputError:
    return InputError(
        f"a cell in line {line:,} does not end where it should, or has over {csv.field_size_limit():,} "
        "characters; close its quote, or shorten it"
    )


def _find_separator(text: str) -> str:
    """Return the separator that cuts most rows alike. The comma loses a tie, for it also marks decimals."""

    def rows_with(separator: str) -> list[list[str]]:
        try:
            return [cells for _, cells in islice(_split(text, separator), HEAD_ROWS) if filled(cells)]
        except InputError:
            return []

    def alike(separator: str) -> int:
        rows = rows_with(separator)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(widths.values(), default=0) if 3 * widths.total() > len(rows) else 0

    if alike(best := max("\t;|,", key=alike)):
        return best
    rows = rows_with(" ")
    return (
        " " if alike(" ") > 1 and len(filled(rows[-1])) > 1 and any(map(is_number, rows[-1])) else ONE_COLUMN
    )
