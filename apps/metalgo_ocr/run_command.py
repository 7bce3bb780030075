"""`metalgo ocr run`: pages are read side by side, and then gathered into each input's outputs."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2

from metalgo import Engine, UsageError
from metalgo.architect.setup import Setup
from metalgo_kit.batch import Batch, Job, Result
from metalgo_kit.exits import ExitStatus
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import Choice, Common
from metalgo_kit.outside import Outside, find_outputs
from metalgo_kit.parts import Split
from metalgo_kit.report import Block, Section
from metalgo_kit.run import run_batch
from metalgo_kit.streams import warn
from metalgo_kit.tables import Cell, Table
from metalgo_ocr import review, writers
from metalgo_ocr.document import Document, Page
from metalgo_ocr.engines import TESSERACT
from metalgo_ocr.foreign import is_best_format
from metalgo_ocr.languages import parse_languages
from metalgo_ocr.outside import OutsideReader
from metalgo_ocr.profiles import SHIPPED_PROFILE, set_up, suitable_system
from metalgo_ocr.recognition import read_sheet
from metalgo_ocr.report import doubt, page_blocks
from metalgo_ocr.sources import PageSelection, is_document, page_numbers, parse_pages, sheet_of
from metalgo_ocr.spool import SpooledPages, load_page, save_page

_FORMATS = writers.FORMATS | {"review": review.SUFFIX}
_INCOMPLETE = ".partial"
_PAGES_SHOWN, _LISTED = 3, 10


@dataclass(frozen=True)
class Order:
    """What is to be done with each input."""

    languages: tuple[str, ...]
    formats: tuple[str, ...] = ("txt",)
    pages: PageSelection | None = None
    redo: bool = False

    @classmethod
    def parse(cls, lang: str, format: str, pages: str | None, *, redo: bool) -> "Order":
        languages = parse_languages(lang)
        formats = tuple(dict.fromkeys(name.strip().lower() for name in format.split(",")))
        if unknown := [name for name in formats if name not in _FORMATS]:
            raise UsageError(f"there is no format {unknown[0]!r}; choose from {', '.join(_FORMATS)}")
        return cls(languages, formats, None if pages is None else parse_pages(pages), redo)


class _Tally(NamedTuple):
    number: int
    words: int
    doubt: float


def run(
    inputs: Sequence[Path], out: Path, order: Order, choice: Choice, outside: Outside, common: Common
) -> ExitStatus:
    found = find_inputs(inputs, is_document, out=out)
    return run_batch(batch_of([source.path for source in found], order, choice, outside), found, out, common)


def checked_set_up(paths: Iterable[Path], choice: Choice, outside: Outside) -> Setup:
    stored = {name: find_outputs(folder, paths, is_best_format) for name, folder in outside.folders.items()}
    setup = set_up(choice.profile, {**outside.functions, **stored})
    choice.check_using(setup.systems)
    return setup


def batch_of(paths: Sequence[Path], order: Order, choice: Choice, outside: Outside) -> Batch:
    setup = checked_set_up(paths, choice, outside)
    system, warning = suitable_system(setup, choice.using, order.languages)
    if warning:
        warn(warning)
    stored = [e.source for e in setup.outside if isinstance(e, OutsideReader) and not callable(e.source)]
    known_to_fail = {engine.name for engine in TESSERACT if warning}
    return Batch(
        title="OCR",
        split=Split(
            "Reading pages",
            partial(page_numbers, pages=order.pages),
            partial(_read_page, order, system, known_to_fail),
        ),
        process=partial(_gather, order, system.name),
        suffixes=[mark + _FORMATS[name] for mark in ("", _INCOMPLETE) for name in order.formats],
        settings={
            "order": order,
            "using": system.name,
            "profile": choice.profile or SHIPPED_PROFILE,
            "outside": outside.settings,
        },
        companions=lambda path: [files[path] for files in stored if path in files],
        overview=_most_doubtful_inputs,
    )


def _read_page(
    order: Order, system: Engine, known_to_fail: set[str], path: Path, number: int, target: Path
) -> None:
    cv2.setNumThreads(1)  # pages fill the cores, and OpenCV does not heed the usual limit on threads
    page = read_sheet(sheet_of(path, number, redo=order.redo), path, system, order.languages)
    save_page(page, [str(each) for each in page.trace.failures if each.engine not in known_to_fail], target)


def _gather(order: Order, using: str, job: Job) -> Result:
    tallies, warnings, damage = [], dict[str, None](), dict(job.parts.lost)
    for number, file in job.parts.files.items():
        page, failures = load_page(file)
        tallies.append(_Tally(number, len(list(page.words)), doubt(page)))
        warnings |= dict.fromkeys(failures)
        damage |= {number: page.damage} if page.damage else {}

    # A lost page stays in, empty, so that the pages after it keep their places.
    places: dict[int, Path | Page] = {
        **job.parts.files,
        **{n: Page([], n, damage=cause) for n, cause in job.parts.lost.items()},
    }
    document = Document(SpooledPages([places[number] for number in sorted(places)]), using)
    for name in order.formats:
        target = job.output(_INCOMPLETE * bool(damage) + _FORMATS[name])
        if name == "review":
            review.write_review(document, target)
        else:
            writers.write(document, name, target, source=job.path, redo=order.redo)

    worst = heapq.nlargest(_LISTED, tallies, key=lambda tally: tally.doubt)
    words = sum(tally.words for tally in tallies)
    figures: dict[str, Cell] = {
        "pages": len(tallies),
        "words": words,
        "confidence": round(1 - sum(t.words * t.doubt for t in tallies) / words, 3) if words else None,
        "worst_page": worst[0].number,
        "worst_doubt_pct": round(100 * worst[0].doubt, 1),
    }
    blocks = _most_doubtful_pages(worst, order, job) if job.wants_report else []
    return Result(figures, blocks, list(warnings), _shortfall(damage, len(places), order) if damage else "")


def _shortfall(damage: Mapping[int, str], count: int, order: Order) -> str:
    numbers = sorted(damage)
    named = ", ".join(map(str, numbers[:_LISTED])) + ", ..." * (len(numbers) > _LISTED)
    return (
        f"{len(numbers)} of {count} pages could not be read in full (page {named}): {damage[numbers[0]]}. "
        f"The rest is in the output that ends in {_INCOMPLETE}{_FORMATS[order.formats[0]]}; "
        "replace such pages, or leave them out with --pages"
    )


def _most_doubtful_pages(worst: Sequence[_Tally], order: Order, job: Job) -> list[Block]:
    rows = [(tally.number, tally.words, round(100 * tally.doubt, 1)) for tally in worst]
    table = Table(["page", "words", "expected word error %"], rows, "The most doubtful pages")
    blocks: list[Block] = [table] if len(rows) > 1 else []
    for number, _, _ in worst[:_PAGES_SHOWN]:
        page, _ = load_page(job.parts.files[number])
        pixels = sheet_of(job.path, number, redo=order.redo).pixels
        blocks.append(Section(f"Page {number}", page_blocks(pixels, page)))
    return blocks


def _most_doubtful_inputs(figures: Mapping[Path, Mapping[str, Cell]]) -> list[Block]:
    rows = [
        (str(path), each["worst_page"], each["worst_doubt_pct"]) for path, each in figures.items() if each
    ]
    worst = heapq.nlargest(_LISTED, rows, key=lambda row: float(row[2] or 0))
    table = Table(["input", "page", "expected word error %"], worst, "The most doubtful pages")
    return [table] if len(rows) > 1 else []
