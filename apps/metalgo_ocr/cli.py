"""`metalgo ocr`."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import App, Parameter

from metalgo import Engine, UsageError
from metalgo.architect.setup import Setup
from metalgo.files import atomic_path
from metalgo_kit.apps import EngineStatus, sample_folder
from metalgo_kit.batch import Batch, Job, Result
from metalgo_kit.comparisons import Layout, comparison_blocks, present
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import AIM, CHOICE, COMMON, Aim, Choice, Common, OutputFile, OutputFolder
from metalgo_kit.outside import OUTSIDE, Outside, find_outputs
from metalgo_kit.report import Block, Paragraph, Section, write_report
from metalgo_kit.run import demo_batch, run_batch
from metalgo_kit.streams import say, say_json, warn
from metalgo_kit.tables import Cell, Table
from metalgo_ocr import evaluation, fusion, learning, review, tesseract, writers
from metalgo_ocr.differences import differences
from metalgo_ocr.document import Document, Page
from metalgo_ocr.engines import ENGINES, TESSERACT
from metalgo_ocr.foreign import is_best_format
from metalgo_ocr.languages import parse_languages
from metalgo_ocr.outside import OutsideReader
from metalgo_ocr.profiles import SHIPPED_PROFILE, set_up, suitable_system
from metalgo_ocr.recognition import read_sheets
from metalgo_ocr.report import doubt, page_blocks
from metalgo_ocr.sources import PageSelection, Sheet, is_document, parse_pages, sheets

app = App(name="ocr", help="Read scanned pages.")

Lang = Annotated[str, Parameter(metavar="CODES", help="The languages, as Tesseract's codes: eng+fra.")]
LAYOUT = Layout(
    "word error %",
    "s/page",
    lambda row: row.counts["pages"],
    columns={
        "character error %": lambda row: (
            100 * row.counts["character_errors"] / (row.counts["characters"] or np.nan)
        )
    },
)
_PAGES_SHOWN, _INPUTS_LISTED = 3, 10
_FORMATS = writers.FORMATS | {"review": review.SUFFIX}


@dataclass(frozen=True)
class Order:
    """What is to be done with each input."""

    languages: tuple[str, ...]
    formats: tuple[str, ...] = ("txt",)
    pages: PageSelection | None = None
    redo: bool = False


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
    formats = tuple(dict.fromkeys(name.strip().lower() for name in format.split(",")))
    if unknown := [name for name in formats if name not in _FORMATS]:
        raise UsageError(f"there is no format {unknown[0]!r}; choose from {', '.join(_FORMATS)}")
    order = Order(parse_languages(lang), formats, None if pages is None else parse_pages(pages), redo)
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
    lack = tesseract.lack(("eng",)) or ""
    return [
        EngineStatus(engine.name, engine.description, lack if engine in TESSERACT else "")
        for engine in ENGINES
    ]


def demo(out: Path, common: Common) -> list[Block]:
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


def _set_up(paths: Iterable[Path], choice: Choice, outside: Outside) -> Setup:
    stored = {name: find_outputs(folder, paths, is_best_format) for name, folder in outside.folders.items()}
    setup = set_up(choice.profile, {**outside.functions, **stored})
    choice.check_using(setup.systems)
    return setup


def _batch(paths: Sequence[Path], order: Order, choice: Choice, outside: Outside) -> Batch:
    setup = _set_up(paths, choice, outside)
    system, warning = suitable_system(setup, choice.using, order.languages)
    if warning:
        warn(warning)
    stored = [e.source for e in setup.outside if isinstance(e, OutsideReader) and not callable(e.source)]
    return Batch(
        title="OCR",
        process=partial(_process, order, system, bool(warning)),
        suffixes=[_FORMATS[name] for name in order.formats],
        settings={
            "order": order,
            "using": system.name,
            "profile": choice.profile or SHIPPED_PROFILE,
            "outside": outside.settings,
        },
        companions=lambda path: [files[path] for files in stored if path in files],
        overview=_most_doubtful,
    )


def _process(order: Order, system: Engine, warned: bool, job: Job) -> Result:
    pages: list[Page] = []
    shown: list[tuple[Sheet, Page]] = []
    for sheet, page in read_sheets(
        sheets(job.path, pages=order.pages, redo=order.redo), job.path, system, order.languages
    ):
        pages.append(page)
        shown = heapq.nlargest(
            _PAGES_SHOWN * job.wants_report, [*shown, (sheet, page)], key=lambda pair: doubt(pair[1])
        )
    document = Document(pages, system.name)
    for name in order.formats:
        if name == "review":
            review.write_review(document, job.output(review.SUFFIX))
        else:
            writers.write(document, name, job.output(_FORMATS[name]), source=job.path, redo=order.redo)

    confidence, worst = [word.confidence for page in pages for word in page.words], max(pages, key=doubt)
    figures: dict[str, Cell] = {
        "pages": len(pages),
        "words": len(confidence),
        "confidence": round(float(np.mean(confidence)), 3) if confidence else None,
        "worst_page": worst.number,
        "worst_doubt_pct": round(100 * doubt(worst), 1),
    }
    known = {engine.name for engine in TESSERACT} if warned else set()
    failures = {
        str(failure): None for page in pages for failure in page.trace.failures if failure.engine not in known
    }
    return Result(
        figures,
        [Section(f"Page {page.number}", page_blocks(sheet.pixels, page)) for sheet, page in shown],
        list(failures),
    )


def _most_doubtful(figures: Mapping[Path, Mapping[str, Cell]]) -> list[Block]:
    rows = [
        (str(path), each["worst_page"], each["worst_doubt_pct"]) for path, each in figures.items() if each
    ]
    worst = heapq.nlargest(_INPUTS_LISTED, rows, key=lambda row: float(row[2] or 0))
    return (
        [Table(["input", "page", "expected word error %"], worst, "The most doubtful pages")]
        if len(rows) > 1
        else []
    )
