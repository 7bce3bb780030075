"""Time `run` with one job and with two, start-up included, on copies of the bundled samples.

python -m scripts.core.jobs_benchmark [APP...] [--times N]

It takes about two minutes, and needs a quiet machine.
With one job, more CPU time than wall time betrays extra threads.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from metalgo_ecg import open_recording
from metalgo_kit.apps import sample_folder
from metalgo_kit.workers import THREAD_VARIABLES

# The number of inputs, and the options.
BATCHES = {
    "ecg": (48, ["--fs", "250"]),
    "seg": (192, ["--preset", "nuclei"]),
    "ocr": (8, []),
    "compress": (150, ["--each", "30kB"]),
    "table": (12, ["--profile", "pumps.profile"]),
}
IMAGES = {"seg": "nuclei/images/crowded.png", "ocr": "book.png", "compress": "coffee.jpg"}
ECG_MINUTES = 30
TABLE_ROWS = 20_000


def timed(*arguments: object) -> tuple[float, float]:
    """Wall and CPU seconds of a command, without this shell's settings for threads and memory."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in THREAD_VARIABLES and not name.startswith("MALLOC_")
    }
    start, before = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, "-m", "metalgo_kit", *map(str, arguments), "--quiet"]
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(os.times()[2:4]) - before


def make_input(app: str) -> Path:
    """An input of ordinary size: a sample as it is, or repeated to the length of a real one."""
    samples = sample_folder(app)
    if app == "ecg":
        minute = open_recording(samples / "resting.hea").read(0, 15_000)
        np.save(path := Path("record.npy"), np.tile(minute, ECG_MINUTES).T.astype(np.float32))
    elif app == "table":
        timed("table", "fit", samples / "pumps.csv", "--target", "state", "-o", "pumps.profile")
        header, *rows = (samples / "pumps.csv").read_text().splitlines(keepends=True)
        (path := Path("pumps.csv")).write_text("".join([header, *islice(cycle(rows), TABLE_ROWS)]))
    else:
        path = samples / IMAGES[app]
    return path


def measure(app: str, times: int) -> str:
    copies, options = BATCHES[app]
    copies *= times
    sample = make_input(app)
    Path("in").mkdir()
    for number in range(copies):
        shutil.copy(sample, f"in/{number}{sample.suffix}")
    timed(app, "run", sample, "-o", "warm", *options)  # fills the caches of compiled code
    (one, cpu_one), (two, cpu_two) = (
        timed(app, "run", "in", "-o", f"out{jobs}", "--jobs", jobs, *options) for jobs in (1, 2)
    )
    return f"| {app} | {copies} | {one:.1f} ({cpu_one:.1f}) | {two:.1f} ({cpu_two:.1f}) | {one / two:.2f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", default=BATCHES, metavar="APP")
    parser.add_argument("--times", type=int, default=1, help="make each batch this many times as long")
    arguments = parser.parse_args()
    print("| App | Inputs | One job, s (CPU) | Two jobs, s (CPU) | Speed-up |\n|---|---|---|---|---|")
    for app in arguments.apps:
        with TemporaryDirectory() as scratch, chdir(scratch):
            print(measure(app, arguments.times), flush=True)
