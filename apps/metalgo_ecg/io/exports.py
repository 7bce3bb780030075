"""Text exports of devices and programs: a table, and what the lines above it say."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from metalgo.errors import InputError
from metalgo_ecg.io.assembly import assemble
from metalgo_ecg.io.channels import Leads
from metalgo_ecg.io.columns import Column
from metalgo_ecg.io.rates import RATE_NAME, is_supported, only_rate
from metalgo_ecg.io.recording import Recording
from metalgo_ecg.io.stamps import is_counter, is_time
from metalgo_ecg.io.tables import read_table
from metalgo_kit.failures import COPY_AGAIN, parsing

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
    table = read_table(path.read_bytes())
    if not table.columns:
        raise InputError(f"the file has no rows of numbers; {COPY_AGAIN}")
    rate: float | None
    columns = table.columns
    if any("# OpenSignals" in line for line in table.preamble):
        with parsing("OpenSignals file"):
            columns, rate, start = _open_signals(table.preamble, columns)
    else:
        rate, start = _stated_rate(table.preamble), _stated_start(table.preamble)
    return assemble(path, _without_empty_rows(columns), fs, leads, stated_rate=rate, start=start)


def _without_empty_rows(columns: Sequence[Column]) -> Sequence[Column]:
    """An empty row is a missing sample, unless a time column or a counter is there to tell."""
    empty = np.logical_and.reduce([column.values != column.values for column in columns])  # NaN, in text too
    if not empty.any():
        return columns
    filled = [replace(column, values=column.values[~empty]) for column in columns]
    return filled if any(is_time(column) or is_counter(column) for column in filled) else columns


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


def _open_signals(
    lines: Sequence[str], columns: Sequence[Column]
) -> tuple[list[Column], float, datetime | None]:
    """Name the columns after their sensors, which the JSON header of BITalino and biosignalsplux lists."""
    header = next(line for line in lines if "{" in line)
    devices = list(json.loads(header[header.index("{") : header.rindex("}") + 1]).values())
    names = []
    for device in devices:
        sensors = dict(zip(device["label"], device["sensor"], strict=False))
        names += [f"{sensors[name]} {name}" if name in sensors else name for name in device["column"]]
    kept = [
        replace(column, name=name)
        for column, name in zip(columns, names, strict=True)
        if not re.fullmatch(r"[IO]\d|DI", name)  # digital inputs and outputs
    ]
    start = None
    with suppress(KeyError, ValueError):
        start = datetime.strptime(f"{devices[0]['date']} {devices[0]['time']}", "%Y-%m-%d %H:%M:%S.%f")
    return kept, float(devices[0]["sampling rate"]), start
