"""Checks, made before any work, that writing a file will succeed and destroy nothing."""

import os
from collections.abc import Iterable
from pathlib import Path

from metalgo.errors import UsageError


def check_outputs(*outputs: Path | None, inputs: Iterable[Path], force: bool) -> None:
    """Guard a command's output files, such as its `-o` and `--report`; None stands for one not asked for.

    An output is never an input, a folder or another output, and replaces a file only with `force`.
    """
    files = [path for path in outputs if path is not None]
    check_apart(files, inputs)
    for path in files:
        check_replaceable(path, force=force)


def check_apart(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input or another output, under whatever name."""
    roles = dict.fromkeys(map(_identity, inputs), "an input")
    for path in outputs:
        if (identity := _identity(path)) in roles:
            raise UsageError(f"{path} is {roles[identity]}, which is never overwritten; write elsewhere")
        roles[identity] = "another output"


def check_replaceable(path: Path, *, force: bool) -> None:
    """Refuse a path that cannot be written, or, without `force`, one where a file is."""
    check_writable(path.parent)
    if path.is_dir():
        raise UsageError(f"a file must be written at {path}, but that is a folder; write elsewhere")
    if os.path.lexists(path) and not force:
        raise UsageError(f"{path} is in the way; add --force to replace it, or write elsewhere")


def check_writable(folder: Path) -> None:
    """Refuse a folder that can neither be written to nor made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise UsageError(f"outputs need a folder, and {nearest} is not one; write elsewhere")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UsageError(f"cannot write in {nearest}; change its permissions, or write elsewhere")


def _identity(path: Path) -> tuple[int, int] | str:
    """What all names of one file share, through links and on case-insensitive file systems."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
