"""Folders for unfinished work. Each is locked while in use, which tells a killed run's from a live one's."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

from metalgo_kit.locks import locked
from metalgo_kit.parallel import shared_folder

_PREFIX = ".metalgo-compress-"


@contextmanager
def held(folder: Path, *, wait: bool = True) -> Iterator[Path]:
    """Have `folder` alone, with whatever a killed run left in it, and remove it afterwards.

    If another process has it, `wait` for that, or raise `TimeoutError`. A lock dies with its process.
    """
    lock = folder.with_name(f"{folder.name}.lock")
    with locked(lock, folder.parent, wait=wait):
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows removes it on release instead
                lock.unlink()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new folder for temporary files, which workers can reach. Those of killed runs go first."""
    parent = shared_folder() or Path(gettempdir())
    for lock in parent.glob(f"{_PREFIX}*.lock"):
        with suppress(OSError), held(lock.with_suffix(""), wait=False):  # in use, or another user's
            pass
    with held(parent / f"{_PREFIX}{secrets.token_hex(8)}") as folder:
        yield folder


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """A failed write names no file, but the user must know which disk is full."""
    try:
        yield
    except OSError as error:
        error.filename, error.filename2 = str(folder), None
        raise
