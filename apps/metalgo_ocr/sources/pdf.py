"""Rendering the pages of PDF files."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from metalgo.arrays import Floats
from metalgo.errors import InputError
from metalgo_kit.images import check_size, decoding
from metalgo_ocr.document import Line, Word
from metalgo_ocr.sources.pdf_damage import damage
from metalgo_ocr.sources.pdf_text import held_lines, hide_legible_text
from metalgo_ocr.sources.sheet import Pixels, Sheet

POINTS_PER_INCH = 72
USUAL_DPI, LOWEST_DPI, HIGHEST_DPI = 300, 150, 600
MAX_RENDERED_PIXELS = 40_000_000
MAX_RENDERED_SIDE = 30_000


@contextmanager
def open_pdf(path: Path) -> Iterator[pdfium.PdfDocument]:
    with decoding(path, (pdfium.PdfiumError,)):
        try:
            pdf = pdfium.PdfDocument(path.open("rb"), autoclose=True)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise InputError(
                    f"{path} is encrypted and needs a password; save a copy without one"
                ) from error
            raise
        with closing(pdf):
            pdf.init_forms()
            yield pdf


def pdf_page_count(path: Path) -> int:
    with open_pdf(path) as pdf:
        return len(pdf)


def pdf_sheet(path: Path, number: int, *, redo: bool) -> Sheet:
    with open_pdf(path) as pdf, closing(pdf[number - 1]) as page:
        for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
            check_size(path, [max(side, 1) for side in image.get_px_size()])
        return replace(_sheet(page, number, redo), damage=damage(path, page, number))


def pixels_to_points(page: pdfium.PdfPage, size: tuple[int, int]) -> Floats:
    """The 2 x 3 affine map from a rendering of `size`, cropped and rotated, to the page's own coordinates."""
    width, height = size
    to_page = pdfium.PdfPosConv(page, (0, 0, width, height, 0)).to_page
    origin, right, bottom = np.array([to_page(0, 0), to_page(width, 0), to_page(0, height)])
    return np.column_stack([(right - origin) / width, (bottom - origin) / height, origin])


def _sheet(page: pdfium.PdfPage, number: int, redo: bool) -> Sheet:
    scale = _scale(page)
    pixels = _render(page, scale)
    to_pixels = np.asarray(cv2.invertAffineTransform(pixels_to_points(page, pixels.shape[1::-1])), float)
    with closing(page.get_textpage()) as text:
        existing = held_lines(text, to_pixels, pixels.shape[1::-1], with_invisible=not redo)
        bare = _render(page, scale) if hide_legible_text(text) else pixels.copy()
    _paint_out(bare, [word for line in existing for word in _still_shown(line, pixels, bare)])
    is_grey = all(np.array_equal(bare[..., 0], bare[..., channel]) for channel in (1, 2))
    return Sheet(number, bare[..., 0].copy() if is_grey else bare, scale * POINTS_PER_INCH, existing)


def _scale(page: pdfium.PdfPage) -> float:
    """Pixels a point: those of the finest image that covers a tenth of the page, within bounds."""
    width, height = page.get_size()
    scans = [
        math.sqrt(math.prod(image.get_px_size()) / area) * POINTS_PER_INCH
        for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
        if (area := _area(image)) > width * height / 10
    ]
    dpi = min(max(round(max(scans, default=USUAL_DPI)), LOWEST_DPI), HIGHEST_DPI)
    limit = min(math.sqrt(MAX_RENDERED_PIXELS / (width * height)), MAX_RENDERED_SIDE / max(width, height))
    return float(min(dpi / POINTS_PER_INCH, limit))


def _area(drawn: pdfium.PdfObject | None) -> float:
    """The area that the unit square takes on the page, through all the forms that hold the object."""
    if drawn is None:
        return 1
    a, b, c, d, *_ = drawn.get_matrix().get()
    return float(abs(a * d - b * c)) * _area(drawn.container)


def _render(page: pdfium.PdfPage, scale: float) -> Pixels:
    # PDFium rounds the size up, and one pixel more than the scan has would blur all of it.
    with closing(page.render(scale * (1 - 1e-6), rev_byteorder=True)) as bitmap:
        return np.array(bitmap.to_numpy()[..., :3])


def _still_shown(line: Line, before: Pixels, after: Pixels) -> Iterator[Word]:
    """The words whose place looks the same without the page's text: they transcribe a scan."""
    return (word for word in line.words if np.array_equal(_patch(before, word), _patch(after, word)))


def _patch(pixels: Pixels, word: Word) -> Pixels:
    left, top, right, bottom = word.box or (0, 0, 0, 0)
    return pixels[top : bottom + 1, left : right + 1]


def _paint_out(pixels: Pixels, words: Sequence[Word]) -> None:
    """Cover each word in the colour of its paper."""
    for word in words:
        if word.corners is not None and (patch := _patch(pixels, word)).size:
            outline = np.rint(_with_margin(word.corners, len(word.text))).astype(np.int32)
            cv2.fillConvexPoly(pixels, outline, np.median(patch, axis=(0, 1)).tolist())


def _with_margin(corners: Floats, characters: int) -> Floats:
    """Old layers fit their scan loosely, and some count the space after a word into the word's width."""
    along, down = corners[1] - corners[0], corners[3] - corners[0]
    character = along / characters
    before, after, above, below = -0.3 * character, 1.3 * character, -0.2 * down, 0.25 * down
    return np.asarray(corners + np.array([before + above, after + above, after + below, before + below]))
