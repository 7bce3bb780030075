"""Numbers as tables show them: with marks, signs of percent and currency, and accountants' minuses."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from math import nan
from typing import NamedTuple

from metalgo_kit.numerals import MISSING, SPREADSHEET_ERROR, Style

_STYLES = {".": Style(".", grouping=","), ",": Style(",", grouping=".")}
_CURRENCY = r"[A-Z]{0,2}\$|[¢£¥₠-₿]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|kr\.?|zł|Kč"
_ADORNED = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-])? ?(?P<before>{_CURRENCY})? ?(?P<late>[-(])?(?P<digits>[\d.,][\d., ]*?)"
    rf"(?P<close>\))? ?(?P<after>%|{_CURRENCY})?(?P<end>[-)])?"
)
_PLAIN_MARKS = str.maketrans({"−": "-", "–": "-", "'": " ", "’": " "})
_MORE_MISSING = frozenset({"n.a.", "n.a", ".", "..", "–", "—", "nat", "\\n", "(null)", "(blank)"})


class Numeral(NamedTuple):
    """A cell without its adornments, and its `unit`: a sign of percent or currency, if it has one."""

    digits: str
    unit: str = ""

    @classmethod
    def of(cls, cell: str) -> "Numeral":
        """
        >>> Numeral.of("($1,200.50)")
        Numeral(digits='-1,200.50', unit='$')
        """
        cell = unicodedata.normalize("NFKC", cell).translate(_PLAIN_MARKS).strip()
        if not (parts := _ADORNED.fullmatch(cell)) or cell.count("(") != cell.count(")"):
            return cls(cell)
        minuses = cell.count("-") + cell.count("(")
        return cls("-" * minuses + parts["digits"].strip(), (parts["before"] or "") + (parts["after"] or ""))

    def read(self, mark: str) -> float:
        """Return the value with `mark` as the decimal mark, or NaN if that makes no number."""
        try:
            value = _STYLES[mark].read(self.digits)
        except ValueError:
            return nan
        return float(f"{value / 100:.15g}") if self.unit == "%" else value

    @property
    def marks(self) -> list[str]:
        """The decimal marks with which this is a number."""
        return [mark for mark, style in _STYLES.items() if style.pattern.fullmatch(self.digits)]

    @property
    def is_ambiguous(self) -> bool:
        return ("." in self.digits or "," in self.digits) and len(self.marks) == 2


def is_number(cell: object) -> bool:
    return bool(Numeral.of(cell).marks) if isinstance(cell, str) else cell == cell


def is_missing(cell: str) -> bool:
    lower = cell.strip().lower()
    return lower in MISSING or lower in _MORE_MISSING or bool(SPREADSHEET_ERROR.fullmatch(cell.strip()))


def decimal_mark(cells: Iterable[object]) -> str | None:
    """Return the decimal mark that most cells show, of those that can be read in only one way.

    >>> decimal_mark(["1.234", "12,5"]), decimal_mark(["1.234", "987"])
    (',', None)
    """
    possible = (Numeral.of(cell).marks for cell in cells if isinstance(cell, str))
    votes = Counter(marks[0] for marks in possible if len(marks) == 1)
    return votes.most_common(1)[0][0] if votes else None
