"""What text files and sheets have in common: rows of cells, of which some make a table."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

Cell = str | float
Row = Sequence[Cell]

HEAD_ROWS = 300
MOST_COLUMNS = 20_000


class Grid(Protocol):
    """Rows are counted from 0, empty ones included. `head` holds the first of them.

    `first_row` is the number that a spreadsheet shows beside row 0.
    """

    first_row: int
    head: list[Row]
    separator: str | None

    def body(self, start: int, width: int, as_text: Collection[int], mark: str | None) -> Any:
        """Return a data frame of the rows from `start` on that are not empty, indexed by row.

        Empty cells are NaN. Outside `as_text`, plain numbers with the decimal `mark` may come as numbers.
        """

    def check_lengths(self, body: Any, width: int) -> None:
        """Refuse a row of `body` whose cells may have slipped, for it has too few."""

    def place(self, row: int) -> str:
        """Say where a user finds the row."""


def as_text(cell: Cell) -> str:
    """Return a cell as it was typed: a spreadsheet stores 7 as 7.0."""
    if isinstance(cell, str):
        return cell.strip()
    return "" if cell != cell else f"{cell:.0f}" if float(cell).is_integer() else repr(float(cell))


def filled(row: Row) -> list[str]:
    return [text for cell in row if (text := as_text(cell))]
