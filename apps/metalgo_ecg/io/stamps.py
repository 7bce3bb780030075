"""Recognising the columns that tell time, and reading them as seconds."""

import re
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo_ecg.io.channels import is_ecg, words
from metalgo_ecg.io.columns import Column

CLOCK = re.compile(
    r"\[?(.*[\sT_])?\d+:\d\d?(:\d\d?)?([.,]\d+)?(\s?[AaPp][Mm]|\s?Z|\s?[+-][\d:]+|\s[^\]]*)?\]?"
)
_UNITS_S = {
    1.0: re.compile(r"s|secs?|seconds?|sek|sekunden?|secondes?"),
    1e-3: re.compile(r"ms|msecs?|millis\w*"),
    1e-6: re.compile(r"[uμ]s|usecs?|mi[ck]ros\w*"),
    1e-9: re.compile(r"ns|nsecs?|nanos\w*"),
    60.0: re.compile(r"mins?|minute[sn]?"),
}
_TIME = re.compile(r"t|ts|\w*(time|zeit)\w*|temps|tiempo|tempo|tijd|elapsed|date|datum|unix|epoch")
_COUNT = re.compile(r"samples?|n|no|nr|number|idx|index|count(er)?|n?seq|row|frame|packet")
_EPOCH_RANGE_S = (1e9, 4e9)  # the years 2001 to 2096
_WRAPS_S = (3600, 12 * 3600, 24 * 3600)
_PROBE_ROWS = 4096


def unit_s(column: Column) -> float | None:
    """Return the seconds in the unit that the column's name or unit spells."""
    parts = words(f"{column.unit} {column.name}")
    return next((size for word in parts for size, unit in _UNITS_S.items() if unit.fullmatch(word)), None)


def is_named_time(column: Column) -> bool:
    parts = words(column.name)
    if any(map(_TIME.fullmatch, parts)):
        return True
    return unit_s(column) is not None and (len(parts) <= 1 or _rises(column.values))


def is_named_count(column: Column) -> bool:
    return any(map(_COUNT.fullmatch, words(column.name))) and not is_named_time(column)


def is_counter(column: Column) -> bool:
    """Tell whether the column numbers the rows. A column called `sample` may as well hold the ECG."""
    if not column.is_numeric or is_named_time(column) or is_ecg(column.name):
        return False
    steps = np.diff(column.values[:_PROBE_ROWS].astype(np.float64))
    return steps.size > 0 and bool(np.mean(steps == 1) > 0.7)


def is_time(column: Column) -> bool:
    if not column.is_numeric:
        return any(isinstance(cell, str) and CLOCK.fullmatch(cell.strip()) for cell in column.values[:8])
    return is_named_time(column) or (
        not is_ecg(column.name) and _rises(column.values) and not is_counter(column)
    )


def _rises(values: NDArray[Any]) -> bool:
    """Tell whether the values climb for too long to be a wave."""
    steps = np.diff(values[:_PROBE_ROWS].astype(np.float64))
    return bool(steps.size > 16 and not (steps < 0).any() and np.mean(steps > 0) > 0.4)


def epoch_start(seconds: float) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if _EPOCH_RANGE_S[0] < seconds < _EPOCH_RANGE_S[1] else None


def read_clock(cells: NDArray[Any]) -> tuple[NDArray[np.float64], datetime | None]:
    """Return the seconds that clock readings spell (NaN where they do not), and the first one's date."""
    import pandas as pd

    text = pd.Series(cells, dtype="str")
    first = text.dropna().iloc[0].strip()
    if not re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:", first):
        return _time_of_day(text), None
    if "," in first:
        text = text.str.replace(",", ".")
    moments = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    if (row := moments.first_valid_index()) is None:
        return _time_of_day(text), None
    seconds = (moments - moments[row]).dt.total_seconds().to_numpy()
    return seconds, pd.Timestamp(text[row].strip()).to_pydatetime(warn=False)


def _time_of_day(text: Any) -> NDArray[np.float64]:
    # Dates are passed over: nothing tells whether the day or the month comes first.
    lines = "\n".join(text.fillna("").tolist()).replace(",", ".")
    fields = re.findall(r"(?m)^(?:.*[ T_\[]|)??(?:(\d+):)?(\d+):(\d\d?(?:\.\d+)?)(?![\d:]).*$|^.*$", lines)
    seconds = [float(h or 0) * 3600 + float(m) * 60 + float(s) if s else np.nan for h, m, s in fields]
    return np.array(seconds)


def unwrap(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Undo the steps back that a clock takes at the full hour, noon or midnight."""
    steps = np.diff(seconds, prepend=seconds[0])
    laps = np.zeros(len(seconds))
    for wrap in _WRAPS_S:
        laps[np.abs(steps + wrap) < wrap / 4] = wrap
    return np.asarray(seconds + laps.cumsum())
