"""What holds while a command runs: where its work goes, how many threads it has, and how it stops."""

import os
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib.util import find_spec

from metalgo.errors import UsageError
from metalgo_kit.exits import Terminated
from metalgo_kit.options import COMMON, Common
from metalgo_kit.workers import THREAD_VARIABLES


@contextmanager
def invoked(arguments: Iterable[object]) -> Iterator[None]:
    """Honour the common options among a command's `arguments` that no app need know of."""
    common = next((argument for argument in arguments if isinstance(argument, Common)), COMMON)
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _terminate))
        if common.jobs:
            # threadpoolctl reaches only the libraries that are loaded, and most load during the work.
            for name in set(THREAD_VARIABLES) - set(os.environ):
                os.environ[name] = "1"
                stack.callback(os.environ.pop, name, None)
        if common.scheduler:
            stack.enter_context(_connected(common.scheduler))
        yield


def _terminate(*signal_and_frame: object) -> None:
    raise Terminated


def _connected(address: str) -> AbstractContextManager[None]:
    if not find_spec("distributed"):
        raise UsageError("--scheduler needs Dask, which is not installed; install metalgo's `cluster` extra")
    from metalgo_kit.cluster import connected

    return connected(address)
