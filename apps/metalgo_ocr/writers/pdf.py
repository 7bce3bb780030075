"""Searchable PDF: the source's own pages, with invisible text on their words."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pikepdf

from metalgo_kit.images import decoding
from metalgo_ocr.document import Document
from metalgo_ocr.sources import is_pdf
from metalgo_ocr.sources.images import frames
from metalgo_ocr.sources.pdf import open_pdf, pixels_to_points
from metalgo_ocr.sources.selection import ALL_PAGES
from metalgo_ocr.writers.pdf_font import GlyphlessFont
from metalgo_ocr.writers.pdf_images import add_image_page
from metalgo_ocr.writers.pdf_layer import add_text_layer, remove_invisible_text


def write_pdf(document: Document, source: Path, target: Path, *, redo: bool) -> None:
    if is_pdf(source):
        _from_pdf(document, source, target, redo)
    else:
        _from_images(document, source, target)


def _from_pdf(document: Document, source: Path, target: Path, redo: bool) -> None:
    faults = (pikepdf.PdfError,)
    with (
        open_pdf(source) as rendered,
        decoding(source, faults),
        source.open("rb") as file,
        pikepdf.open(file) as pdf,
    ):
        font = GlyphlessFont(pdf, document.text)
        for page in document.pages:
            sheet = pdf.pages[page.number - 1]
            if redo:
                remove_invisible_text(pdf, sheet)
            if page.size:
                with closing(rendered[page.number - 1]) as view:
                    add_text_layer(sheet, page, pixels_to_points(view, page.size), font)
        pdf.save(target, encryption=pdf.is_encrypted, deterministic_id=not pdf.is_encrypted)


def _from_images(document: Document, source: Path, target: Path) -> None:
    read = {page.number: page for page in document.pages}
    with pikepdf.new() as pdf:
        font = GlyphlessFont(pdf, document.text)
        for frame in frames(source, ALL_PAGES):
            sheet = add_image_page(pdf, frame, source)
            if page := read.get(frame.number):
                width, height = float(sheet.mediabox[2]), float(sheet.mediabox[3])
                across, down = page.size or frame.size
                to_points = np.array([[width / across, 0, 0], [0, -height / down, height]])
                add_text_layer(sheet, page, to_points, font)
        pdf.save(target, deterministic_id=True)
