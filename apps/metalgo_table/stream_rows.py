"""A table as a stream: numbers for each row, made from that row and the batches before it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metalgo.arrays import Floats, Objects
from metalgo.errors import InputError
from metalgo_table.columns import as_categories, as_numbers, kind_of, uselessness
from metalgo_table.encoding import NumberCode
from metalgo_table.labelled import classes_of

_MOST_FLAGS = 64
_FARTHEST = 1000.0  # spreads from the median
_LEAST_TIMES = 8  # fewer distinct values are in order by chance, or mark phases
_NEARLY_ALL = 0.95


@dataclass(frozen=True, eq=False)
class StreamRows:
    """The encoded `features`, the `labels` with None for an empty cell, and how each column is `used`.

    `notes` come from reading the file, and `warnings` from looking at the table.
    """

    features: Floats
    labels: Objects
    used: Mapping[str, str]
    notes: Sequence[str]
    warnings: Sequence[str]

    @classmethod
    def read(cls, frame: pd.DataFrame, target: str, batch_size: int) -> "StreamRows":
        labels = as_categories(frame[target])
        codes, classes = classes_of(frame[target][labels != ""])
        cells, dates = frame.drop(columns=target), frame.attrs.get("dates", ())
        unused = {str(name): _reason_to_leave(column, name in dates) for name, column in cells.items()}
        kinds = {name: kind_of(cells[name]) for name, reason in unused.items() if not reason}
        parts = [
            scaled(as_numbers(cells[name]), batch_size)
            if kind == "numbers"
            else flagged(as_categories(cells[name]))
            for name, kind in sorted(kinds.items())  # so that the order of the columns changes nothing
        ]
        if not sum(part.shape[1] for part in parts):
            reasons = [f"Left out {name!r}: {reason}." for name, reason in unused.items() if reason]
            raise InputError(" ".join([f"No column can predict {target!r}; add one that may.", *reasons]))

        warnings = list(_disorders(cells, dates))
        if np.count_nonzero(np.diff(codes)) == len(classes) - 1:
            warnings.append(
                f"The rows are sorted by {target!r}, so the figures say little. A stream needs them in order "
                "of time; for a table that has none, use `metalgo table compare`."
            )
        if unlabelled := len(labels) - len(codes):
            warnings.append(
                f"{unlabelled:,} of {len(labels):,} rows have no {target!r}, and so are not scored."
            )
        used = {name: kinds.get(name) or f"left out: {reason}" for name, reason in unused.items()}
        return cls(
            np.hstack(parts),
            np.where(labels == "", np.array(None), labels),
            used,
            frame.attrs.get("notes", ()),
            warnings,
        )


def scaled(values: Floats, batch_size: int) -> Floats:
    """Standardise by the first batch in which the values vary, and flag empty cells if there are any.

    Old members must go on seeing the same units, so the scale is then fixed. An empty cell is the median
    of the latest earlier batch that had values. Until there is a scale, all is 0.

    >>> scaled(np.array([1, 3, 5, 7, np.nan, 1]), 2).T.tolist()
    [[0.0, 2.0, 4.0, 6.0, 5.0, 0.0], [0.0, 0.0, 0.0, 0.0, 1.0, 0.0]]
    """
    scores, empty = np.zeros(len(values)), np.isnan(values)
    code, usual = None, 0.0
    for start in range(0, len(values), batch_size):
        rows = slice(start, start + batch_size)
        if code is None:
            # The first batch is never tested, so it may set its own scale.
            past = values[max(0, start - batch_size - 1) : start or batch_size]
            if len(np.unique(past[~np.isnan(past)])) < 2:
                continue
            code = NumberCode.fit(past)
        own = ((values[rows] - code.median) / code.spread).clip(-_FARTHEST, _FARTHEST)
        scores[rows] = np.where(empty[rows], usual, own)
        if not empty[rows].all():
            usual = float(np.nanmedian(own))
    return np.column_stack([scores, empty] if empty.any() else [scores])


def flagged(values: Objects) -> Floats:
    """Give a category a flag from its second row on. After 64, newcomers share the flags in turn.

    >>> flagged(np.array([*"ababcb"], object)).T.tolist()
    [[0.0, 0.0, 1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0, 0.0, 1.0]]
    """
    recurring = np.flatnonzero(pd.Series(values).duplicated())
    numbers, names = pd.factorize(values[recurring])
    flags = np.zeros((len(values), min(len(names), _MOST_FLAGS)))
    flags[recurring, numbers % _MOST_FLAGS] = 1
    return flags


def _reason_to_leave(column: "pd.Series[Any]", is_date: bool) -> str | None:
    """Every new batch lies beyond all earlier values of a clock, which would raise false alarms too."""
    if _trend(column, is_date):
        return "it follows the order of the rows, like a clock"
    return uselessness(column)


def _trend(column: "pd.Series[Any]", is_date: bool) -> int:
    """1 for numbers that rise with the rows, -1 for those that fall, or 0. Dates may stray a little."""
    known = column.dropna()
    if kind_of(column) != "numbers" or known.nunique() < (2 if is_date else _LEAST_TIMES):
        return 0
    if is_date and abs(order := np.corrcoef(known.rank(), np.arange(len(known)))[0, 1]) > _NEARLY_ALL:
        return int(np.sign(order))
    return int(known.is_monotonic_increasing) - int(known.is_monotonic_decreasing)


def _disorders(cells: pd.DataFrame, dates: Sequence[str]) -> Iterator[str]:
    """Warn if the rows seem not to run from oldest to newest. Dates are trusted before other numbers."""
    dated = [name for name in dates if name in cells and cells[name].nunique() > 1]
    trends = {name: _trend(cells[name], bool(dated)) for name in dated or cells.columns}
    clock = min(trends, key=trends.__getitem__)
    if 1 not in trends.values() and (dated or trends[clock]):
        state = "in reverse order" if trends[clock] else "out of order"
        yield f"If {clock!r} tells the time, the rows are {state}. Sort them, oldest first."
