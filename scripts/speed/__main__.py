"""Time every command and main call beside its peer: `python -m scripts.speed [NAME...]`.

A NAME selects the rows that hold all of its words: `ecg`, `"seg call large"`, `"command small"`, `first`.

Commands are whole processes, with compiled code at hand. Calls are warm, except that `first` is a new
process with an empty numba cache, up to its first answer on the small input. Nothing has cached results.
Sides take turns, and the best counts. A ratio over 1 means that metalgo is slower; accuracy is not compared.
"""

import argparse
import re
import secrets
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from time import monotonic

from scripts.speed.cases import CALLS, COMMANDS, Call, Command
from scripts.speed.racing import interpreter, race_call, race_command, run
from scripts.speed.sizes import SIZES
from scripts.speed.table import Row, markdown, rows_of

Plan = list[tuple[Command | Call, list[str]]]


def title(case: Command | Call) -> str:
    return f"{type(case).__name__.lower()} `{case.name}`"


def select(names: Sequence[str]) -> Plan:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", text.lower()))

    plan: Plan = []
    cases: list[Command | Call] = [*COMMANDS, *CALLS]
    for case in cases:
        settings = ["first", *SIZES] if isinstance(case, Call) else [*SIZES] if case.inputs else ["small"]
        chosen = [
            each for each in settings if any(words(name) <= words(f"{title(case)} {each}") for name in names)
        ]
        if chosen:
            plan.append((case, chosen))
    return plan


def simulations(plan: Plan) -> set[tuple[str, str]]:
    """The kinds and sizes of input that are needed. Small ones also warm a call up."""
    return {
        (case.inputs, size)
        for case, settings in plan
        for size in SIZES.keys() & {"small", *settings}
        if case.inputs
    }


def simulate(home: Path, seed: int, kind: str, size: str) -> None:
    run(f"python -m scripts.speed.inputs {kind} {size} {seed}", home / size)


def measure(home: Path, turns: int, case: Command | Call, settings: list[str]) -> list[Row]:
    race = partial(race_call, case) if isinstance(case, Call) else partial(race_command, case)
    rows = [row for result in race(settings, home, turns) for row in rows_of(title(case), *result)]
    print(*rows, sep="\n", file=sys.stderr)
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=[""], metavar="NAME")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a new one")
    parser.add_argument("--turns", type=int, default=5, help="at most; slow cases get fewer (default: 5)")
    parser.add_argument("--jobs", type=int, default=2, help="cases at a time (default: 2)")
    options, started = parser.parse_args(), monotonic()
    if not (plan := select(options.names)):
        parser.error(f"no row holds all the words of any of {options.names}; see scripts/speed/cases.py")
    missing = sorted({peer for case, _ in plan for peer in case.peers if not interpreter(peer)})

    rows: list[Row] = []
    failed = []
    with TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as lanes:
        home = Path(folder)
        for size in SIZES:
            (home / size).mkdir()
        list(lanes.map(lambda needed: simulate(home, options.seed, *needed), simulations(plan)))
        races = {
            title(case): lanes.submit(measure, home, options.turns, case, settings) for case, settings in plan
        }
        try:
            for name, race in races.items():
                try:
                    rows += race.result()
                except CalledProcessError as error:
                    failed.append(name)
                    print(f"{name} failed:\n{error.stderr.decode(errors='replace')}", file=sys.stderr)
        finally:
            lanes.shutdown(cancel_futures=True)

    print(markdown(rows), f"\nSeed {options.seed}; {monotonic() - started:.0f} s in all.", sep="\n")
    for remark, names in (("Skipped, as missing", missing), ("Failed", failed)):
        if names:
            print(f"{remark}: {', '.join(names)}.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
