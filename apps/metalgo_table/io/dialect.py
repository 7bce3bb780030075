"""What a user can say about a file that leaves something open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from metalgo.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How a table is written. What is left out is judged from the file.

    Parameters
    ----------
    separator
        The character between cells, or tab.
    decimal
        The decimal mark, where 1.234 could be read in two ways.
    dates
        The order in dates such as 01/02/2024.
    missing
        A word that stands for an empty cell. Repeat it for more.
    match_case
        Keep spellings apart that differ only in letter case.
    encoding
        The encoding of a text file that is not UTF-8, such as cp1252.
    """

    separator: str | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    missing: Sequence[str] = ()
    match_case: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        if (mark := self.delimiter) is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise UsageError(f"--separator must be one character such as ';', or tab, not {mark!r}")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(f"there is no encoding {self.encoding!r}; give one such as cp1252") from None

    @property
    def delimiter(self) -> str | None:
        return "\t" if self.separator in ("tab", r"\t") else self.separator

    @property
    def decimal_mark(self) -> str | None:
        return self.decimal and {"point": ".", "comma": ","}[self.decimal]


DIALECT = Dialect()
