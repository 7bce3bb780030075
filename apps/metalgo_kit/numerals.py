"""Numbers as people's software spells them: decimal commas, grouped digits and words for "missing"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

MISSING = frozenset(
    spelling
    for word in ("", "-", "--", "---", "?", "NaN", "-NaN", "NA", "N/A", "#N/A", "#NV", "<NA>", "Null", "None")
    for spelling in (word, word.lower(), word.upper())
)
NUMBER = re.compile(r"[+-]?((\d+([., ]\d{3})*([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|inf)", re.IGNORECASE)
SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])")
_MAYBE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True)
class Style:
    """The marks in a number."""

    decimal: str = "."
    grouping: str | None = None

    def read(self, cell: str) -> float:
        """Return the number in `cell`, or NaN if it is missing. Anything else is a `ValueError`."""
        if (cell := cell.strip()) in MISSING:
            return float("nan")
        if not self.pattern.fullmatch(cell):
            raise ValueError(cell)
        return float(cell.replace(" ", "").replace(_OTHER_MARK[self.decimal], "").replace(",", "."))

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """The numbers of this style. Digits are grouped in threes or, as in India, in twos before a three."""
        in_twos = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if self.grouping == "," else ""
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[ {self.grouping or ''}]\d{{3}})+{in_twos})"
        return re.compile(
            rf"[+-]?(?:(?:{whole}(?:[{self.decimal}]\d*)?|[{self.decimal}]\d+)(?:e[+-]?\d+)?|inf(?:inity)?)",
            re.IGNORECASE,
        )


def style_of(cells: Iterable[str]) -> Style:
    """Judge the marks of a column from its numbers."""
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    marked = [cell for cell in numbers if "." in cell or "," in cell]
    for cell in marked:
        last = max(".,", key=cell.rfind)
        if cell.count(last) > 1:
            return Style(_OTHER_MARK[last], grouping=last)
        if _OTHER_MARK[last] in cell:
            return Style(last, grouping=_OTHER_MARK[last])
    if not marked:
        return Style()
    mark = "," if "," in marked[0] else "."
    # 987 beside 1,024: were these decimals without trailing zeros, some would have one or two places.
    bare = [cell for cell in numbers if re.fullmatch(r"[+-]?\d{2,3}", cell)]
    if bare and len(marked) > 4 and all(map(_MAYBE_GROUPED.fullmatch, marked)):
        return Style(_OTHER_MARK[mark], grouping=mark)
    return Style(mark)
