"""Calling a function on many items: in this process, in worker processes, or on a cluster."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from metalgo.errors import MetalgoError
from metalgo_kit.streams import warn
from metalgo_kit.terminal import with_progress
from metalgo_kit.workers import Answer, WorkerDied, answer, call, start_worker

__all__ = ["WorkerDied", "as_completed", "parallel_map", "shared_folder"]

T = TypeVar("T")
R = TypeVar("R")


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
    function: Callable[[T], R],
    items: Sequence[T],
    *,
    jobs: int | None,
    label: str,
    quiet: bool,
    size: Callable[[T], float] = lambda item: 0,
) -> Iterator[tuple[int, R | WorkerDied]]:
    """Yield each item's index and result as it is ready. An exception in `function` ends the whole run.

    Workers take the items of greatest `size` first, so that none is left alone with a long one at the end.
    Under `--scheduler` or `joblib.parallel_config(backend="dask")` the workers are those of the cluster.
    """
    largest_first = dict(sorted(enumerate(items), key=lambda pair: -size(pair[1])))
    if client := _cluster():
        from metalgo_kit.cluster import on_cluster

        answers = on_cluster(client, function, largest_first, jobs)
    elif len(items) > 1 and (workers := min(jobs or _cores(), len(items))) > 1:
        answers = _in_workers(function, largest_first, workers)
    else:
        answers = _in_process(function, items, jobs)
    for index, result, remarks in with_progress(answers, len(items), label, quiet=quiet):
        for remark in remarks:
            warn(remark)
        yield index, result


def shared_folder() -> Path | None:
    """Where to make temporary files that workers use too. None means that the system's place will do."""
    return Path.cwd() if _cluster() else None


def _cluster() -> Any:
    if "distributed" not in sys.modules:  # then nobody has a client, and the import is spared
        return None
    from metalgo_kit.cluster import active_client

    return active_client()


def _cores() -> int:
    from joblib import cpu_count  # work that stays in this process does without joblib's import

    return int(cpu_count())


def _in_process(function: Callable[[T], R], items: Sequence[T], jobs: int | None) -> Iterator[Answer[R]]:
    with _thread_pools(len(sys.modules)).limit(limits=jobs) if jobs else nullcontext():
        for index, item in enumerate(items):
            yield Answer(index, call(function, item))


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the pools means scanning every loaded library, and only an import brings a new one."""
    return ThreadpoolController()


def _in_workers(function: Callable[[T], R], pending: dict[int, T], workers: int) -> Iterator[Answer[R]]:
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    while pending:
        try:
            for done in _in_pool(function, pending.copy(), workers):
                del pending[done.place]
                yield done
        except TerminatedWorkerError:
            # One death ends the whole pool. The oldest items were running: alone, each shows if it was why.
            for index in list(islice(pending, workers)):
                try:
                    yield from _in_pool(function, {index: pending.pop(index)}, workers)
                except TerminatedWorkerError:
                    yield Answer(index, WorkerDied())


def _in_pool(function: Callable[[T], R], items: Mapping[int, T], workers: int) -> Iterator[Answer[R]]:
    from joblib import Parallel, delayed, parallel_config

    # joblib replaces a worker that has grown, as after a large input. No work is lost by that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    with parallel_config("loky", inner_max_num_threads=1, initializer=start_worker, initargs=(os.getpid(),)):
        pool = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    with _interrupts_ignored():
        answers = pool(delayed(answer)(function, index, item, Path.cwd()) for index, item in items.items())
    try:
        for done in answers:  # noqa: UP028 (`yield from` would close `answers` unfiltered)
            yield done
    finally:
        with warnings.catch_warnings(action="ignore"):  # stopping early, joblib warns of unused results
            answers.close()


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
