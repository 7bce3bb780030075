"""WFDB records, of one segment or many."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import InputError
from metalgo_ecg.io.channels import Leads, choose_leads_of_one_rate
from metalgo_ecg.io.companions import beside
from metalgo_ecg.io.rates import settle_rate
from metalgo_ecg.io.recording import Recording
from metalgo_kit.failures import parsing, reading, require_content

_ABSENT = "~"  # in place of a segment or a signal file

_Files = Mapping[str, Path]
"""The files of a record, its header first, by the names under which wfdb looks for them."""


def open_wfdb(path: Path, fs: float | None, leads: Leads) -> Recording:
    """Open the record whose header is `path`."""
    header = read_header(path)
    files = {_header_name(path): path}
    parts = [header]
    if hasattr(header, "segments"):
        segments = _locate(path, [f"{part.name}.hea" for part in header.segments if part.name != _ABSENT])
        files |= segments
        parts = [read_header(segment) for segment in segments.values()]
    stored = [signal.file_name for part in parts for signal in getattr(part, "signals", ())]
    files |= _locate(path, [name for name in stored if name != _ABSENT])

    # The first part has every signal: it is the layout, or else all segments are alike.
    signals = getattr(parts[0], "signals", ()) if parts else ()
    names = [signal.name or f"signal {index}" for index, signal in enumerate(signals)]
    per_frame = [signal.samples_per_frame or 1 for signal in signals]
    rates = [header.fs * count for count in per_frame]
    chosen = choose_leads_of_one_rate(names, [signal.units or "" for signal in signals], rates, leads)
    frame_samples = per_frame[chosen[0]]

    frames = header.n_frames or sum(segment.n_frames for segment in getattr(header, "segments", ()))
    if frames:
        _read_frames(files, chosen, frames - 1, frames)  # a truncated file should fail now, not hours in
    else:
        frames = _count_frames(files, chosen)
    return Recording(
        fs=settle_rate(rates[chosen[0]], fs),
        leads=tuple(names[index] for index in chosen),
        length=frames * frame_samples,
        source=partial(_read_samples, files, chosen, frame_samples),
        start=header.base_datetime,
        files=tuple(files.values()),
    )


def read_header(path: Path) -> Any:
    import wfdb

    with reading(path):
        require_content(path)
        with parsing("WFDB header"), _as_wfdb_expects({_header_name(path): path}) as header:
            return wfdb.read_header(header)


def _header_name(path: Path) -> str:
    return f"{path.stem}.hea"


def _locate(header: Path, names: list[str]) -> dict[str, Path]:
    files = {}
    for name in dict.fromkeys(names):
        if (file := beside(header, name)) is None:
            raise InputError(f"the record needs {name}, which is missing; put it beside the header")
        files[name] = file
    return files


@contextmanager
def _as_wfdb_expects(files: _Files) -> Iterator[Path]:
    """Yield the header, in a folder of links if wfdb would miss a file or see a pattern in the path."""
    header_name, header = next(iter(files.items()))
    header = header.absolute()
    is_plain = not re.search(r"::|[*?[]", str(header))
    if is_plain and all(file.name == Path(name).name for name, file in files.items()):
        yield header
        return
    with TemporaryDirectory() as folder:
        for name, file in files.items():
            Path(folder, "_main.hea" if name == header_name else Path(name).name).symlink_to(file.absolute())
        yield Path(folder, "_main.hea")


def _count_frames(files: _Files, channels: list[int]) -> int:
    """For a header that does not tell. Searching for the last frame spares reading them all."""

    def is_past_the_end(frame: int) -> bool:
        try:
            _read_frames(files, channels, frame, frame + 1)
        except InputError:
            return True
        return False

    _read_frames(files, channels, 0, 1)
    return bisect(range(2**36), False, key=is_past_the_end)


def _read_samples(files: _Files, channels: list[int], per_frame: int, start: int, stop: int) -> NDArray[Any]:
    first, skipped = divmod(start, per_frame)
    return _read_frames(files, channels, first, -(-stop // per_frame))[:, skipped : skipped + stop - start]


def _read_frames(files: _Files, channels: list[int], start: int, stop: int) -> NDArray[Any]:
    import wfdb

    with reading(next(iter(files.values()))), parsing("WFDB signal"), _as_wfdb_expects(files) as header:
        record = wfdb.read_record(header, layout="expanded", start=start, stop=stop, channels=channels)
        return np.stack(record.signals.values)
