"""Dates and times as numbers: days since 30 December 1899, which is how spreadsheets count them."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from metalgo.arrays import Floats

Order = Literal["day-first", "month-first"]

DAY_ZERO = "1899-12-30"

_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
    "november", "december",
)  # fmt: skip
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?")
_TIME = r"(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?(?: ?utc)?"
_NUMERIC = r"(?P<day>\d\d?)(?P<mark>[/.-])(?P<month>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)"
_DAYS = (
    _NUMERIC,
    r"(?P<year>\d{4})(?P<between>[/.-])(?P<month>\d\d?)(?P=between)(?P<day>\d\d?)",
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?[ ./-]+(?P<month>[a-z]{3,9})[ .,/-]+(?P<year>\d{4}|\d\d)",
    r"(?P<month>[a-z]{3,9})[ .]+(?P<day>\d\d?)(?:st|nd|rd|th)?[ ,]+(?P<year>\d{4})",
)
_SPELLINGS = [re.compile(rf"{day}(?:,?[ t]{_TIME})?") for day in _DAYS] + [re.compile(_TIME)]
_EITHER_WAY = re.compile(r"\s*(\d\d?)[/-](\d\d?)[/-]\d\d")  # with points, the day comes first everywhere


def read_dates(cells: Sequence[str], order: Order) -> Floats:
    """Return the day that each cell spells, with the time as a fraction, or NaN.

    >>> read_dates(["2024-01-31", "31 Jan 2024", "1/31/24 6:00 PM", "soon"], "month-first").tolist()
    [45322.0, 45322.0, 45322.75, nan]
    """
    spelled = [cell if _ISO.fullmatch(cell) else _as_iso(cell, order) for cell in cells]
    moments = pd.to_datetime(spelled, format="ISO8601", utc=True, errors="coerce").as_unit("us")
    return np.array((moments - pd.Timestamp(DAY_ZERO, tz="UTC")) / pd.Timedelta(days=1), dtype=float)


def date_order(cells: Sequence[str]) -> Order | None:
    """Return the order that most cells show by a number above 12, if any does."""
    pairs = [(int(found[1]), int(found[2])) for cell in cells if (found := _EITHER_WAY.match(cell))]
    lead = sum((first > 12) - (second > 12) for first, second in pairs)
    return None if not lead else "day-first" if lead > 0 else "month-first"


def needs_order(cell: str) -> bool:
    return bool((found := _EITHER_WAY.match(cell)) and int(found[1]) != int(found[2]))


def _as_iso(cell: str, order: Order) -> str | None:
    cell = " ".join(cell.lower().split())
    if not (found := next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)):
        return None
    parts = found.groupdict()
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    time = f"T{hour:02}{parts['rest'] or ':00'}"
    if "year" not in parts:
        return DAY_ZERO + time
    year, month, day = parts["year"], parts["month"], parts["day"]
    if order == "month-first" and parts.get("mark") in ("/", "-"):
        month, day = day, month
    if month.isalpha():
        month = next((number for number, name in enumerate(_MONTHS, 1) if name.startswith(month)), 0)
    if len(year) == 2:
        year = ("20" if int(year) < 50 else "19") + year
    return f"{year}-{int(month):02}-{int(day):02}{time}"
