"""Plain text on stdout and stderr, whatever their encoding and whether or not anyone still reads them."""

import io
import json
import math
import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, is_dataclass
from typing import IO, Any

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

_shown: dict[str, None] = {}  # this command's warnings, in order
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


def prepare_streams() -> None:
    """Escape the characters that the console lacks, and show Python's warnings as one line each."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.showwarning = _show_warning
    _shown.clear()


def printable(text: str) -> str:
    """`text` on one line, with escapes for control characters and for the undecodable bytes of file names."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str) -> None:
    """Print a result."""
    _write(sys.stdout, text)


def say_json(result: object) -> None:
    """Print a result for programs. It, or each row of a list, gets the command's warnings so far."""
    content = plain(result)
    for row in content if isinstance(content, list) else [content]:
        row["warnings"] = list(dict.fromkeys([*row.get("warnings", ()), *_shown]))
    say(json.dumps(content, indent=2))


def note(text: str) -> None:
    """Print news of progress."""
    _write(sys.stderr, text)


def warn(text: str) -> None:
    """Print a warning, once however often it arises, and keep it for `say_json`."""
    if (held := _held.get()) is not None:
        held.append(text)
    elif text not in _shown:
        _shown[text] = None
        note(f"warning: {text}")


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect warnings, Python's too, instead of printing them."""
    held: list[str] = []
    token = _held.set(held)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield held
    finally:
        _held.reset(token)


def complain(text: str) -> None:
    note(f"error: {text}")


def plain(value: Any) -> Any:
    """`value` in JSON's own types: dataclasses become objects, arrays lists, and NaN null."""
    if is_dataclass(value) and not isinstance(value, type):
        return plain(asdict(value))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    match value:
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case os.PathLike():
            return os.fspath(value)
        case float() if not math.isfinite(value):
            return None
    return value


def silence(stream: IO[str]) -> None:
    """Discard whatever else is written to a stream whose reader has left, so that the work goes on."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _show_warning(message: Warning | str, *where: object, **details: object) -> None:
    warn(str(message))


def _write(stream: IO[str], text: str) -> None:
    try:
        print(*map(printable, text.split("\n")), sep="\n", file=stream, flush=True)
    except BrokenPipeError:
        silence(stream)
