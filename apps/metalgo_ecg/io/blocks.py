"""Long text files, which are parsed a block of rows at a time and never held whole."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import InputError
from metalgo_ecg.io.columns import Column
from metalgo_ecg.io.layout import Layout, find_layout
from metalgo_ecg.io.tables import is_row, plain_text, read_columns
from metalgo_kit.failures import parsing, reading
from metalgo_kit.text import UTF16_MARKS

BLOCK_CHARACTERS = 2_000_000
_BLOCKS_KEPT = 2  # the stretches that are read in turn overlap a little


class Block(NamedTuple):
    """Every block but the first begins with the last row of the one before, so no gap lies between two."""

    position: int
    line: int


@dataclass(frozen=True)
class LongText:
    path: Path
    layout: Layout

    @classmethod
    def of(cls, path: Path) -> "LongText | None":
        """Judge the layout from the first block. None if that holds no table with a sample on each line."""
        with _opened(path) as file:
            head = file.read(BLOCK_CHARACTERS)
        lines = head[: head.rfind("\n") + 1]
        layout = find_layout(plain_text(lines.encode())) if 1000 * lines.count("\n") > len(head) else None
        return cls(path.absolute(), layout) if layout else None

    def blocks(self) -> Iterator[tuple[Block, dict[int, Column]]]:
        block: Block | None = Block(0, 1)
        while block:
            columns, following = self.parse(block)
            yield block, columns
            block = following

    def parse(self, block: Block) -> tuple[dict[int, Column], Block | None]:
        """Return the columns of a block's own rows by position, and the next block."""
        with _opened(self.path) as file:
            file.seek(block.position)
            lines = [file.read(BLOCK_CHARACTERS) + file.readline(BLOCK_CHARACTERS)]
            while True:
                position, line = file.tell(), file.readline(BLOCK_CHARACTERS)
                lines.append(line)
                if not line or is_row(plain_text(line.encode()).rstrip("\n"), self.layout):
                    break
        text, is_first = plain_text("".join(lines).encode()), not block.position
        try:
            columns = read_columns(text, self.layout if is_first else replace(self.layout, body_start=0))
        except InputError as error:
            raise InputError(f"counting from line {block.line:,}, {error}") from error
        own = {at: replace(one, values=one.values[0 if is_first else 1 :]) for at, one in columns.items()}
        return own, Block(position, block.line + text.count("\n") - 1) if line else None


@dataclass(frozen=True, eq=False)
class BlockSource:
    """The samples of the `leads`, which are positions of columns. `ends` counts rows to each block's end.

    Rows that are empty in all the columns `filled_in` are left out, if any are given.
    """

    text: LongText
    blocks: Sequence[Block]
    ends: NDArray[np.int64]
    leads: Sequence[int]
    filled_in: Sequence[int]
    _recent: dict[int, NDArray[Any]] = field(default_factory=dict)

    def __call__(self, start: int, stop: int) -> NDArray[Any]:
        first, last = np.searchsorted(self.ends, [start, stop - 1], side="right").tolist()
        skipped = start - (self.ends[first - 1] if first else 0)
        samples = np.hstack([self._samples(number) for number in range(first, last + 1)])
        return samples[:, skipped : skipped + stop - start]

    def _samples(self, number: int) -> NDArray[Any]:
        if number not in self._recent:
            with reading(self.text.path):
                columns = filled_rows(self.text.parse(self.blocks[number])[0], self.filled_in)
            if len(self._recent) == _BLOCKS_KEPT:
                del self._recent[next(iter(self._recent))]
            self._recent[number] = np.stack([columns[lead].values for lead in self.leads])
        return self._recent[number]


def filled_rows(columns: dict[int, Column], positions: Sequence[int]) -> dict[int, Column]:
    """Leave out the rows that are empty at all the `positions`, if any are given."""
    empty = np.logical_and.reduce([columns[at].is_empty for at in positions])
    if not (positions and empty.any()):
        return columns
    return {at: replace(column, values=column.values[~empty]) for at, column in columns.items()}


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    with path.open("rb") as start:
        encoding = "utf-16" if start.read(2).startswith(UTF16_MARKS) else "utf-8"
    with parsing("UTF-8 or UTF-16 text"), path.open(encoding=encoding) as file:
        yield file
