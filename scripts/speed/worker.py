"""One side of a call, in a process of its own: `python -m scripts.speed.worker CALL SIDE`.

It makes the call in each folder named on stdin, and prints the seconds of the call and of its own life.
"""

import os
import sys
from contextlib import redirect_stdout
from functools import cache
from tempfile import TemporaryDirectory

from scripts.speed.cases import CALLS
from scripts.timing import cpu_seconds, timed


def main(name: str, side: str) -> None:
    (call,) = (call for call in CALLS if call.name == name)
    prepare = call.peers.get(side, call.ours)
    job_in = cache(lambda folder: prepare())
    for folder in map(str.strip, sys.stdin):
        os.chdir(folder)
        with TemporaryDirectory() as empty, redirect_stdout(sys.stderr):
            os.environ["METALGO_CACHE"] = empty
            _, seconds = timed(job_in(folder))
        print(seconds, cpu_seconds(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
