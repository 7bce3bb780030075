"""Making a recording of a file's columns: which are leads, and what the others say about time."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from metalgo.errors import InputError
from metalgo_ecg.io.channels import Leads, choose_leads, is_ecg
from metalgo_ecg.io.columns import Column, lead_names, stack_rows
from metalgo_ecg.io.rates import agree, settle_rate
from metalgo_ecg.io.recording import Recording
from metalgo_ecg.io.stamps import is_counter, is_time
from metalgo_ecg.io.timing import find_timing


def assemble(
    path: Path,
    columns: Sequence[Column],
    fs: float | None,
    leads: Leads,
    *,
    stated_rate: float | None = None,
    start: datetime | None = None,
) -> Recording:
    """Return the recording in `columns`, which are equally long. Time and counters are not channels."""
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

    timing = find_timing(times, counters)
    if stated_rate and timing.rate and not agree(stated_rate, timing.rate):
        raise InputError(
            f"the file states {stated_rate:g} Hz, but its time column gives {timing.rate:g} Hz; "
            "remove the one that is wrong"
        )
    rate = settle_rate(stated_rate or timing.rate, fs)
    stored = partial(stack_rows, [channels[index] for index in chosen])
    source, length = timing.gaps.open_in(stored, len(columns[0].values), rate)
    return Recording(rate, tuple(names[i] for i in chosen), length, source, timing.start or start, (path,))
