"""Reading a frame's columns as numbers or categories, and telling which ones to learn from."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from metalgo.arrays import Floats, Objects, objects
from metalgo.errors import InputError
from metalgo_table.io.dates import DAY_ZERO
from metalgo_table.io.names import listed

Kind = Literal["numbers", "categories"]

IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|key|no|nr|index|row)\W*|unnamed.*|#|)|.*[a-z](Id|ID)")
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_LEAST_COUNTED = 8  # fewer distinct whole numbers are close together by chance


def kind_of(column: pd.Series[Any]) -> Kind:
    is_number = column.dtype.kind in "iufmM" or pd.api.types.infer_dtype(column) in _NUMBERS
    return "numbers" if is_number else "categories"


def as_numbers(column: pd.Series[Any]) -> Floats:
    """Return floats, with NaN for empty and infinite cells. Times count in days, as they do in files."""
    column = column.infer_objects()
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(DAY_ZERO, tz="UTC")
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if np.isnan(numbers).any() and (words := as_categories(column[np.isnan(numbers)])).any():
        raise InputError(
            f"The column {column.name!r} held numbers when the model was fitted; got "
            f"{words[words != ''][0]!r}. Correct that cell, or leave it empty."
        )
    return np.where(np.isfinite(numbers), numbers, np.nan)


def as_categories(column: pd.Series[Any]) -> Objects:
    """Return each cell as text, which is empty for an empty cell."""
    codes, values = pd.factorize(column)
    texts: Objects = objects([*map(as_text, values), ""])[codes]
    return texts


def as_text(value: Any) -> str:
    """1 and 1.0 are one category: a single empty cell turns a column of the first into the second.

    So are a frame's True and a file's TRUE.
    """
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    text = str(int(value) if is_whole else value).strip()
    return text.upper() if text.lower() in ("true", "false") else text


def uselessness(column: pd.Series[Any]) -> str | None:
    """Say why a column cannot help to predict new rows, if it cannot."""
    if kind_of(column) == "categories":
        counts = pd.Series(as_categories(column)).value_counts()
        if len(counts) > 1 and counts.iloc[0] == 1:
            return "no two rows share a value, as with an identifier"
        return "every row has the same value" if len(counts) < 2 else None
    numbers = as_numbers(column)
    if len(np.unique(numbers)) < 2:
        return "every row has the same value"
    return "it numbers the rows" if _numbers_rows(str(column.name), numbers) else None


def _numbers_rows(name: str, numbers: Floats) -> bool:
    """In a file that is sorted by class, such a column gives the class away, and says nothing of new rows."""
    known = numbers[~np.isnan(numbers)]
    distinct = len(np.unique(known))
    if distinct < max(_LEAST_COUNTED, 0.9 * len(numbers)) or (known % 1).any():
        return False
    steps = np.diff(known)
    is_run = np.ptp(known) < (2 * distinct if distinct > 30 else distinct)
    is_counter = distinct > 30 and ((steps > 0).all() or (steps < 0).all())
    return bool(is_run or is_counter or IDENTIFIER.fullmatch(name))


def require(frame: pd.DataFrame, columns: Mapping[str, Kind]) -> None:
    if missing := [name for name in columns if name not in frame.columns]:
        raise InputError(
            f"The table needs the {len(columns)} columns that the model was fitted on, and lacks "
            f"{len(missing)}: {listed(missing)}. Add them, with empty cells where values are unknown."
        )
