"""Beats listed as text: our own `NAME.beats.csv`, and the lists of other tools."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import InputError
from metalgo_ecg.io.channels import words
from metalgo_ecg.io.columns import Column
from metalgo_ecg.io.rates import roundings
from metalgo_ecg.io.stamps import is_named_time, is_time, read_clock, unit_s
from metalgo_ecg.io.tables import read_table

BEAT_SYMBOLS = tuple("NLRBAaJSVrFejnE/fQ?")
SYMBOLS = BEAT_SYMBOLS + tuple('[]!x()ptu`^|~+sT*D="@')
_SYMBOL_NAMES = {"type", "symbol", "symbols", "label", "class", "annotation"}
_NOT_POSITIONS = {"rr", "ibi", "nn", "interval", "intervals", "duration", "amplitude", "confidence"}
_SHORTEST_INTERVAL_S, _LONGEST_INTERVAL_S = 0.15, 10.0
_SLOWEST_PULSE_S, _FEWEST_FOR_A_RATE = 2.0, 4
_NAME_IT = "add a first line that names the column sample, time_s or time_ms"


@dataclass(frozen=True, eq=False)
class Marks:
    """Annotations as a file has them, beats or not. Positions are samples unless `in_seconds`.

    They are `unitless` if nothing in the file names their unit.
    """

    positions: NDArray[Any]
    symbols: NDArray[np.str_]
    in_seconds: bool = False
    fs: float | None = None
    unitless: bool = False


def read_beat_list(content: bytes) -> Marks:
    table = read_table(content)
    if not table.columns:
        heading = "".join(table.preamble[-1:])
        if not re.search(r"sample|time|beat|peak|index", heading, re.IGNORECASE):
            raise InputError("the file has no beat samples or times; a list of no beats needs its heading")
        return Marks(np.empty(0), np.empty(0, str))

    candidates = [column for column in table.columns if not _NOT_POSITIONS & set(words(column.name))]
    marks = _marks([c for c in candidates if c.is_numeric or is_time(c)], _symbols(table.columns))
    listed = np.isfinite(marks.positions)
    if (lowest := marks.positions[listed].min(initial=0)) < 0:
        raise InputError(f"beats lie after the start of the recording, not at {lowest:g}; correct the list")
    return replace(marks, positions=marks.positions[listed], symbols=marks.symbols[listed])


def refuse_milliseconds(marks: Marks, fs: float) -> None:
    """Refuse bare whole numbers that make a likely heart rate as milliseconds, but not as samples."""
    if not marks.unitless or marks.in_seconds or len(marks.positions) < _FEWEST_FOR_A_RATE:
        return
    step = float(np.median(np.diff(marks.positions)))
    if step / 1000 <= _SLOWEST_PULSE_S < step / fs:
        raise InputError(
            f"as samples at {fs:g} Hz these are {60 * fs / step:.0f} beats a minute, "
            f"so they may be milliseconds; {_NAME_IT}"
        )


def _marks(columns: Sequence[Column], symbols: NDArray[np.str_]) -> Marks:
    times = [column for column in columns if is_named_time(column) or not column.is_numeric]
    others = [column for column in columns if column not in times]
    seconds = next((c.values * unit for c in times if c.is_numeric and (unit := unit_s(c))), None)
    samples = next((c.values for c in others if {"sample", "samples"} & set(words(c.name))), None)
    if samples is not None:
        fs = None if seconds is None else _common_rate(samples, seconds)
        if fs or seconds is None:
            return Marks(samples, symbols, fs=fs)
    if seconds is not None:
        return Marks(seconds, symbols, in_seconds=True)

    if len(others) > 1:
        others = [column for column in others if (np.diff(column.values) != 1).any()]  # not row numbers
    if len(found := times or others) != 1:
        names = ", ".join(repr(column.name or "unnamed") for column in found) or "none"
        raise InputError(f"one column must hold the beats' samples or times (found: {names}); {_NAME_IT}")
    [column] = found
    if column.is_numeric:
        return Marks(column.values, symbols, in_seconds=_are_seconds(column), unitless=True)
    seconds, start = read_clock(column.values)
    if start is not None:
        raise InputError(
            f"beat times count from the recording's start, not from a date ({start}); subtract it"
        )
    return Marks(seconds, symbols, in_seconds=True)


def _are_seconds(column: Column) -> bool:
    """Without a unit, whole numbers are samples and fractions seconds, if the list then makes sense."""
    known = column.values[np.isfinite(column.values)]
    if not is_named_time(column) and (falls := np.flatnonzero(np.diff(known) < 0)).size:
        raise InputError(
            f"beat positions rise, but {known[falls[0] + 1]:g} does not; sort them, or {_NAME_IT}"
        )
    in_seconds = is_named_time(column) or bool((known != np.rint(known)).any())
    if known.size > 1:
        step = np.median(np.diff(np.sort(known)))
        if step < _SHORTEST_INTERVAL_S or in_seconds != (step <= _LONGEST_INTERVAL_S):
            raise InputError(f"the unit of beats that lie {step:g} apart is unclear; {_NAME_IT}")
    return in_seconds


def _common_rate(samples: NDArray[Any], seconds: NDArray[np.float64]) -> float | None:
    """Return the roundest rate that turns the samples into the seconds, to the millisecond."""
    both = (samples > 0) & (seconds > 0)
    if not both.any():
        return None
    samples, seconds = samples[both], seconds[both]
    rates = roundings(float(samples.max() / seconds.max()))
    return next((rate for rate in rates if np.abs(samples / rate - seconds).max() < 0.501e-3), None)


def _symbols(columns: Sequence[Column]) -> NDArray[np.str_]:
    for column in columns:
        if column.is_numeric or is_time(column):
            continue
        cells = np.array([cell.strip() if isinstance(cell, str) else "N" for cell in column.values])
        known = np.isin(cells, SYMBOLS)
        if _SYMBOL_NAMES.intersection(words(column.name)) or (not column.name and known.all()):
            return np.where(known, cells, "Q").astype("U1")
    return np.full(len(columns[0].values), "N")
