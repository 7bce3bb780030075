"""Turning what goes wrong while reading into errors that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from metalgo.errors import InputError, MetalgoError

COPY_AGAIN = "copy or export it again"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Start every `InputError` with `path`, and report the system's refusals likewise."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise InputError(f"{path}: {error}") from error.__cause__
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}; check the path and its permissions") from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Wrap a call to a parser: on damaged input, libraries raise errors of every type."""
    try:
        yield
    except (MetalgoError, MemoryError, PermissionError, Warning):
        raise
    except Exception as error:
        raise InputError(
            f"this is no {kind}, or it is damaged or truncated ({error}); {COPY_AGAIN}"
        ) from error


def require_content(path: Path) -> None:
    if path.is_dir():
        raise InputError("this is a folder; name a file in it")
    if path.stat().st_size == 0:
        raise InputError(f"the file is empty; {COPY_AGAIN}")
