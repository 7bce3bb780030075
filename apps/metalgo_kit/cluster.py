"""Sending items to a Dask cluster.

They go straight to the Dask client. joblib's own Dask backend waits for ever once the scheduler gives an
item up, or the last worker leaves.
"""

import asyncio
import logging
import pickle
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import dask.config
from distributed import Client, KilledWorker, Security, get_worker, wait
from distributed.comm import connect
from joblib.parallel import get_active_backend

from metalgo.errors import MetalgoError, UsageError
from metalgo_kit.relay import Caller, relay
from metalgo_kit.streams import note
from metalgo_kit.workers import Answer, WorkerDied, answer

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_TO_CONNECT = 4
_SECONDS_WITHOUT_WORKERS = 60
_SECONDS_BETWEEN_CHECKS = 2
_FEWEST_SENT = 8  # enough for workers that join late, and to make an adaptive cluster grow

_client: ContextVar[Any] = ContextVar("client", default=None)


class ClusterError(MetalgoError):
    """The cluster cannot go on."""

    def __str__(self) -> str:
        return f"{self.args[0]}, and run the same command again to finish"


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Send the work that is started in here to the scheduler at `address`."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks of what we report
    try:
        asyncio.run(asyncio.wait_for(_greet(address), _SECONDS_TO_CONNECT))
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except Exception as error:
        raise UsageError(
            f"--scheduler needs a running Dask scheduler, and none answers at {address}; "
            "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        ) from error
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        with suppress(OSError):
            client.close()


async def _greet(address: str) -> None:
    """A client's own timeout does not cover a port that accepts the connection and then stays silent."""
    (await connect(address, **Security().get_connection_args("client"))).abort()


def active_client() -> Any:
    """The client of `connected` or of joblib's Dask backend, if there is one."""
    with suppress(ValueError):
        get_worker()
        return None  # a task that waited for others could hold the thread that they need
    return _client.get() or getattr(get_active_backend()[0], "client", None)


def on_cluster(
    client: Any, function: Callable[[T], R], items: Mapping[int, T], jobs: int | None
) -> Iterator[Answer[R]]:
    """Yield the answers as they come, with at most `jobs` items under way."""
    suspects = {}
    for done in _send(client, function, items, jobs):
        if isinstance(done.result, WorkerDied):
            suspects[done.place] = items[done.place]
        else:
            yield done
    # A worker may die of another item, or of nothing that it ran. Alone, each item shows if it was why.
    yield from _send(client, function, suspects, 1)


def _send(
    client: Any, function: Callable[[T], R], items: Mapping[int, T], jobs: int | None
) -> Iterator[Answer[R]]:
    caller = Caller(client.id, version("metalgo"), str(Path.cwd()))
    unsent, sent = iter(items.items()), dict[Any, int]()
    try:
        while True:
            with _explained(client):
                room = jobs or max(2 * sum(client.nthreads().values()), _FEWEST_SENT)
                for index, item in islice(unsent, max(room - len(sent), 0)):
                    sent[_submit(client, caller, partial(answer, function, index, item, Path.cwd()))] = index
                if not sent:
                    return
                replies = {sent.pop(future): _reply(future) for future in _finished(client, list(sent))}
            for index, reply in replies.items():
                outcome = Answer(index, WorkerDied()) if reply is None else pickle.loads(reply)
                if isinstance(outcome, BaseException):
                    raise outcome
                yield outcome
    finally:
        for future in sent:
            future.release()


def _submit(client: Any, caller: Caller, work: Callable[[], object]) -> Any:
    """As bytes, the work makes neither the scheduler nor Dask's own worker load an app."""
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        return client.submit(partial(relay, caller), cloudpickle.dumps(work), pure=False)


def _finished(client: Any, futures: list[Any]) -> list[Any]:
    while not (done := [future for future in futures if future.done()]):
        try:
            wait(futures, _SECONDS_BETWEEN_CHECKS, "FIRST_COMPLETED")
        except TimeoutError:
            if not client.nthreads():
                _await_worker(client)
    return done


def _await_worker(client: Any) -> None:
    note("Waiting for a worker to join the cluster.")
    try:
        client.wait_for_workers(1, _SECONDS_WITHOUT_WORKERS)
    except TimeoutError as error:
        raise ClusterError(
            f"the cluster has had no worker for {_SECONDS_WITHOUT_WORKERS} s; start one with `dask worker`"
        ) from error


def _reply(future: Any) -> bytes | None:
    with suppress(KilledWorker):
        reply: bytes | None = future.result()
        return reply
    return None


@contextmanager
def _explained(client: Any) -> Iterator[None]:
    """The work's own errors come back as replies, so whatever is raised in here is the cluster's."""
    try:
        yield
    except MetalgoError:
        raise
    except Exception as error:
        if isinstance(error, OSError | CancelledError) or client.status != "running":
            raise ClusterError("the connection to the scheduler is lost; start the scheduler") from error
        raise ClusterError(
            f"the cluster cannot run the work ({type(error).__name__}: {error}); "
            "install the same metalgo for the scheduler and every worker"
        ) from error
