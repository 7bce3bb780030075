"""Matching names as people do: regardless of letter case, spacing and how an accent is stored."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from metalgo.errors import UsageError

_MOST_LISTED = 60


def tidy(text: str) -> str:
    """Return `text` with single spaces inside, none around, and accents composed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(text: str) -> str:
    """Return what all spellings of a name share."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def heading_key(heading: str) -> str:
    """Return what `Pump age`, `pump_age` and `PumpAge` share. A sign, as in `t-1`, is kept."""
    return re.sub(r"[ _]|[-.](?=[^\W\d])", "", folded(heading))


def listed(names: Iterable[object]) -> str:
    names = list(names)
    shown = ", ".join(map(repr, names[:_MOST_LISTED]))
    return shown if len(names) <= _MOST_LISTED else f"{shown} and {len(names) - _MOST_LISTED:,} more"


def matches(names: Iterable[str], wanted: str) -> list[str]:
    """Return the name that is spelled as `wanted` or, failing that, all that are spelled much like it."""
    names = list(names)
    if tidy(wanted) in names:
        return [tidy(wanted)]
    return [name for name in names if heading_key(name) == heading_key(wanted)]


def find_column(columns: Collection[str], wanted: str) -> str:
    """Return the heading that `wanted` means.

    >>> find_column(["Age", "Class"], "class")
    'Class'
    """
    match matches(columns, wanted):
        case [name]:
            return name
        case []:
            raise UsageError(f"there is no column {wanted!r}; choose from {listed(columns)}")
        case several:
            raise UsageError(f"{wanted!r} fits the columns {listed(several)}; spell it as one of them")
