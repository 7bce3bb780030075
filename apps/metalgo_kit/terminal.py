"""Tables and progress bars in the terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import rich.console
import rich.table
from rich import box
from rich.cells import cell_len
from rich.text import Text

from metalgo_kit.streams import say, silence
from metalgo_kit.tables import Table

T = TypeVar("T")

_GAP = 2
_NARROWEST_TEXT = 16


class Console(rich.console.Console):
    """A console that outlives its reader."""

    def on_broken_pipe(self) -> None:
        self.quiet = True
        silence(self.file)


def show_table(table: Table) -> None:
    """Print a table. Text wraps to fit a terminal, nothing wraps in a pipe, and no number is ever cut."""
    console = Console()
    widths = _column_widths(table, console.width if console.is_terminal else sys.maxsize)
    grid = rich.table.Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, _GAP - 1, 0, 0),
        width=sum(widths) + _GAP * len(widths) - 1,
    )
    for name, width, numeric in zip(table.columns, widths, table.numeric, strict=True):
        grid.add_column(Text(name), width=width, justify="right" if numeric else "left", overflow="fold")
    for index, row in enumerate(table.texts):
        grid.add_row(*map(Text, row), style="bold green" if index in table.highlight else None)
    if table.title:
        say(table.title)
    console.print(grid, crop=False)


def with_progress(items: Iterable[T], total: int, label: str, *, quiet: bool) -> Iterator[T]:
    """Yield `items` under a progress bar, which only a terminal shows."""
    console = Console(stderr=True)
    if quiet or not console.is_terminal:
        yield from items
        return
    import rich.progress

    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    ) as progress:
        yield from progress.track(items, total, description=label)


def _column_widths(table: Table, room: int) -> list[int]:
    """Narrow the columns with most to spare until the table fits, or only numbers are left to cut."""
    widths, floors = [], []
    for name, numeric, *cells in zip(table.columns, table.numeric, *table.texts, strict=True):
        widest_cell = max(map(cell_len, cells), default=1)
        widest_heading_word = max(map(cell_len, name.split()), default=1)
        widths.append(max(widest_cell, cell_len(name), 1))
        floors.append(max(widest_cell if numeric else min(widest_cell, _NARROWEST_TEXT), widest_heading_word))
    for _ in range(min(sum(widths) + _GAP * len(widths) - room, sum(widths) - sum(floors))):
        roomiest = max(range(len(widths)), key=lambda column: widths[column] - floors[column])
        widths[roomiest] -= 1
    return widths
