"""What a worker process does, on this machine or on a cluster's."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from metalgo.errors import MetalgoError
from metalgo_kit.streams import held_warnings, prepare_streams

T = TypeVar("T")
R = TypeVar("R")

# Each library reads its variable as it loads. ONNX Runtime, Tesseract and the codecs are told where called.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "TIFFFILE_NUM_THREADS",
)
ONE_THREAD = dict.fromkeys(THREAD_VARIABLES, "1")


class WorkerDied(MetalgoError):
    """The process that worked on an item crashed or was killed, and again when the item ran alone."""

    def __str__(self) -> str:
        return "its worker process died; check that the input is sound and fits in memory"


class Answer(NamedTuple, Generic[R]):
    """What came of the item at `place`, and the warnings that a worker leaves to its parent to show."""

    place: int
    result: R | WorkerDied
    warnings: tuple[str, ...] = ()


def start_worker(parent: int) -> None:
    """Work with one thread, and only while `parent` lives."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not pass this on from the parent
    os.environ.setdefault("PYTHONFAULTHANDLER", "")  # a crash is reported by name, not as a stack dump
    os.environ.update(ONE_THREAD)
    gc.set_threshold(20_000)  # or the imports to come are searched for garbage again and again
    prepare_streams()
    if os.name == "posix":
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def answer(function: Callable[[T], R], place: int, item: T, folder: Path) -> Answer[R]:
    """Work in the caller's `folder`, so that its relative paths hold."""
    os.chdir(folder)
    with held_warnings() as warnings:
        result = call(function, item)
    _set_libraries_aside()
    return Answer(place, result, tuple(warnings))


def call(function: Callable[[T], R], item: T) -> R:
    with redirect_stdout(sys.stderr):  # what an engine prints is not the command's result
        return function(item)


@cache
def _set_libraries_aside() -> None:
    """Once an item has loaded them. Otherwise joblib would search their objects for garbage every second."""
    gc.collect()
    gc.freeze()


def _exit_with(parent: int) -> None:
    """Otherwise the workers of a killed command work on, and hold its pipes open for minutes."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)
