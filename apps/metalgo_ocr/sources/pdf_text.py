"""The text that a page of a PDF already holds."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, product

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from metalgo.arrays import Floats
from metalgo_ocr.document import Line, Word
from metalgo_ocr.sources.sheet import PDF_READING

_BREAKING_HYPHEN = "\x02"
"""What PDFium puts for a hyphen at the end of a line, and for the break after it."""


def held_lines(
    text: pdfium.PdfTextPage, to_pixels: Floats, size: Sequence[int], *, with_invisible: bool
) -> list[Line]:
    """The lines in the file's order, without words that are cropped away or do not decode to text."""
    lines = []
    for line in _split(text):
        words = [
            _word(text, indices, to_pixels)
            for indices in line
            if all(_is_legible(text, index) for index in indices)
            and (with_invisible or not _is_invisible(text, indices[0]))
        ]
        if words := [word for word in words if _lies_within(word, size)]:
            lines.append(Line(words))
    return lines


def hide_legible_text(text: pdfium.PdfTextPage) -> bool:
    """Leave the page's text out of later renderings, but for what must be read. Say if there was any."""
    painted = [
        index for line in _split(text) for word in line for index in word if not _is_invisible(text, index)
    ]
    illegible = [index for index in painted if not _is_legible(text, index)]
    for indices, active in (painted, False), (illegible, True):
        for index in indices:
            raw.FPDFPageObj_SetIsActive(raw.FPDFText_GetTextObject(text, index), active)
    return bool(painted)


def _split(text: pdfium.PdfTextPage) -> Iterator[list[list[int]]]:
    """Lines of words of the indices of characters."""
    characters = [_character(text, index) for index in range(text.count_chars())]
    ends = [index + 1 for index, character in enumerate(characters) if character in ("\n", _BREAKING_HYPHEN)]
    for start, end in zip([0, *ends], [*ends, len(characters)], strict=True):
        runs = groupby(range(start, end), lambda index: characters[index].isspace())
        yield [list(run) for is_space, run in runs if not is_space]


def _character(text: pdfium.PdfTextPage, index: int) -> str:
    return chr(min(raw.FPDFText_GetUnicode(text, index), 0x10FFFF))


def _is_legible(text: pdfium.PdfTextPage, index: int) -> bool:
    """PDFium reports an error for Tesseract's map, whose codes are the characters themselves."""
    character = _character(text, index)
    is_text = character == _BREAKING_HYPHEN or unicodedata.category(character) not in ("Cc", "Co", "Cn")
    return is_text and (not raw.FPDFText_HasUnicodeMapError(text, index) or _is_invisible(text, index))


def _is_invisible(text: pdfium.PdfTextPage, index: int) -> bool:
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
    return bool(mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _word(text: pdfium.PdfTextPage, indices: Sequence[int], to_pixels: Floats) -> Word:
    units = "".join(_character(text, index) for index in indices).replace(_BREAKING_HYPHEN, "-")
    spelling = units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    corners = _corners(text, indices) @ to_pixels[:, :2].T + to_pixels[:, 2]
    return Word(spelling, 1.0, corners, {PDF_READING: spelling})


def _corners(text: pdfium.PdfTextPage, indices: Sequence[int]) -> Floats:
    """The rectangle along the baseline that holds the characters, clockwise from its top left."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, indices[0], matrix)
    angle = np.arctan2(matrix.b, matrix.a)
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    boxes = [text.get_charbox(index, loose=True) for index in indices]
    points = np.array([point for box in boxes for point in product(box[::2], box[1::2])]) @ axes.T
    (left, bottom), (right, top) = points.min(axis=0), points.max(axis=0)
    return np.asarray([(left, top), (right, top), (right, bottom), (left, bottom)] @ axes, float)


def _lies_within(word: Word, size: Sequence[int]) -> bool:
    if word.corners is None:
        return False
    centre = word.corners.mean(axis=0)
    return bool(((centre >= 0) & (centre <= size)).all())
