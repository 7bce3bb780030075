"""Adding invisible text to a page of a PDF, and removing it."""

import math
import unicodedata
import zlib
from itertools import pairwise

import numpy as np
from pikepdf import Dictionary, Name, Object, Page, Pdf, parse_content_stream, unparse_content_stream

from metalgo.arrays import Floats
from metalgo_ocr import document
from metalgo_ocr.sources import PDF_READING
from metalgo_ocr.writers.pdf_font import ADVANCE, DESCENT, EM, GlyphlessFont

_LEAST_GAP = 0.25  # between words, of their height
_INVISIBLE = 3
"""The text rendering mode that neither fills nor strokes."""


def add_text_layer(
    pdf: Pdf, sheet: Page, page: document.Page, to_points: Floats, font: GlyphlessFont
) -> None:
    """Lay each word that the PDF lacks on its place. `to_points` is the 2 x 3 map from the page's pixels."""
    placed = [
        (text, corners @ to_points[:, :2].T + to_points[:, 2])
        for paragraph in page.paragraphs
        for line in paragraph
        for text, corners in _spaced(line)
    ]
    if not placed:
        return
    name = sheet.add_resource(font.resource, Name.Font, _free_font_name(sheet))
    shown = "".join(_show(text, corners, font, name) for text, corners in placed)
    sheet.contents_add(b"q\n", prepend=True)
    layer = f"\n{'Q ' * _open_states(sheet)}q BT {_INVISIBLE} Tr\n{shown}ET Q\n"
    # Every page's layer stays in memory until the file is saved, so it is compressed at once.
    sheet.contents_add(pdf.make_stream(zlib.compress(layer.encode()), Filter=Name.FlateDecode))


def _spaced(line: document.Line) -> list[tuple[str, Floats]]:
    """The line's new words, narrowed where they nearly touch: Poppler parts words by gaps, not by spaces."""
    placed = [
        (word.text, word.corners.astype(float))
        for word in line.words
        if word.text and word.corners is not None and PDF_READING not in word.readings
    ]
    for (_, before), (_, after) in pairwise(placed):
        along = before[1] - before[0]
        along /= max(math.hypot(*along), 0.1)
        lack = _LEAST_GAP * math.dist(before[0], before[3]) - (after[0] - before[1]) @ along
        before[1:3] -= along * np.clip(lack / 2, 0, math.dist(*before[:2]) / 3)
        after[::3] += along * np.clip(lack / 2, 0, math.dist(*after[:2]) / 3)
    return placed


def _free_font_name(sheet: Page) -> Name:
    taken = sheet.resources.get(Name.Font, Dictionary())
    return next(name for index in range(len(taken) + 1) if (name := Name(f"/OCR{index}")) not in taken)


def _open_states(sheet: Page) -> int:
    """How many saved graphics states the page's content leaves unrestored."""
    depth = 0
    for instruction in parse_content_stream(sheet, "q Q"):
        depth = max(depth + (1 if str(instruction.operator) == "q" else -1), 0)
    return depth


def _show(text: str, corners: Floats, font: GlyphlessFont, font_name: Name) -> str:
    """Stretch `text` over its corners, and end it with a space so that no reader joins it to the next."""
    top_left, _, bottom_right, bottom_left = corners
    along, up = bottom_right - bottom_left, top_left - bottom_left
    width, height = max(math.hypot(*along), 0.1), max(math.hypot(*up), 0.1)
    angle = math.atan2(along[1], along[0])
    cos, sin = math.cos(angle), math.sin(angle)
    x, y = bottom_left - up * DESCENT / EM
    stretch = 100 * width / (len(text) * height * ADVANCE / EM)
    matrix = " ".join(f"{value:.4f}" for value in (cos, sin, -sin, cos, x, y))
    codes = font.encode(_left_to_right(text) + " ")
    return f"{font_name} {height:.2f} Tf {stretch:.2f} Tz {matrix} Tm {codes} Tj\n"


def _left_to_right(word: str) -> str:
    """A PDF holds characters in the order in which they stand, and readers turn Arabic and Hebrew back."""
    return word[::-1] if any(unicodedata.bidirectional(each) in ("R", "AL") for each in word) else word


def remove_invisible_text(pdf: Pdf, sheet: Page) -> None:
    if (content := _without_invisible_text(sheet.obj, sheet.resources, False, set())) is not None:
        sheet.Contents = pdf.make_stream(content)


def _without_invisible_text(
    holder: Object, resources: Object, invisible: bool, seen: set[tuple[int, int]]
) -> bytes | None:
    """The content of a page or form, or None if it needs no change. The forms that it draws are rewritten."""
    instructions = parse_content_stream(holder)
    kept, saved = [], []
    for instruction in instructions:
        match str(instruction.operator), list(instruction.operands):
            case "q", _:
                saved.append(invisible)
            case "Q", _ if saved:
                invisible = saved.pop()
            case "Tr", [mode]:
                invisible = mode == _INVISIBLE
            case "Tj" | "TJ" | "'" | '"', _ if invisible:
                continue
            case "Do", [Name() as name]:
                form = resources.get(Name.XObject, Dictionary()).get(name)
                if form is not None and form.get(Name.Subtype) == Name.Form and form.objgen not in seen:
                    seen.add(form.objgen)
                    content = _without_invisible_text(
                        form, form.get(Name.Resources, resources), invisible, seen
                    )
                    if content is not None:
                        form.write(content)
        kept.append(instruction)
    return unparse_content_stream(kept) if len(kept) < len(instructions) else None
