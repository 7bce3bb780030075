"""EDF, EDF+ and BDF files, read a few data records at a time.

The layout is decoded here because edfio loads a BDF file whole and does not tell where an EDF+D file pauses.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import InputError
from metalgo_ecg.io.channels import Leads, choose_leads_of_one_rate
from metalgo_ecg.io.gaps import Gaps
from metalgo_ecg.io.rates import settle_rate
from metalgo_ecg.io.recording import Recording
from metalgo_kit.failures import COPY_AGAIN, parsing, reading

_RECORDS_AT_ONCE = 4096
# The fields of the header, with their widths in bytes.
_FILE_FIELDS = {
    "version": 8, "patient": 80, "recording": 80, "date": 8, "time": 8, "header_bytes": 8, "kind": 44,
    "records": 8, "record_s": 8, "signals": 4,
}  # fmt: skip
_SIGNAL_FIELDS = {
    "name": 16, "transducer": 80, "unit": 8, "physical_min": 8, "physical_max": 8, "digital_min": 8,
    "digital_max": 8, "filter": 80, "samples": 8, "reserved": 32,
}  # fmt: skip


@dataclass(frozen=True)
class _Signal:
    name: str
    unit: str
    samples: int  # in each data record
    span: slice  # its bytes in each data record
    gain: float
    zero: float


@dataclass(frozen=True)
class _Layout:
    path: Path
    header_bytes: int
    record_bytes: int
    records: int
    record_s: float
    signals: tuple[_Signal, ...]
    timekeeper: _Signal | None
    has_pauses: bool
    start: datetime | None

    def data(self) -> NDArray[np.uint8]:
        """Map the file as (data records, bytes)."""
        return np.memmap(self.path, np.uint8, "r", self.header_bytes, (self.records, self.record_bytes))


def open_edf(path: Path, fs: float | None, leads: Leads) -> Recording:
    with parsing("EDF or BDF file"):
        layout = _read_layout(path)
        rates = [round(signal.samples / layout.record_s, 9) for signal in layout.signals]
        onsets = _onsets(layout)
    names, units = [signal.name for signal in layout.signals], [signal.unit for signal in layout.signals]
    indices = choose_leads_of_one_rate(names, units, rates, leads)
    chosen = [layout.signals[index] for index in indices]
    rate, per_record = settle_rate(rates[indices[0]], fs), chosen[0].samples

    missing = np.diff(np.rint((onsets - onsets[0]) * rate)).astype(np.int64) - per_record
    resumed = np.flatnonzero(missing > 1)  # a single sample may be the rounding of an onset
    gaps = Gaps((resumed + 1) * per_record, missing[resumed])
    source, length = gaps.open_in(partial(_read_samples, layout, chosen), layout.records * per_record, rate)
    start = layout.start and layout.start + timedelta(seconds=onsets[0])
    return Recording(rate, tuple(signal.name for signal in chosen), length, source, start, (path,))


def _read_fields(file: BinaryIO, widths: dict[str, int], count: int) -> list[dict[str, str]]:
    cells = [
        [file.read(width).decode("latin-1").strip(" \0") for _ in range(count)] for width in widths.values()
    ]
    return [dict(zip(widths, row, strict=True)) for row in zip(*cells, strict=True)]


def _read_layout(path: Path) -> _Layout:
    with path.open("rb") as file:
        [header] = _read_fields(file, _FILE_FIELDS, 1)
        described = _read_fields(file, _SIGNAL_FIELDS, int(header["signals"]))
        header_bytes = file.tell()
    sample_bytes = 3 if header["version"].startswith("\xff") else 2

    signals, timekeepers, record_bytes = [], [], 0
    for fields in described:
        samples = int(fields["samples"])
        span = slice(record_bytes, record_bytes + samples * sample_bytes)
        record_bytes = span.stop
        signal = _Signal(fields["name"], fields["unit"], samples, span, *_calibration(fields))
        if signal.name in ("EDF Annotations", "BDF Annotations"):
            timekeepers.append(signal)
        else:
            signals.append(signal)

    found = (path.stat().st_size - header_bytes) // record_bytes
    promised = int(header["records"])  # -1 if the recorder never closed the file
    if found < max(promised, 1):
        raise InputError(
            f"the file is truncated: it has {found} of {max(promised, 1)} data records; {COPY_AGAIN}"
        )
    return _Layout(
        path=path,
        header_bytes=header_bytes,
        record_bytes=record_bytes,
        records=promised if promised > 0 else found,
        record_s=_number(header["record_s"]),
        signals=tuple(signals),
        timekeeper=timekeepers[0] if timekeepers else None,
        has_pauses=header["kind"][3:5] == "+D",
        start=_start(header),
    )


def _number(field: str) -> float:
    return float(field.replace(",", "."))


def _calibration(fields: dict[str, str]) -> tuple[float, float]:
    with suppress(ValueError, ZeroDivisionError):
        low, high = _number(fields["physical_min"]), _number(fields["physical_max"])
        lowest, highest = _number(fields["digital_min"]), _number(fields["digital_max"])
        if gain := (high - low) / (highest - lowest):
            return gain, low - gain * lowest
    return 1.0, 0.0  # beats can be found in an uncalibrated signal too


def _start(header: dict[str, str]) -> datetime | None:
    if header["recording"].startswith("Startdate X"):
        return None
    with suppress(ValueError):
        day, month, year, hour, minute, second = map(
            int, re.split(r"\D", f"{header['date']}.{header['time']}")
        )
        return datetime(year + (1900 if year >= 85 else 2000), month, day, hour, minute, second)
    return None


def _onsets(layout: _Layout) -> NDArray[np.float64]:
    """Return the second at which each data record starts; only the first, if the file has no pauses."""
    if layout.timekeeper is None:
        return np.zeros(1)
    onsets, count = [], layout.records if layout.has_pauses else 1
    for first in range(0, count, _RECORDS_AT_ONCE):  # a map that lived on would bring the whole file in
        notes = np.asarray(layout.data())[
            first : min(first + _RECORDS_AT_ONCE, count), layout.timekeeper.span
        ]
        onsets += [float(note.tobytes().partition(b"\x14")[0].strip(b"\0") or 0) for note in notes]
    return np.array(onsets)


def _read_samples(layout: _Layout, signals: list[_Signal], start: int, stop: int) -> NDArray[Any]:
    per_record = signals[0].samples
    first, skipped = divmod(start, per_record)
    with reading(layout.path), parsing("EDF or BDF file"):
        records = layout.data()[first : -(-stop // per_record)]
    return np.stack([_decode(records, signal) for signal in signals])[:, skipped : skipped + stop - start]


def _decode(records: NDArray[np.uint8], signal: _Signal) -> NDArray[Any]:
    raw = records[:, signal.span].reshape(len(records) * signal.samples, -1)
    # With a sample in the high bytes of an int32, shifting it down extends its sign.
    spare = 4 - raw.shape[1]
    digital = np.pad(raw, ((0, 0), (spare, 0))).view("<i4")[:, 0] >> 8 * spare
    return np.asarray(digital * signal.gain + signal.zero)
