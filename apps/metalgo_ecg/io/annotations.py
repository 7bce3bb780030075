"""Beat annotations: reading them from any of their formats, and writing them as WFDB."""

import math
import re
from array import array
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.errors import InputError, UsageError
from metalgo.files import StrPath, atomic_path
from metalgo_ecg.io.beat_lists import BEAT_SYMBOLS, SYMBOLS, Marks, read_beat_list, refuse_milliseconds
from metalgo_ecg.io.companions import beside
from metalgo_ecg.io.wfdb_records import read_header
from metalgo_kit.failures import COPY_AGAIN, parsing, reading, require_content
from metalgo_kit.text import UTF16_MARKS

_END_OF_FILE = b"\0\0"
_SKIP, _AUX = 59, 63
# WFDB's codes, from 1. Two are unassigned.
_CODES = {symbol: code for code, symbol in enumerate('NLRaVFJASEj/Q~ | sT*D"=pB^t+u?![]en@xf()r', 1)}
_OVERRUN_S = 5
_PLAIN_NAME = "beats.qrs"  # wfdb refuses many file names, so it only ever sees this one


@dataclass(frozen=True, eq=False)
class Annotations:
    """The beats marked in a recording.

    Attributes
    ----------
    times_s
        The time of each beat, sorted.
    symbols
        The WFDB symbol of each beat; `N` where the file has no types.
    unscored
        (n, 2), the start and end in seconds of each stretch from `[` to `]`, or to infinity.
    fs
        The rate at which the file counts samples, if known.
    """

    times_s: NDArray[np.float64]
    symbols: NDArray[np.str_]
    unscored: NDArray[np.float64]
    fs: float | None

    def check_within(self, duration_s: float, what: str) -> None:
        """Refuse beats that lie well past the end of their recording. `what` names them in the message."""
        if len(self.times_s) and self.times_s[-1] > duration_s + _OVERRUN_S:
            raise InputError(
                f"{what} run to {self.times_s[-1]:.0f} s, but the recording ends at {duration_s:.0f} s; "
                "check that they belong together and share a rate, and head milliseconds time_ms"
            )


def read_annotations(path: StrPath, *, fs: float | None = None) -> Annotations:
    """Read a WFDB annotation file, or a text list of beat samples or times.

    Samples are counted at the rate that the file states, else that of the header beside it, else `fs`.
    """
    path = Path(path)
    if fs is not None:
        _check_rate(fs)
    with reading(path):
        require_content(path)
        content = path.read_bytes()
        marks = read_beat_list(content) if _is_text(path, content) else _decode_wfdb(content)
        rate = marks.fs or _header_rate(path) or fs
        if rate is None and not marks.in_seconds and marks.positions.size:
            raise InputError(
                "the beats are in samples, and no header beside them tells the rate; give --fs HZ"
            )
        if rate:
            refuse_milliseconds(marks, rate)

    order = np.argsort(marks.positions, kind="stable")
    times = marks.positions[order].astype(np.float64) / (1 if marks.in_seconds else rate or 1)
    symbols = marks.symbols[order]
    is_beat = np.isin(symbols, BEAT_SYMBOLS)
    return Annotations(times[is_beat], symbols[is_beat], _unscored(times, symbols), rate and float(rate))


def write_qrs(path: StrPath, samples: ArrayLike, fs: float, symbols: ArrayLike | None = None) -> None:
    """Write beats, atomically, as a WFDB annotation file that states its rate. Symbols default to `N`."""
    _check_rate(fs)
    samples = np.asarray(samples)
    symbols = np.full(samples.shape, "N") if symbols is None else np.asarray(symbols, str)
    if samples.ndim != 1 or symbols.shape != samples.shape:
        raise UsageError(f"give 1-D samples and a symbol for each, not {samples.shape} and {symbols.shape}")
    if (wrong := samples[~np.isfinite(samples) | (samples < 0) | (samples != np.rint(samples))]).size:
        raise UsageError(
            f"samples must be whole numbers from 0, not {wrong[0]}; round times multiplied by fs"
        )
    if unknown := set(symbols.tolist()) - (set(SYMBOLS) & set(_CODES)):
        raise UsageError(f"symbols must be WFDB's, such as {' '.join(BEAT_SYMBOLS)}, not {min(unknown)!r}")

    order = np.argsort(samples, kind="stable")
    with atomic_path(path) as draft:
        draft.write_bytes(_encode_wfdb(samples[order].astype(np.int64), symbols[order], fs))


def _encode_wfdb(samples: NDArray[np.int64], symbols: NDArray[np.str_], fs: float) -> bytes:
    """Each mark is a word of its code and the samples since the last. wfdb is slow to import for this."""
    note = f"## time resolution: {float(fs)!r}".removesuffix(".0").encode()
    words = array("H", [_CODES['"'] << 10, _AUX << 10 | len(note)])
    words.extend(np.frombuffer(note + b"\0" * (len(note) % 2), "<u2").tolist())
    for step, symbol in zip(np.diff(samples, prepend=0).tolist(), symbols.tolist(), strict=True):
        while step >= 1 << 10:
            skipped = min(step, 2**31 - 1)
            words.extend([_SKIP << 10, *divmod(skipped, 1 << 16)])
            step -= skipped
        words.append(_CODES[symbol] << 10 | step)
    return np.array(words, "<u2").tobytes() + _END_OF_FILE


def _check_rate(fs: float) -> None:
    if not 0 < fs < math.inf:
        raise UsageError(f"the sampling rate must be a positive number of samples a second, not {fs!r}")


def _is_text(path: Path, content: bytes) -> bool:
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return True
    is_marked = content.startswith(UTF16_MARKS) and not content.endswith(_END_OF_FILE)
    return is_marked or not re.search(rb"[\0-\x08]", content)


def _decode_wfdb(content: bytes) -> Marks:
    import wfdb

    if not content.endswith(_END_OF_FILE):
        raise InputError(
            f"this is no WFDB annotation file, or it is truncated: it has no end mark; {COPY_AGAIN}"
        )
    with TemporaryDirectory() as folder, parsing("WFDB annotation file"):
        Path(folder, _PLAIN_NAME).write_bytes(content)
        marks = wfdb.read_annotations(Path(folder, _PLAIN_NAME))
    return Marks(marks.sample, np.array(marks.symbol, str), fs=marks.fs)


def _header_rate(path: Path) -> float | None:
    record = re.sub(r"\.(beats|truth)$", "", path.stem, flags=re.IGNORECASE)
    header = beside(path, f"{record}.hea")
    return None if header is None else float(read_header(header).fs)


def _unscored(times: NDArray[np.float64], symbols: NDArray[np.str_]) -> NDArray[np.float64]:
    edges: list[float] = []
    for index in np.flatnonzero(np.isin(symbols, ("[", "]"))):
        if symbols[index] == "[]"[len(edges) % 2]:
            edges.append(times[index])
    return np.array(edges + [math.inf] * (len(edges) % 2), np.float64).reshape(-1, 2)
