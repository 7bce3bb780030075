"""Reading the pages of images and PDF files, one at a time."""

from collections.abc import Iterator
from pathlib import Path

from metalgo.files import StrPath
from metalgo_kit.images import IMAGE_SUFFIXES, decoding
from metalgo_ocr.sources.images import image_sheets
from metalgo_ocr.sources.selection import ALL_PAGES, PageSelection, parse_pages
from metalgo_ocr.sources.sheet import PDF_READING, Sheet

__all__ = ["PDF_READING", "PageSelection", "Sheet", "is_document", "is_pdf", "parse_pages", "sheets"]

SUFFIXES = (*IMAGE_SUFFIXES, ".pbm", ".pnm", ".jp2", ".pdf")


def is_document(path: StrPath) -> bool:
    """Whether a file in a folder is an input, by its name."""
    return Path(path).suffix.lower() in SUFFIXES


def is_pdf(path: StrPath) -> bool:
    """Judged by content. A file that is named as a PDF may have other bytes before its header."""
    with decoding(path), Path(path).open("rb") as file:
        start = file.read(1024)
    return start.startswith(b"%PDF-") or (Path(path).suffix.lower() == ".pdf" and b"%PDF-" in start)


def sheets(path: StrPath, *, pages: PageSelection | None = None, redo: bool = False) -> Iterator[Sheet]:
    """The chosen pages, in the file's order. With `redo`, a PDF's invisible text is passed over."""
    if is_pdf(path):
        from metalgo_ocr.sources.pdf import pdf_sheets  # images need no PDF library

        return pdf_sheets(Path(path), pages or ALL_PAGES, redo=redo)
    return image_sheets(Path(path), pages or ALL_PAGES)
