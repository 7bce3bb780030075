"""Calling a function on many items, in worker processes where that helps."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from typing import TypeVar

from threadpoolctl import threadpool_limits

from metalgo.errors import MetalgoError
from metalgo_kit.streams import prepare_streams
from metalgo_kit.terminal import with_progress

T = TypeVar("T")
R = TypeVar("R")


class WorkerDied(MetalgoError):
    """The process that worked on an item crashed or was killed, and again when the item ran alone."""

    def __init__(self) -> None:
        super().__init__("its worker process died; check that the input is sound and fits in memory")


def parallel_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    jobs: int | None = None,
    label: str = "Working",
    quiet: bool = False,
) -> list[R]:
    """`[function(item) for item in items]` on `jobs` cores (default: all), under a progress bar."""
    items = list(items)
    results = {}
    for index, result in as_completed(function, items, jobs=jobs, label=label, quiet=quiet):
        if isinstance(result, WorkerDied):
            raise MetalgoError(f"item {index + 1} of {len(items)}, {items[index]!s:.200}: {result}")
        results[index] = result
    return [results[index] for index in range(len(items))]


def as_completed(
    function: Callable[[T], R], items: Sequence[T], *, jobs: int | None, label: str, quiet: bool
) -> Iterator[tuple[int, R | WorkerDied]]:
    """Yield each item's index and result as it is ready. An exception in `function` ends the whole run."""
    workers = min(jobs or _cores(), len(items)) if len(items) > 1 else 1
    results = _in_workers(function, items, workers) if workers > 1 else _in_process(function, items, jobs)
    return with_progress(results, len(items), label, quiet=quiet)


def _cores() -> int:
    from joblib import cpu_count  # work that stays in this process does without joblib's import

    return int(cpu_count())


def _in_process(function: Callable[[T], R], items: Sequence[T], jobs: int | None) -> Iterator[tuple[int, R]]:
    with threadpool_limits(jobs):
        for index, item in enumerate(items):
            yield _call(function, index, item)


def _in_workers(
    function: Callable[[T], R], items: Sequence[T], workers: int
) -> Iterator[tuple[int, R | WorkerDied]]:
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    pending = dict(enumerate(items))
    while pending:
        try:
            for index, result in _in_pool(function, pending.copy(), workers):
                del pending[index]
                yield index, result
        except TerminatedWorkerError:
            # One death ends the whole pool. The oldest items were running: alone, each shows if it was why.
            for index in list(islice(pending, workers)):
                try:
                    yield from _in_pool(function, {index: pending.pop(index)}, workers)
                except TerminatedWorkerError:
                    yield index, WorkerDied()


def _in_pool(function: Callable[[T], R], items: Mapping[int, T], workers: int) -> Iterator[tuple[int, R]]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1, initializer=_start_worker, initargs=(os.getpid(),)):
        pool = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    with _interrupts_ignored():
        results = pool(delayed(_call)(function, index, item) for index, item in items.items())
    try:
        for index, result in results:  # noqa: UP028 (`yield from` would close `results` unfiltered)
            yield index, result
    finally:
        with warnings.catch_warnings(action="ignore"):  # stopping early, joblib warns of unused results
            results.close()


def _call(function: Callable[[T], R], index: int, item: T) -> tuple[int, R]:
    with redirect_stdout(sys.stderr):  # what an engine prints is not the command's result
        return index, function(item)


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """Workers started in here ignore Ctrl-C from birth, and leave it to this process to stop them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not pass this on from the parent
    os.environ.setdefault("PYTHONFAULTHANDLER", "")  # a crash is reported by name, not as a stack dump
    prepare_streams()
    if os.name == "posix":
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """Otherwise the workers of a killed command work on, and hold its pipes open for minutes."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
