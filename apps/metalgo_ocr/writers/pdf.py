"""Searchable PDF: the source's own pages, with invisible text on their words."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pikepdf

from metalgo_kit.images import decoding
from metalgo_ocr.document import Document
from metalgo_ocr.sources import is_pdf
from metalgo_ocr.sources.pdf import open_pdf, pixels_to_points
from metalgo_ocr.writers.pdf_font import GlyphlessFont
from metalgo_ocr.writers.pdf_images import write_image_pdf
from metalgo_ocr.writers.pdf_layer import add_text_layer, remove_invisible_text

_PAGES_AN_OPENING = 16
"""PDFium holds the scan of every page that it has opened, until the file is closed."""


def write_pdf(document: Document, source: Path, target: Path, *, redo: bool) -> None:
    if is_pdf(source):
        _add_text(document, source, target, redo)
        return
    with TemporaryDirectory(prefix=".draft-", dir=target.parent) as folder:
        lost = {page.number for page in document.pages if page.damage}
        write_image_pdf(source, scans := Path(folder, "scans.pdf"), blank=lost)
        _add_text(document, scans, target, redo=False)


def _add_text(document: Document, source: Path, target: Path, redo: bool) -> None:
    with decoding(source, (pikepdf.PdfError,)), source.open("rb") as file, pikepdf.open(file) as pdf:
        font = GlyphlessFont(pdf, {character for page in document.pages for character in page.text})
        for first in range(0, len(document.pages), _PAGES_AN_OPENING):
            with open_pdf(source) as rendered:
                for page in document.pages[first : first + _PAGES_AN_OPENING]:
                    if not page.size:
                        continue
                    sheet = pdf.pages[page.number - 1]
                    if redo:
                        remove_invisible_text(pdf, sheet)
                    with closing(rendered[page.number - 1]) as view:
                        add_text_layer(pdf, sheet, page, pixels_to_points(view, page.size), font)
        with target.open("wb") as output:
            pdf.save(output, encryption=pdf.is_encrypted, deterministic_id=not pdf.is_encrypted)
