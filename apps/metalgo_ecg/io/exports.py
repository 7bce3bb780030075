"""Text exports of devices and programs: a table, and what the lines above it say."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np

from metalgo.errors import InputError
from metalgo_ecg.io.assembly import assemble, find_roles, timed
from metalgo_ecg.io.blocks import BLOCK_CHARACTERS, BlockSource, LongText, filled_rows
from metalgo_ecg.io.channels import Leads
from metalgo_ecg.io.columns import Column
from metalgo_ecg.io.gaps import Gaps
from metalgo_ecg.io.rates import RATE_NAME, is_supported, only_rate
from metalgo_ecg.io.recording import Recording
from metalgo_ecg.io.stamps import is_counter, is_time
from metalgo_ecg.io.tables import in_use, read_table
from metalgo_ecg.io.timing import Timing, joined_timing
from metalgo_kit.failures import COPY_AGAIN, parsing

Columns = dict[int, Column]  # by position

_SHORT_BYTES = 4 * BLOCK_CHARACTERS  # a file up to this size is parsed once, and kept
_MOST_BYTES_ACROSS = 50_000_000  # in a file with a lead on each line, which is parsed whole
_SEAM_ROWS = 2048  # on either side of where two blocks meet, that the timing of both sees
_VALUE = r"(?P<value>\d+(?:[.,]\d+)?)\s*(?P<kilo>k)?"
_NAMED_RATE = re.compile(
    rf"(?<!\w)(?<!heart )(?<!pulse )(?:{RATE_NAME.pattern})(?!\w)"
    rf"[\s\"':=,;|]*(?:[(\[][^)\]]*[)\]][\s\"':=,;|]*)?{_VALUE}",
    re.IGNORECASE,
)
_HERTZ = re.compile(rf"(?<![\d.]){_VALUE}(?:hz|hertz|sps|samples/s)", re.IGNORECASE)
_OTHER_FREQUENCY = re.compile(
    r"filt|pass|notch|band|mains|line|cut|\b[hl]pf?\b|heart|pulse|resp|\bacc|\d\s*(-|–|to)\s*\d+\s*hz",
    re.IGNORECASE,
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?( ?[+-]\d\d:?\d\d|Z)?")


def open_text(path: Path, fs: float | None, leads: Leads) -> Recording:
    size = path.stat().st_size
    if size > _SHORT_BYTES and (text := LongText.of(path)):
        return _open_long(path, text, fs, leads)
    if size > _MOST_BYTES_ACROSS:
        raise InputError(
            f"text of over {_MOST_BYTES_ACROSS / 1e6:.0f} MB must have a sample on each line, and these "
            f"{size / 1e6:,.0f} MB do not; export it so, or as EDF"
        )
    table = read_table(path.read_bytes())
    columns, rate, start = _described(table.preamble, dict(enumerate(table.columns)))
    filled = filled_rows(columns, _filled_in(columns))
    return assemble(path, list(filled.values()), fs, leads, stated_rate=rate, start=start)


def _open_long(path: Path, text: LongText, fs: float | None, leads: Leads) -> Recording:
    """Go through the file once, to check it and to find its rate and gaps. Only those are kept."""
    parsed = text.blocks()
    head = next(parsed)
    named, rate, start = _described(text.layout.preamble, in_use(head[1]))
    filled_in, positions = _filled_in(named), list(named)
    roles = find_roles(list(filled_rows(named, filled_in).values()), leads)

    timings: list[Timing] = []
    blocks, rows, settled = [], [], 0
    seen = [replace(column, values=column.values[:0]) for column in named.values()]
    for block, columns in chain([head], parsed):
        own = filled_rows(columns, filled_in)
        seen = [
            replace(column, values=np.concatenate([column.values[-2 * _SEAM_ROWS :], own[at].values]))
            for column, at in zip(seen, positions, strict=True)
        ]
        blocks.append(block)
        rows.append(len(own[positions[0]].values))
        first = sum(rows) - len(seen[0].values)
        try:
            timing = roles.timing(seen)
        except InputError as error:
            raise InputError(f"counting from data row {first + 1:,}, {error}") from error
        if timings:  # each has the say on its own side of the seam
            timings[-1] = replace(timings[-1], gaps=timings[-1].gaps.between(0, settled))
        gaps = Gaps(timing.gaps.before + first, timing.gaps.missing)
        timings.append(replace(timing, gaps=gaps.between(settled, np.inf)))
        settled = sum(rows) - _SEAM_ROWS
    stored = BlockSource(text, blocks, np.cumsum(rows), [positions[at] for at in roles.leads], filled_in)
    timing = joined_timing(timings, rows)
    return timed(path, roles, stored, sum(rows), timing, fs, stated_rate=rate, start=start)


def _described(preamble: Sequence[str], columns: Columns) -> tuple[Columns, float | None, datetime | None]:
    """Return the columns, the rate and the start, as the lines above the table tell them."""
    if not columns:
        raise InputError(f"the file has no rows of numbers; {COPY_AGAIN}")
    if any("# OpenSignals" in line for line in preamble):
        with parsing("OpenSignals file"):
            return _open_signals(preamble, columns)
    return columns, _stated_rate(preamble), _stated_start(preamble)


def _filled_in(columns: Columns) -> list[int]:
    """An empty row is a missing sample, unless a time column or a counter is there to tell."""
    filled = filled_rows(columns, list(columns)).values()
    return list(columns) if any(is_time(column) or is_counter(column) for column in filled) else []


def _stated_rate(lines: Sequence[str]) -> float | None:
    """Return the number after a name for the rate, else one in hertz that is not a filter's."""
    if not (
        matches := [match for line in lines for match in _NAMED_RATE.finditer(line) if _is_sampling(match)]
    ):
        loose = [
            match for line in lines if not _OTHER_FREQUENCY.search(line) for match in _HERTZ.finditer(line)
        ]
        matches = [match for match in loose if is_supported(_hertz(match))]
    return only_rate([_hertz(match) for match in matches])


def _is_sampling(match: re.Match[str]) -> bool:
    """Tell "Frequency: 250" from "Notch frequency: 50"."""
    clause = re.split(r"[,;\t]", match.string[: match.start()])[-1]
    return not _OTHER_FREQUENCY.search(clause)


def _hertz(match: re.Match[str]) -> float:
    if match["kilo"]:
        return float(match["value"].replace(",", ".")) * 1000
    # No ECG is sampled at 1.000 Hz, so that is a thousand.
    return float(re.sub(r"^([12])[.,](\d{3})$", r"\1\2", match["value"]).replace(",", "."))


def _stated_start(lines: Sequence[str]) -> datetime | None:
    for line in lines:
        if (match := _MOMENT.search(line)) and not re.search(r"birth|geburt|export|end", line, re.IGNORECASE):
            with suppress(ValueError):
                return datetime.fromisoformat(re.sub(r" (?=[+-])", "", match[0]))
    return None


def _open_signals(lines: Sequence[str], columns: Columns) -> tuple[Columns, float, datetime | None]:
    """Name the columns after their sensors, which the JSON header of BITalino and biosignalsplux lists."""
    header = next(line for line in lines if "{" in line)
    devices = list(json.loads(header[header.index("{") : header.rindex("}") + 1]).values())
    names = []
    for device in devices:
        sensors = dict(zip(device["label"], device["sensor"], strict=False))
        names += [f"{sensors[name]} {name}" if name in sensors else name for name in device["column"]]
    kept = {
        at: replace(column, name=name)
        for (at, column), name in zip(columns.items(), names, strict=True)
        if not re.fullmatch(r"[IO]\d|DI", name)  # digital inputs and outputs
    }
    start = None
    with suppress(KeyError, ValueError):
        start = datetime.strptime(f"{devices[0]['date']} {devices[0]['time']}", "%Y-%m-%d %H:%M:%S.%f")
    return kept, float(devices[0]["sampling rate"]), start
