"""`metalgo ocr`. Each command imports its work when it is called, so that help is quick."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from metalgo_kit.apps import EngineStatus
from metalgo_kit.exits import ExitStatus
from metalgo_kit.options import AIM, CHOICE, COMMON, Aim, Choice, Common, OutputFile, OutputFolder
from metalgo_kit.outside import OUTSIDE, Outside

if TYPE_CHECKING:
    from metalgo_kit.report import Block

app = App(name="ocr", help="Read scanned pages.")

Lang = Annotated[str, Parameter(metavar="CODES", help="The languages, as Tesseract's codes: eng+fra.")]


@app.command
def run(
    *inputs: Path,
    out: OutputFolder,
    lang: Lang = "eng",
    format: Annotated[str, Parameter(metavar="LIST")] = "txt",
    pages: Annotated[str | None, Parameter(metavar="LIST")] = None,
    redo: bool = False,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Write the text of each image or PDF.

    Parameters
    ----------
    inputs
        Images, multi-page TIFFs and PDFs, or folders to search.
    format
        Any of txt, json, hocr, alto, pdf and review (doubtful words to correct), joined by commas.
    pages
        The pages to read, such as 1-3,7,10-. Default: all.
    redo
        Replace the OCR layer that a PDF has.
    """
    from metalgo_ocr import run_command

    order = run_command.Order.parse(lang, format, pages, redo=redo)
    return run_command.run(inputs, out, order, choice, outside, common)


@app.command
def compare(
    *data: Path,
    lang: Lang = "eng",
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Print the word error, character error and time of each engine and pattern.

    Parameters
    ----------
    data
        Pages, or folders of them, with NAME.gt.txt beside each.
    """
    from metalgo_ocr import labelled_commands

    return labelled_commands.compare(data, lang, choice, outside, common)


@app.command
def fit(
    *data: Path,
    out: OutputFile,
    corrections: Annotated[Path | None, Parameter(metavar="DIR")] = None,
    lang: Lang = "eng",
    aim: Aim = AIM,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Choose and fit the best system for your pages, and write a profile.

    Parameters
    ----------
    data
        Pages, or folders of them, with NAME.gt.txt beside each.
    corrections
        A folder of filled-in NAME.review.csv files to learn from. The pages then need no true text.
    """
    from metalgo_ocr import labelled_commands

    return labelled_commands.fit(data, out, corrections, lang, aim, choice, outside, common)


@app.command
def fuse(
    *outputs: Path,
    out: OutputFile,
    lang: Lang = "eng",
    using: Annotated[str | None, Parameter(metavar="NAME")] = None,
    weight: Annotated[Sequence[float], Parameter(metavar="W", show_default=False)] = (),
    common: Common = COMMON,
) -> ExitStatus:
    """Combine what other tools read on the same pages.

    Parameters
    ----------
    outputs
        Text, hOCR, ALTO or Tesseract TSV files. -o ends in .txt, .json, .hocr or .xml (ALTO).
    using
        decisioner, voting or weighted-voting.
    weight
        Repeat it to give each file's vote a weight, in order.
    """
    from metalgo_ocr import fuse_command

    return fuse_command.fuse(outputs, out, lang, using, weight, common)


def list_engines() -> list[EngineStatus]:
    from metalgo_ocr import tesseract
    from metalgo_ocr.engines import ENGINES, TESSERACT

    lack = tesseract.lack(("eng",)) or ""
    return [
        EngineStatus(engine.name, engine.description, lack if engine in TESSERACT else "")
        for engine in ENGINES
    ]


def demo(out: Path, common: Common) -> "list[Block]":
    from metalgo_ocr import labelled_commands

    return labelled_commands.demo(out, common)
