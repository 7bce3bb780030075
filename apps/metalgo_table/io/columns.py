"""A column as its distinct spellings, so that each is judged once however long the table is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from metalgo.arrays import Integers
from metalgo.errors import InputError
from metalgo_table.io.dialect import Dialect
from metalgo_table.io.grid import Cell, Grid, as_text
from metalgo_table.io.names import folded


@dataclass(frozen=True)
class Context:
    """What the columns of a table share. `mark` is the decimal mark, if the table as a whole shows one."""

    grid: Grid
    dialect: Dialect
    mark: str | None
    notes: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Column:
    """The `cells` under one heading: a series, indexed by the grid's rows."""

    name: str
    cells: Any
    context: Context

    @property
    def is_parsed(self) -> bool:
        """Whether all cells came as numbers."""
        return self.cells.dtype.kind in "iuf"

    @property
    def codes(self) -> Integers:
        """For each cell, its place among the spellings, or -1 if it is empty."""
        return self._factors[0]

    @property
    def spellings(self) -> list[Cell]:
        return self._factors[1]

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.spellings) + 1)[1:]

    def texts(self, is_empty: Callable[[str], bool]) -> list[str]:
        """Return the spellings as text, with "" for those that are empty by `is_empty` or by the dialect."""
        missing = set(map(folded, self.context.dialect.missing))
        return [
            "" if is_empty(text) or (missing and folded(text) in missing) else text
            for text in map(as_text, self.spellings)
        ]

    def note(self, text: str) -> None:
        self.context.notes.append(f"in the column {self.name!r}, {text}")

    def error(self, spelling: int, rest: str) -> InputError:
        """Return an error that points at the first cell with this spelling."""
        place = self.context.grid.place(self.cells.index[np.argmax(self.codes == spelling)])
        return InputError(
            f"{place} has {as_text(self.spellings[spelling])!r} in the column {self.name!r}, {rest}"
        )

    @cached_property
    def _factors(self) -> tuple[Integers, list[Cell]]:
        codes, spellings = self.cells.factorize()
        return codes, spellings.tolist()
