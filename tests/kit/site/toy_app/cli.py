"""A whole app in small. An input's first word can ask for a fault."""

import errno
import os
import time
from functools import partial
from pathlib import Path

from cyclopts import App

from metalgo.errors import GoalError, InputError
from metalgo_kit.apps import EngineStatus
from metalgo_kit.batch import Batch, Result
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import CHOICE, COMMON, Choice, Common, OutputFolder
from metalgo_kit.outside import OUTSIDE, Outside
from metalgo_kit.report import Paragraph
from metalgo_kit.run import demo_batch, run_batch

app = App(help="Count the words of text files.")


@app.command
def run(
    *inputs: Path,
    out: OutputFolder,
    suffix: str = ".upper",
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
):
    """Write each input in capitals, and its number of words."""
    choice.check_using(["upper", *outside.functions])
    outside.check_names(["upper"])
    batch = Batch(
        title="Words",
        process=partial(shout, outside.functions.get(choice.using, str.upper), suffix),
        suffixes=[suffix, ".count"],
        settings={"choice": choice, "outside": outside.settings},
        companions=lambda path: [file for file in [path.with_suffix(".ann")] if file.exists()],
    )
    return run_batch(batch, find_inputs(inputs, is_text, out=out), out, common)


def list_engines():
    return [EngineStatus("upper", "Capitals"), EngineStatus("loud", "Speech", "install a loudspeaker")]


def demo(out, common):
    batch = Batch(title="Words", process=partial(shout, str.upper, ".upper"), suffixes=[".upper"])
    return demo_batch(batch, find_inputs([Path("in")], is_text), out, common)


def is_text(path):
    return path.suffix in {".txt", ".md"}


def shout(engine, suffix, job):
    text = job.path.read_text()
    job.output(suffix).write_text(engine(text))
    words = text.split()
    act_out(words[0])
    job.output(".count").write_text(str(len(words)))
    blocks = [Paragraph(f"It says: {text}")] if job.wants_report else []
    return Result({"words": len(words), "first": words[0]}, blocks, ["it is odd"] if "odd" in words else [])


def act_out(fault):
    match fault:
        case "broken":
            raise InputError("the text is broken")
        case "bug":
            raise KeyError("oops")
        case "unreachable":
            raise GoalError("the goal is out of reach")
        case "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        case "die":
            os._exit(9)
        case "wait":
            Path("waiting").touch()
            while not Path("go").exists():
                time.sleep(0.02)
