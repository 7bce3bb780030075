"""What a Dask worker does with an item: hand it to a process like those of a local run.

Dask's workers outlive commands, and run tasks as threads of one process. A process for each thread and
caller has the caller's working folder and today's version of its modules, uses one core, is safe for
libraries that threads cannot share, and can crash without taking the Dask worker with it.
"""

import multiprocessing
import os
import pickle
import socket
import threading
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.process_executor import TerminatedWorkerError

from metalgo.errors import UsageError
from metalgo_kit.workers import ONE_THREAD, start_worker

_IDLE_SECONDS = 60


@dataclass(frozen=True)
class Caller:
    """The client that sends work, its version of metalgo, and its working folder."""

    client: str
    version: str
    folder: str

    def check_worker(self) -> None:
        worker = f"the worker on {socket.gethostname()}"
        if (installed := version("metalgo")) != self.version:
            raise UsageError(
                f"{worker} must have metalgo {self.version}, not {installed}; install that there"
            )
        if not Path(self.folder).is_dir():
            raise UsageError(f"{worker} cannot see the working folder {self.folder}; work in a shared folder")


class _Child(threading.local):
    """The process of one of the Dask worker's threads."""

    caller: Caller | None = None
    executor: Any = None

    def start(self, caller: Caller) -> None:
        caller.check_worker()
        if self.executor:
            self.executor.shutdown(kill_workers=True)
        # Dask makes its worker a daemon, and daemons may have no children.
        multiprocessing.current_process().daemon = False
        self.executor = ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=start_worker, initargs=(os.getpid(),), env=ONE_THREAD
        )
        self.caller = caller


_child = _Child()


def relay(caller: Caller, work: bytes) -> bytes | None:
    """Call the pickled `work`, and return its pickled result or error, or None if its process dies."""
    if _child.caller != caller:
        _child.start(caller)
    try:
        reply: bytes = _child.executor.submit(_do, work).result()
    except TerminatedWorkerError:
        _child.caller = None
        return None
    return reply


def _do(work: bytes) -> bytes:
    function = pickle.loads(work)
    try:
        outcome = function()
    except Exception as error:
        outcome = error
    return bytes(cloudpickle.dumps(outcome))
