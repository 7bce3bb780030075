"""Time `run` with one job and with two, start-up included, on copies of the bundled samples.

python -m scripts.core.jobs_benchmark [APP...]

Use a quiet machine. With one job, more CPU time than wall time betrays extra threads.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from metalgo_kit.apps import sample_folder
from metalgo_kit.workers import THREAD_VARIABLES

# The sample, its number of copies, and the options.
BATCHES = {
    "seg": ("nuclei/images/crowded.png", 60, ["--preset", "nuclei"]),
    "ocr": ("book.png", 12, []),
    "compress": ("coffee.jpg", 16, ["--each", "30kB"]),
}


def timed(*arguments: object) -> tuple[float, float]:
    """Wall and CPU seconds of a command, without any limits on threads that this shell has set."""
    environment = {name: value for name, value in os.environ.items() if name not in THREAD_VARIABLES}
    start, before = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, "-m", "metalgo_kit", *map(str, arguments), "--quiet"]
    subprocess.run(command, env=environment, check=True)
    return time.perf_counter() - start, sum(os.times()[2:4]) - before


def measure(app: str, folder: Path) -> str:
    name, copies, options = BATCHES[app]
    sample, inputs = sample_folder(app) / name, folder / "in"
    inputs.mkdir()
    for number in range(copies):
        shutil.copy(sample, inputs / f"{number}{sample.suffix}")
    timed(app, "run", sample, "-o", folder / "warm", *options)  # fills the caches of compiled code
    (one, cpu_one), (two, cpu_two) = (
        timed(app, "run", inputs, "-o", folder / f"out{jobs}", "--jobs", jobs, *options) for jobs in (1, 2)
    )
    return f"| {app} | {copies} | {one:.1f} ({cpu_one:.1f}) | {two:.1f} ({cpu_two:.1f}) | {one / two:.2f} |"


if __name__ == "__main__":
    print("| App | Inputs | One job, s (CPU) | Two jobs, s (CPU) | Speed-up |\n|---|---|---|---|---|")
    for app in sys.argv[1:] or BATCHES:
        with TemporaryDirectory() as scratch:
            print(measure(app, Path(scratch)), flush=True)
