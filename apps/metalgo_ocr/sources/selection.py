"""Which pages of a file to read."""

import re
from dataclasses import dataclass
from pathlib import Path

from metalgo.errors import InputError, UsageError

MAX_PAGES = 10_000

_SPAN = re.compile(r"\s*(\d{1,9})\s*(?:(-)\s*(\d{1,9})?\s*)?")


@dataclass(frozen=True)
class PageSelection:
    """Spans from a first page to a last, counting from 1. A last page of None is the end of the file."""

    spans: tuple[tuple[int, int | None], ...]

    def numbers(self, path: Path, count: int) -> list[int]:
        """The chosen pages among the `count` that the file at `path` has, ascending and once each."""
        spans = [range(first, min(last or count, count) + 1) for first, last in self.spans]
        chosen = sorted(set().union(*spans))
        if not chosen:
            raise InputError(f"{path} ends at page {count}, before any that --pages names; choose lower ones")
        if len(chosen) > MAX_PAGES:
            raise InputError(
                f"{path} has {len(chosen):,} pages to read, and the limit is {MAX_PAGES:,}; "
                "read it in parts with --pages"
            )
        return chosen


ALL_PAGES = PageSelection(((1, None),))


def parse_pages(text: str) -> PageSelection:
    """Read the value of `--pages`.

    >>> parse_pages("1-3,7,10-")
    PageSelection(spans=((1, 3), (7, 7), (10, None)))
    """
    return PageSelection(tuple(_span(part) for part in text.split(",")))


def _span(text: str) -> tuple[int, int | None]:
    if match := _SPAN.fullmatch(text):
        start, dash, end = match.groups()
        first = int(start)
        last = None if dash and not end else int(end or start)
        if first >= 1 and (last is None or first <= last):
            return first, last
    raise UsageError(f"--pages takes pages from 1 and rising ranges, not {text!r}; write it like 1-3,7,10-")
