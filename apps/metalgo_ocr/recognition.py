"""Reading images and documents."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from metalgo import Engine, EngineError, InputError, Profile, Run, Trace
from metalgo.engines import failed
from metalgo.files import StrPath
from metalgo.trace import Record
from metalgo_kit.images import as_seen, check_size
from metalgo_ocr.composition import compose
from metalgo_ocr.document import Document, Page
from metalgo_ocr.languages import parse_languages
from metalgo_ocr.outside import PageReader
from metalgo_ocr.profiles import set_up, suitable_system
from metalgo_ocr.scan import Scan
from metalgo_ocr.sources import Sheet, parse_pages, sheets
from metalgo_ocr.task import TextTask


def read(
    image: StrPath | ArrayLike | Image.Image,
    *,
    lang: str = "eng",
    pages: str | None = None,
    redo: bool = False,
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Mapping[str, PageReader] | None = None,
) -> Document:
    """Read the text of an image or a document.

    Parameters
    ----------
    image
        A file (an image, a multi-page TIFF or a PDF), a Pillow image, or a grey or RGB array.
    lang
        Tesseract's codes, joined by +.
    pages
        Which to read, such as "1-3,7".
    redo
        Read a PDF's scans afresh, though it has an OCR layer.
    using
        The name of one engine or pattern.
    profile
        The result of `fit`, or its file.
    engines
        Your own readers by name, each a function from a page's pixels to its text.

    Examples
    --------
    >>> from PIL import ImageDraw
    >>> page = Image.new("L", (500, 120), 255)
    >>> ImageDraw.Draw(page).text((30, 30), "Several engines vote", font_size=40)
    >>> read(page, using="ppocr").text
    'Several engines vote'
    """
    languages = parse_languages(lang)
    system, warning = suitable_system(set_up(profile, engines), using, languages)
    if warning:
        warnings.warn(warning, stacklevel=2)
    path = Path(image) if isinstance(image, str | os.PathLike) else None
    source = (
        sheets(path, pages=parse_pages(pages) if pages else None, redo=redo) if path else [_as_sheet(image)]
    )
    document = Document([read_sheet(sheet, path, system, languages) for sheet in source], system.name)
    for page in document.pages:
        if page.damage:
            warnings.warn(f"{path}, page {page.number}: {page.damage}; text may be missing", stacklevel=2)
    return document


def read_sheet(sheet: Sheet, path: Path | None, system: Engine, languages: tuple[str, ...]) -> Page:
    scan = scanned(sheet, path, languages)
    run = Run(scan.lines, TextTask())
    readings = run.ask(system)
    page = compose(scan, scan.lines, list(readings), sheet.existing)
    scan.release()
    if len(failures := readings[failed(readings)]):
        raise EngineError(f"no engine could read page {sheet.number} ({failures[0]})")
    steps = (
        {"line detection": Record.of_step(scan.seconds, len(readings)), **run.trace} if len(readings) else {}
    )
    return replace(page, number=sheet.number, trace=Trace(steps), damage=sheet.damage)


def scanned(sheet: Sheet, path: Path | None, languages: tuple[str, ...]) -> Scan:
    scan = Scan.of(sheet.pixels, languages)
    scan.notes["source"] = path, sheet
    return scan


def _as_sheet(image: object) -> Sheet:
    if not isinstance(image, Image.Image):
        array = np.asarray(image)
        if array.dtype.kind not in "biuf" or not (
            array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
        ):
            raise InputError(f"A page is a grey or RGB array; got {array.dtype} of shape {array.shape}.")
        check_size("The page", array.shape[:2])
        if array.dtype != np.uint8:
            array = np.nan_to_num(array.astype(np.float32))
            array = (255 * (array - array.min()) / max(np.ptp(array), 1e-30)).astype(np.uint8)
        image = Image.fromarray(array[:, :, 0] if array.shape[2:] == (1,) else array)
    return Sheet(1, np.asarray(as_seen(image)), None, ())
