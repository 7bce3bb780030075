"""The disk cache of engine outputs. It is private to its user, and safe to delete at any time."""

import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from metalgo.files import atomic_path

MAX_BYTES = 2_000_000_000
_SUFFIX = ".outputs"


def folder() -> Path:
    return Path(os.environ.get("METALGO_CACHE") or user_cache_path("metalgo"))


def load(key: str) -> Any:
    """Return what was stored, or None if it is absent or unreadable."""
    path = folder() / f"{key}{_SUFFIX}"
    with suppress(
        Exception
    ):  # a damaged or outdated entry can raise anything, and is simply worked out again
        value = pickle.loads(path.read_bytes())
        path.touch()
        return value
    return None


def store(key: str, value: Any) -> None:
    """Store `value`, unless the disk is full or read-only, or the value cannot be pickled."""
    with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_path(folder() / f"{key}{_SUFFIX}") as draft:
            draft.write_bytes(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def trim(max_bytes: int = MAX_BYTES) -> None:
    """Delete the least recently used entries until the rest fit."""
    with suppress(OSError):  # another process may be trimming too
        entries = [(path.stat(), path) for path in folder().glob(f"*{_SUFFIX}")]
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            max_bytes -= status.st_size
            if max_bytes < 0:
                path.unlink()
