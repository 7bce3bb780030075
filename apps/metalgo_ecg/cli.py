"""`metalgo ecg`. Each command imports its work when it is called, so that help is quick."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from metalgo_ecg.identity.commands import enroll, identify
from metalgo_ecg.options import SIGNAL, Rate, Signal
from metalgo_ecg.triage_command import triage
from metalgo_kit.apps import EngineStatus
from metalgo_kit.exits import ExitStatus
from metalgo_kit.options import AIM, CHOICE, COMMON, Aim, Choice, Common, OutputFile, OutputFolder
from metalgo_kit.outside import OUTSIDE, Outside

if TYPE_CHECKING:
    from metalgo_kit.report import Block

app = App(name="ecg", help="Find the beats, rhythm and variability of ECG recordings.")

for command in (triage, enroll, identify):
    app.command(command)

Task = Annotated[Literal["beats", "types", "rhythm"], Parameter(help="What the labels are of.")]
Seconds = Annotated[float | None, Parameter(metavar="SECONDS")]


@app.command
def run(
    *inputs: Path,
    out: OutputFolder,
    start: Seconds = None,
    end: Seconds = None,
    signal: Signal = SIGNAL,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Write the beats, rhythm, episodes and heart-rate variability of each recording.

    Parameters
    ----------
    inputs
        Recordings, or folders to search: WFDB, EDF, BDF, CSV, text, NumPy or MATLAB.
    start
        Where to begin, from the start of each recording.
    end
        Where to stop.
    """
    from metalgo_ecg.io import is_recording
    from metalgo_ecg.run_command import batch_of
    from metalgo_kit.inputs import find_inputs
    from metalgo_kit.run import run_batch

    found = find_inputs(inputs, is_recording, out=out)
    batch = batch_of([source.path for source in found], signal, choice, outside, start, end)
    return run_batch(batch, found, out, common)


@app.command
def compare(
    *data: Path,
    task: Task = "beats",
    signal: Signal = SIGNAL,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Print the error and time of each engine and pattern, overall and by noise tier.

    Parameters
    ----------
    data
        Recordings, or folders of them, with NAME.atr or NAME.truth.csv beside each.
    """
    from metalgo_ecg import labelled_commands

    return labelled_commands.compare(data, task, signal, choice, outside, common)


@app.command
def fit(
    *data: Path,
    out: OutputFile,
    task: Task = "beats",
    signal: Signal = SIGNAL,
    aim: Aim = AIM,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Refit tiers, weights and routes on your labelled recordings, and write a profile.

    Parameters
    ----------
    data
        Recordings, or folders of them, with NAME.atr or NAME.truth.csv beside each.
    """
    from metalgo_ecg import labelled_commands

    return labelled_commands.fit(data, out, task, signal, aim, choice, outside, common)


@app.command
def fuse(
    *outputs: Path,
    out: OutputFile,
    fs: Rate = None,
    weight: Annotated[Sequence[float], Parameter(metavar="W", show_default=False)] = (),
    common: Common = COMMON,
) -> ExitStatus:
    """Vote over the beats that other tools found in one recording.

    Parameters
    ----------
    outputs
        WFDB annotation files, or lists of beat samples or times. The result is CSV if -o ends in .csv.
    weight
        Repeat it to give each file's vote a weight, in order.
    """
    from metalgo_ecg import fuse_command

    return fuse_command.fuse(outputs, out, fs, weight, common)


def list_engines() -> list[EngineStatus]:
    from metalgo_ecg.engines import ENGINES

    return [EngineStatus(engine.name, engine.description) for engine in ENGINES.values()]


def demo(out: Path, common: Common) -> "list[Block]":
    from metalgo_ecg import labelled_commands

    return labelled_commands.demo(out, common)
