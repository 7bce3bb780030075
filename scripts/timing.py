"""Processor time, which other work on the machine disturbs less than it does the clock."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from tempfile import TemporaryFile
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int | None = None


def cpu_seconds() -> float:
    """The time used so far by this process and by its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def timed(function: Callable[..., Result], *arguments: Any, **options: Any) -> tuple[Result, float]:
    """Return the result of a call, and its seconds."""
    started = cpu_seconds()
    return function(*arguments, **options), cpu_seconds() - started


def process_cost(command: Sequence[object], **options: Any) -> Cost:
    """Run a program on Linux. Its peak memory is never given as less than the caller's own."""
    words = list(map(str, command))
    with TemporaryFile() as errors:
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise subprocess.CalledProcessError(process.returncode, words, stderr=errors.read())
    return Cost(usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss)
