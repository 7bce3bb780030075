"""Making a recording of a file's columns: which are leads, and what the others say about time."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from metalgo.errors import InputError
from metalgo_ecg.io.channels import Leads, choose_leads, is_ecg
from metalgo_ecg.io.columns import Column, lead_names, stack_rows
from metalgo_ecg.io.rates import agree, settle_rate
from metalgo_ecg.io.recording import Recording, Source
from metalgo_ecg.io.stamps import is_counter, is_time
from metalgo_ecg.io.timing import Timing, find_timing


class Roles(NamedTuple):
    """The positions of the columns that tell time, that count rows, and that hold the chosen leads."""

    times: list[int]
    counters: list[int]
    leads: list[int]
    lead_names: tuple[str, ...]

    def timing(self, columns: Sequence[Column]) -> Timing:
        return find_timing([columns[at] for at in self.times], [columns[at] for at in self.counters])


def assemble(
    path: Path,
    columns: Sequence[Column],
    fs: float | None,
    leads: Leads,
    *,
    stated_rate: float | None = None,
    start: datetime | None = None,
) -> Recording:
    """Return the recording in `columns`, which are equally long."""
    roles = find_roles(columns, leads)
    stored, rows = partial(stack_rows, [columns[at] for at in roles.leads]), len(columns[0].values)
    return timed(path, roles, stored, rows, roles.timing(columns), fs, stated_rate=stated_rate, start=start)


def find_roles(columns: Sequence[Column], leads: Leads) -> Roles:
    """Time and counters are not channels."""
    times = [column for column in columns if is_time(column)]
    counters = [column for column in columns if is_counter(column)]
    channels = [column for column in columns if column.is_numeric and column not in times + counters]
    names = lead_names(channels)
    for column in columns:
        if (
            is_ecg(column.name)
            and not column.is_numeric
            and column not in times
            and not any(map(is_ecg, names))
        ):
            raise InputError(
                f"{column.name!r} must hold plain numbers, not {column.values[0]!r}; export them so"
            )
    chosen = choose_leads(names, [channel.unit for channel in channels], leads)
    groups = times, counters, [channels[index] for index in chosen]
    time_at, counter_at, lead_at = ([columns.index(column) for column in group] for group in groups)
    return Roles(time_at, counter_at, lead_at, tuple(names[index] for index in chosen))


def timed(
    path: Path,
    roles: Roles,
    stored: Source,
    rows: int,
    timing: Timing,
    fs: float | None,
    *,
    stated_rate: float | None,
    start: datetime | None,
) -> Recording:
    """Settle the rate, and open the gaps in the `stored` rows."""
    if stated_rate and timing.rate and not agree(stated_rate, timing.rate):
        raise InputError(
            f"the file states {stated_rate:g} Hz, but its time column gives {timing.rate:g} Hz; "
            "remove the one that is wrong"
        )
    rate = settle_rate(stated_rate or timing.rate, fs)
    source, length = timing.gaps.open_in(stored, rows, rate)
    return Recording(rate, roles.lead_names, length, source, timing.start or start, (path,))
