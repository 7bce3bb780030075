"""Inputs whose parts, such as pages, are made side by side, and kept across an interruption."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from metalgo.errors import InputError
from metalgo.files import atomic_path
from metalgo_kit.exits import explain
from metalgo_kit.options import Common
from metalgo_kit.parallel import WorkerDied, as_completed

T = TypeVar("T")
R = TypeVar("R")

_PARTS_A_ROUND = 1000
"""Inputs are finished round by round, so outputs appear as a long run goes, and few parts lie about."""


@dataclass(frozen=True)
class Split:
    """`numbers` lists an input's parts. `make` writes the part of that number to a file. Both must pickle."""

    label: str
    numbers: Callable[[Path], Sequence[int]]
    make: Callable[[Path, int, Path], None]


@dataclass(frozen=True)
class Parts:
    """By number, the `files` of an input's parts, and the cause for each one that is `lost`."""

    files: dict[int, Path] = field(default_factory=dict)
    lost: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Shelf:
    """Where one input's parts are kept. `folder` is named for all that they depend on."""

    split: Split
    source: Path
    folder: Path
    lost: dict[int, str] = field(default_factory=dict)

    def parts(self) -> Parts:
        """Make those that nobody has tried yet. An input of which no part can be made fails."""
        files = {number: self.file(number) for number in self.split.numbers(self.source)}
        lost = dict(self.lost)
        for number, file in files.items():
            if number not in lost and not file.exists() and (cause := _try((self, number))):
                lost[number] = cause
        if lost and len(lost) == len(files):
            raise InputError(lost[min(lost)])
        return Parts({n: file for n, file in files.items() if n not in lost}, dict(sorted(lost.items())))

    def make(self, number: int) -> None:
        with atomic_path(self.file(number)) as draft:
            self.split.make(self.source, number, draft)

    def clear(self) -> None:
        """Remove the parts, with any that were made of an earlier version or under other settings."""
        shutil.rmtree(self.folder.parent, ignore_errors=True)

    def file(self, number: int) -> Path:
        return self.folder / str(number)


def stock(shelves: Sequence[Shelf], common: Common) -> Iterator[range]:
    """Spread the making of parts over the jobs, and yield the indices of each round's shelves after it."""
    wanted = dict(_spread(_to_spread, shelves, "Opening inputs", common))
    first, pending = 0, list[tuple[Shelf, int]]()
    for index, shelf in enumerate(shelves):
        if isinstance(numbers := wanted[index], list):  # other failures come up again with the whole input
            pending += [(shelf, number) for number in numbers]
        if len(pending) < _PARTS_A_ROUND and index + 1 < len(shelves):
            continue
        # Causes are noted afterwards, since the shelves are being pickled while the workers run.
        for task, cause in list(_spread(_try, pending, shelf.split.label, common)):
            if cause:
                owner, number = pending[task]
                owner.lost[number] = str(cause)
        yield range(first, index + 1)
        first, pending = index + 1, []


def _spread(
    function: Callable[[T], R], items: Sequence[T], label: str, common: Common
) -> Iterator[tuple[int, R | WorkerDied]]:
    return as_completed(function, items, jobs=common.jobs, label=label, quiet=common.quiet)


def _to_spread(shelf: Shelf) -> list[int] | None:
    """The parts that are missing. An only part is left to the worker that finishes its input."""
    try:
        numbers = shelf.split.numbers(shelf.source)
    except (Exception, SystemExit):
        return None
    return [number for number in numbers if len(numbers) > 1 and not shelf.file(number).exists()]


def _try(part: tuple[Shelf, int]) -> str | None:
    """Return why the part could not be made, if so."""
    shelf, number = part
    try:
        shelf.make(number)
    except (Exception, SystemExit) as error:
        return explain(error)
    return None
