"""Finding the sampling rate and the dropped samples from a time column or a counter."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metalgo.errors import InputError
from metalgo_ecg.io.columns import Column
from metalgo_ecg.io.gaps import Gaps
from metalgo_ecg.io.rates import agree, is_supported, roundings
from metalgo_ecg.io.stamps import epoch_start, is_named_count, read_clock, unit_s, unwrap

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]

_NEIGHBOURS = 8  # stamps on each side that must confirm a gap
_SLACK_S = 0.5


@dataclass(frozen=True, eq=False)
class Timing:
    rate: float | None = None
    gaps: Gaps = field(default_factory=Gaps.none)
    start: datetime | None = None


def find_timing(times: Sequence[Column], counters: Sequence[Column]) -> Timing:
    """Take the word of the first time column that gives a rate; numbers go before clock readings."""
    found: list[Timing] = []
    errors: list[InputError] = []
    for column in sorted(times, key=lambda column: (not column.is_numeric, unit_s(column) is None)):
        try:
            found.append(_from_stamps(column))
        except InputError as error:
            errors.append(error)
    start = next((timing.start for timing in found if timing.start), None)
    if rated := [timing for timing in found if timing.rate]:
        best = next((timing for timing in rated if is_supported(timing.rate or 0)), rated[0])
        return Timing(best.rate, best.gaps, start)
    if errors:
        raise errors[0]
    for column in counters:
        return Timing(gaps=_skipped_counts(column.values.astype(np.float64)), start=start)
    return Timing(gaps=found[0].gaps, start=start) if found else Timing()


def joined_timing(parts: Sequence[Timing], rows: Sequence[int]) -> Timing:
    """Put together the timings of a file's parts. Their gaps count rows from the start of the file."""
    gaps = Gaps(
        np.concatenate([part.gaps.before for part in parts]),
        np.concatenate([part.gaps.missing for part in parts]),
    )
    rated = [(part.rate, count) for part, count in zip(parts, rows, strict=True) if part.rate]
    if not rated:
        return Timing(None, gaps, parts[0].start)
    rates, counts = np.array(rated).T
    if not agree(rates.min(), rates.max()):
        raise InputError(
            f"the time column must advance evenly, but its rate goes from {rates.min():g} to "
            f"{rates.max():g} Hz; split the file where it changes"
        )
    return Timing(
        _roundest(float(counts.sum() / (counts / rates).sum()), tolerance=1e-9), gaps, parts[0].start
    )


def _from_stamps(column: Column) -> Timing:
    stamps, start = (
        (column.values.astype(np.float64), None) if column.is_numeric else read_clock(column.values)
    )
    rows = np.flatnonzero(np.isfinite(stamps))
    if rows.size < 2:
        return Timing(start=start)
    stamps = stamps[rows] if column.is_numeric else unwrap(stamps[rows])
    first, elapsed = stamps[0], stamps - stamps[0]

    # A packet's samples may share one stamp, as do neighbours under a coarse clock: the first one counts.
    fresh = np.flatnonzero(np.diff(elapsed)) + 1
    if fresh.size < min(3, rows.size - 1):
        return Timing(start=start)
    period = _rough_period(rows[fresh], elapsed[fresh]) if fresh.size > 1 else elapsed[-1]
    name = f"the time column {column.name!r}" if column.name else "the time column"
    if period <= 0:
        raise InputError(f"{name} must rise, and it falls; sort the rows by time")
    fresh = np.flatnonzero(np.diff(elapsed) > period / 4) + 1
    if fresh.size == rows.size - 1:
        fresh = np.r_[0, fresh]
    rows, elapsed = rows[fresh], elapsed[fresh]
    if rows.size < 2:
        return Timing(start=start)

    gaps = _find_gaps(rows, elapsed, period)
    period, errors = _fit_line(gaps.positions(rows), elapsed)
    unit = unit_s(column) if column.is_numeric else 1.0
    if unit is None and not is_named_count(column):
        unit = _only_possible_unit(period, first)
    span, spread = elapsed[-1] - elapsed[0], float(np.ptp(errors))
    if period <= 0 or spread > max(_SLACK_S / (unit or 1e-3), span / 1000, 2 * np.median(np.diff(elapsed))):
        row = rows[np.abs(np.diff(errors)).argmax() + 1]
        raise InputError(
            f"{name} must advance evenly, apart from gaps, but does not near data row {row + 1:,} "
            f"({column.values[row]}); sort or split the file, or remove the column and give --fs HZ"
        )
    if unit is None:
        return Timing(gaps=gaps)
    rate = _roundest(1 / (period * unit), tolerance=max(spread / span, 1e-9))
    return Timing(rate, gaps, start or epoch_start(first * unit))


def _rough_period(rows: Rows, stamps: Floats) -> float:
    reach = min(64, max(1, rows.size // 8))
    return float(np.median((stamps[reach:] - stamps[:-reach]) / (rows[reach:] - rows[:-reach])))


def _find_gaps(rows: Rows, stamps: Floats, period: float) -> Gaps:
    """A gap is a delay that lasts: stamps that are merely late or rounded catch up again."""
    steps, strides = np.diff(stamps), np.diff(rows)
    found = np.empty(0, np.int64)
    for _ in range(10):  # the period and the gaps depend on each other
        late = np.flatnonzero(steps / period - strides > 0.5)
        lag = np.pad(stamps / period - rows, _NEIGHBOURS - 1, mode="edge")
        around = sliding_window_view(lag, 2 * _NEIGHBOURS)[late]
        lasting = late[around[:, _NEIGHBOURS:].min(axis=1) - around[:, :_NEIGHBOURS].max(axis=1) > 0.25]
        if lasting.size == steps.size:
            break
        previous, found = period, lasting
        period = (steps.sum() - steps[found].sum()) / (strides.sum() - strides[found].sum())
        if period <= 0 or abs(period / previous - 1) < 1e-6:
            break
    missing = np.rint(steps[found] / abs(period or 1) - strides[found]).astype(np.int64)
    return Gaps(rows[found + 1], np.maximum(missing, 0))


def _fit_line(positions: Rows, stamps: Floats) -> tuple[float, Floats]:
    """Return the least-squares period, and how far each stamp lies from that line."""
    x, y = positions - positions.mean(), stamps - stamps.mean()
    period = float((x * y).sum() / (x * x).sum())
    return period, y - period * x


def _only_possible_unit(period: float, first: float) -> float | None:
    """Supported rates span less than a factor of 1,000, so at most one unit gives such a rate."""
    units = (1.0, 1e-3, 1e-6, 1e-9)
    if dated := [unit for unit in units if epoch_start(first * unit)]:
        return dated[0]
    if period <= 0 or abs(period - 1) < 1e-3:  # milliseconds at 1,000 Hz look just like a count of samples
        return None
    fitting = (unit for unit in units if is_supported(1 / (period * unit)))
    return next(fitting, 1.0 if period < 0.5 else None)


def _roundest(rate: float, *, tolerance: float) -> float:
    return next((near for near in roundings(rate) if abs(near / rate - 1) <= tolerance), rate)


def _skipped_counts(counts: Floats) -> Gaps:
    rows = np.flatnonzero(np.isfinite(counts))
    missing = (np.diff(counts[rows]) - np.diff(rows)).astype(np.int64)
    if (missing < 0).any():
        modulus = int(counts[rows].max()) + 1
        if modulus.bit_count() != 1:  # it restarts for a reason of its own, so it tells nothing
            return Gaps.none()
        missing %= modulus
    return Gaps(rows[1:][missing > 0], missing[missing > 0])
