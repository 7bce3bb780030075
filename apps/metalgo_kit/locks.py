"""Taking turns with other runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from metalgo_kit.streams import note


@contextmanager
def locked(file: Path, folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the lock `file`, which guards the work in `folder`. The lock dies with its process.

    If another process has it, say so and `wait` for that, or raise `TimeoutError`.
    """
    from filelock import FileLock, Timeout  # help does without it

    lock = FileLock(file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise
        note(f"Waiting for another run to finish in {folder}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
