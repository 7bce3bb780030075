"""Timing the sides of a case in turns, in child processes. This one stays small: see `process_cost`."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE, CalledProcessError, Popen
from tempfile import TemporaryDirectory, TemporaryFile

from scripts.peers import PACKAGES, SOURCES, python_with
from scripts.public_data import ROOT
from scripts.speed.cases import Call, Command
from scripts.speed.sizes import SIZES
from scripts.timing import Cost, process_cost

OURS = "metalgo"
ENOUGH_S = 1.5  # no further turn starts once the sides have used this much
ENVIRONMENT = os.environ | {
    "PYTHONPATH": SOURCES,
    **dict.fromkeys(("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS"), "1"),
}
_PROGRAMS = {"ImageMagick": "convert", "Tesseract": "tesseract"}
_MODULES = {"NeuroKit2": "neurokit2", "RapidOCR": "rapidocr"}
_LAUNCHERS = {"metalgo": [str(Path(sys.executable).with_name("metalgo"))], "python": [sys.executable]}

Costs = dict[str, Cost]
Results = Iterator[tuple[str, Costs]]


@cache
def interpreter(side: str) -> Path | None:
    """The Python for a side, or None if the side is missing."""
    if side.lower() in PACKAGES:
        try:
            return python_with(side.lower())
        except CalledProcessError:
            return None
    if side in _PROGRAMS and not shutil.which(_PROGRAMS[side]):
        return None
    return None if side in _MODULES and not find_spec(_MODULES[side]) else Path(sys.executable)


def in_turns(sides: Mapping[str, Callable[[], Cost]], turns: int) -> Costs:
    """Each side's least cost."""
    taken: list[Costs] = []
    while len(taken) < turns and sum(cost.seconds for turn in taken for cost in turn.values()) < ENOUGH_S:
        taken.append({side: measure() for side, measure in sides.items()})
    return {side: min(turn[side] for turn in taken) for side in sides}


def run(line: str, folder: Path) -> Cost:
    """Run a command line on the inputs in a folder, with a new place for output and no cached results."""
    with TemporaryDirectory() as scratch:
        program, *words = (
            word.format(out=Path(scratch, "out"), size=SIZES[folder.name]) for word in line.split()
        )
        environment = ENVIRONMENT | {"METALGO_CACHE": str(Path(scratch, "cache"))}
        return process_cost([*_LAUNCHERS.get(program, [program]), *words], cwd=folder, env=environment)


def race_command(case: Command, settings: Sequence[str], home: Path, turns: int) -> Results:
    lines = {OURS: f"metalgo {case.name} {case.arguments}", **case.peers}
    if case.before:
        run(f"metalgo {case.before}", home / "small")
    for size in settings:
        sides = {side: partial(run, line, home / size) for side, line in lines.items() if interpreter(side)}
        compiled = _last_compiled()
        costs = in_turns(sides, turns)
        if turns > 1 and _last_compiled() != compiled:  # compiling is measured by the calls
            costs = in_turns(sides, turns)
        yield size, costs


def race_call(case: Call, settings: Sequence[str], home: Path, turns: int) -> Results:
    with ExitStack() as stack:
        workers = {
            side: stack.enter_context(_worker(case, side, is_cold="first" in settings))
            for side in (OURS, *case.peers)
            if interpreter(side)
        }
        first = {side: ask(home / "small", is_first=True) for side, ask in workers.items()}
        for setting in settings:
            sides = {side: partial(ask, home / setting) for side, ask in workers.items()}
            yield setting, first if setting == "first" else in_turns(sides, turns)


@contextmanager
def _worker(case: Call, side: str, *, is_cold: bool) -> Iterator[Callable[..., Cost]]:
    command = [str(interpreter(side)), "-m", "scripts.speed.worker", case.name, side]
    with TemporaryDirectory() as empty, TemporaryFile() as errors:
        environment = ENVIRONMENT | ({"NUMBA_CACHE_DIR": empty} if is_cold else {})
        with Popen(command, stdin=PIPE, stdout=PIPE, stderr=errors, env=environment, text=True) as process:

            def ask(folder: Path, *, is_first: bool = False) -> Cost:
                assert process.stdin and process.stdout
                print(folder, file=process.stdin, flush=True)
                if not (answer := process.stdout.readline()):
                    status = process.wait()
                    errors.seek(0)
                    raise CalledProcessError(status, command, stderr=errors.read())
                call, life = map(float, answer.split())
                return Cost(life if is_first else call)

            yield ask


def _last_compiled() -> float:
    folders = [os.environ.get("NUMBA_CACHE_DIR") or ROOT / part for part in ("core", "apps")]
    return max(
        (path.stat().st_mtime for folder in folders for path in Path(folder).rglob("*.nbi")), default=0
    )
