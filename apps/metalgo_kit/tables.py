"""One table type for the terminal, reports and CSV files."""

import csv
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from metalgo.files import is_formula
from metalgo_kit.streams import plain, printable

Cell = str | int | float | None

_FIGURES_AS_TEXT = re.compile(r"[-+−–±×%<>.,:/()\[\]\d\s]*")


@dataclass(frozen=True)
class Table:
    """Rows under column names.

    `formats` maps a column's name to the format of its numbers, such as ".2f". `highlight` holds the
    indices of the rows that stand out. None and NaN leave a cell empty.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)
    highlight: Collection[int] = ()

    @classmethod
    def from_records(
        cls, records: Sequence[Mapping[str, Cell]], *, title: str = "", highlight: Collection[int] = ()
    ) -> "Table":
        """A row for each mapping, and a column for each key that any of them has."""
        columns = list(dict.fromkeys(name for record in records for name in record))
        rows = [[record.get(name) for name in columns] for record in records]
        return cls(columns, rows, title, highlight=highlight)

    def to_records(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    @cached_property
    def texts(self) -> list[list[str]]:
        """The rows as they are shown."""
        formats = [self.formats.get(name, "") for name in self.columns]
        return [[cell_text(*pair) for pair in zip(row, formats, strict=True)] for row in self.rows]

    @cached_property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds only numbers, or figures set as text such as "0.4 (0.3–0.6)"."""
        return [
            all(not isinstance(cell, str) or _FIGURES_AS_TEXT.fullmatch(cell) for cell in cells)
            for _, *cells in zip(self.columns, *self.rows, strict=True)
        ]


def cell_text(cell: Cell, number_format: str = "") -> str:
    """A cell as it is shown. Without a format, a fraction keeps four significant digits."""
    match value := plain(cell):
        case None:
            return ""
        case str():
            return printable(value)
        case float() if not number_format:
            return format(value, ".0f" if abs(value) >= 1000 else ".4g")
    return format(value, number_format)


def write_csv(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    verbatim: re.Pattern[str] | None = None,
) -> None:
    """Write UTF-8 CSV in which a spreadsheet takes no text for a formula. `verbatim` text is harmless."""

    def inert(cell: Cell) -> Cell:
        return f"'{cell}" if is_formula(cell) and not (verbatim and verbatim.fullmatch(str(cell))) else cell

    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(inert, columns))
        writer.writerows(map(inert, row) for row in rows)
