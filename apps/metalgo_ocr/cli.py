"""`metalgo ocr`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from metalgo.errors import UsageError
from metalgo_kit.apps import EngineStatus, sample_folder
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import AIM, CHOICE, COMMON, Aim, Choice, Common, OutputFile, OutputFolder
from metalgo_kit.outside import OUTSIDE, Outside, find_outputs
from metalgo_kit.streams import say, say_json, warn
from metalgo_ocr.languages import parse_languages

# Each command imports what it works with, so that --help answers at once.
if TYPE_CHECKING:
    from metalgo.architect.setup import Setup
    from metalgo_kit.batch import Batch
    from metalgo_kit.report import Block
    from metalgo_ocr.batch import Order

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
    from metalgo_kit.run import run_batch
    from metalgo_ocr.batch import Order, parse_formats
    from metalgo_ocr.sources import is_document, parse_pages

    order = Order(
        parse_languages(lang), parse_formats(format), None if pages is None else parse_pages(pages), redo
    )
    found = find_inputs(inputs, is_document, out=out)
    return run_batch(_batch([source.path for source in found], order, choice, outside), found, out, common)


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
    from metalgo_kit.comparisons import present
    from metalgo_ocr import evaluation
    from metalgo_ocr.differences import LAYOUT, differences

    files = evaluation.labelled_pages(data)
    check_outputs(common.report, inputs=[*files.truths, *files.truths.values()], force=common.force)
    setup = _set_up(files.truths, choice, outside)
    found = evaluation.compare_files(
        files, parse_languages(lang), setup, choice.using, common.jobs, quiet=common.quiet
    )
    if found.warning:
        warn(found.warning)
    more = [differences(found.system, found.pages)] if common.report else []
    return present(
        found.comparison, LAYOUT, common, title="OCR: comparison", unlabelled=files.unlabelled, more=more
    )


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
    from metalgo_kit.comparisons import present
    from metalgo_ocr import evaluation
    from metalgo_ocr.differences import LAYOUT

    objective = aim.objective(LAYOUT.scale)
    if corrections and aim != AIM:
        raise UsageError("--corrections adds to the present default; choose that first, by a fit without it")
    if corrections:
        return _learn(data, corrections, out, parse_languages(lang), choice, outside, common)
    files = evaluation.labelled_pages(data)
    check_outputs(out, common.report, inputs=[*files.truths, *files.truths.values()], force=common.force)
    setup = _set_up(files.truths, choice, outside)
    profile, changes, found = evaluation.fit_files(
        files,
        parse_languages(lang),
        setup,
        choice.using,
        common.jobs,
        objective=objective,
        quiet=common.quiet,
    )
    if found.warning:
        warn(found.warning)
    profile.save(out)
    remarks = [*changes, f"Use it with --profile {out}"]
    return present(
        found.comparison, LAYOUT, common, title="OCR: fit", unlabelled=files.unlabelled, remarks=remarks
    )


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
    from metalgo.files import atomic_path
    from metalgo_kit.report import Paragraph, write_report
    from metalgo_kit.tables import Cell, Table
    from metalgo_ocr import fusion, writers

    formats = {".txt": "txt", ".json": "json", ".hocr": "hocr", ".html": "hocr", ".xml": "alto"}
    if out.suffix.lower() not in formats:
        raise UsageError(f"-o must end in one of {', '.join(formats)}, and {out} does not")
    check_outputs(out, common.report, inputs=outputs, force=common.force)
    document = fusion.fuse(outputs, lang=lang, using=using, weights=weight or None)
    with atomic_path(out) as draft:
        writers.write(document, formats[out.suffix.lower()], draft, source=None)
    words = [word for page in document.pages for word in page.words]
    disputed: list[Sequence[Cell]] = [
        (word.text, word.confidence, *word.readings.values()) for word in words if word.is_disputed
    ]
    outcome = f"{len(words)} words, {len(disputed)} of them disputed; see {out}"
    if common.report:
        write_report(
            common.report,
            "OCR: vote",
            [Paragraph(outcome), Table(["chosen", "confidence", *map(str, outputs)], disputed)],
        )
    if common.json:
        say_json({"output": out, "using": document.using, "words": len(words), "disputed": len(disputed)})
    elif not common.quiet:
        say(outcome)
    return ExitStatus.DONE


def list_engines() -> list[EngineStatus]:
    from metalgo_ocr import tesseract
    from metalgo_ocr.engines import ENGINES, TESSERACT

    lack = tesseract.lack(("eng",)) or ""
    return [
        EngineStatus(engine.name, engine.description, lack if engine in TESSERACT else "")
        for engine in ENGINES
    ]


def demo(out: Path, common: Common) -> list["Block"]:
    from metalgo_kit.comparisons import comparison_blocks
    from metalgo_kit.report import Paragraph, Section
    from metalgo_kit.run import demo_batch
    from metalgo_ocr import evaluation
    from metalgo_ocr.batch import Order
    from metalgo_ocr.differences import LAYOUT
    from metalgo_ocr.sources import is_document

    folder = sample_folder("ocr")
    blocks = demo_batch(
        _batch([], Order(("eng",)), CHOICE, OUTSIDE), find_inputs([folder], is_document), out, common
    )
    return [
        Paragraph("The samples are simulated, so their errors say little about real scans."),
        *blocks,
        Section(
            "Engines against patterns",
            comparison_blocks(evaluation.compare(folder, jobs=common.jobs), LAYOUT),
        ),
    ]


def _learn(
    data: Sequence[Path],
    corrections: Path,
    out: Path,
    languages: tuple[str, ...],
    choice: Choice,
    outside: Outside,
    common: Common,
) -> ExitStatus:
    from metalgo_kit.comparisons import present
    from metalgo_ocr import learning
    from metalgo_ocr.differences import LAYOUT

    files = learning.reviewed_pages(data, corrections)
    truths = [truth if isinstance(truth, Path) else truth.file for truth in files.truths.values()]
    check_outputs(out, common.report, inputs=[*files.truths, *truths], force=common.force)
    setup = _set_up(files.truths, choice, outside)
    result = learning.learn(files, languages, setup, choice.using, common.jobs, quiet=common.quiet)
    result.profile.save(out)
    remarks = [*result.changes, f"Use it with --profile {out}"]
    return present(
        result.comparison, LAYOUT, common, title="OCR: fit", unlabelled=files.unlabelled, remarks=remarks
    )


def _set_up(paths: Iterable[Path], choice: Choice, outside: Outside) -> "Setup":
    from metalgo_ocr.foreign import is_best_format
    from metalgo_ocr.profiles import set_up

    stored = {name: find_outputs(folder, paths, is_best_format) for name, folder in outside.folders.items()}
    setup = set_up(choice.profile, {**outside.functions, **stored})
    choice.check_using(setup.systems)
    return setup


def _batch(paths: Sequence[Path], order: "Order", choice: Choice, outside: Outside) -> "Batch":
    from metalgo_ocr.batch import batch_of
    from metalgo_ocr.profiles import SHIPPED_PROFILE

    settings = {"profile": choice.profile or SHIPPED_PROFILE, "outside": outside.settings}
    return batch_of(order, _set_up(paths, choice, outside), choice.using, settings)
