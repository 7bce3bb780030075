"""Stops a process at an exact step of real work, if its working folder holds a file that asks for that.

`pause-at` holds a pattern, and the process waits before it moves a file to a path that matches. With
`crash`, a worker dies on opening the input `b`. With `kill-workers`, it takes its Dask worker along. With
`kill-worker`, that happens once: at `b`, or else as a worker starts its second item.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path


def spring_traps(event, arguments):
    if event == "os.rename" and (trap := Path("pause-at")).exists():
        if Path(os.fsdecode(arguments[1])).match(trap.read_text()):
            trap.replace("paused")
            while Path("paused").exists():
                time.sleep(0.02)
    elif event == "open" and IS_WORKER and Path(str(arguments[0])).match("b.*"):
        if claimed("kill-worker") or Path("kill-workers").exists():
            die_with_parent()
        if Path("crash").exists():
            os._exit(9)
    elif event == "os.chdir" and IS_WORKER and claimed("kill-worker"):  # found only once in the folder
        die_with_parent()


def claimed(trap):
    """True for only one of the processes that ask."""
    with suppress(FileNotFoundError):
        Path(trap).unlink()
        return True
    return False


def die_with_parent():
    os.kill(PARENT, signal.SIGKILL)
    os._exit(9)


IS_WORKER = any("popen_loky" in argument for argument in sys.orig_argv)
PARENT = os.getppid()
sys.addaudithook(spring_traps)
