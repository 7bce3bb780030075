"""Reading the pages of images and PDF files, one at a time."""

from collections.abc import Iterator
from pathlib import Path

from metalgo.files import StrPath
from metalgo_kit.images import IMAGE_SUFFIXES, decoding
from metalgo_ocr.sources.images import image_page_count, image_sheet
from metalgo_ocr.sources.selection import ALL_PAGES, PageSelection, parse_pages
from metalgo_ocr.sources.sheet import PDF_READING, Sheet

__all__ = [
    "PDF_READING",
    "PageSelection",
    "Sheet",
    "is_document",
    "is_pdf",
    "page_numbers",
    "parse_pages",
    "sheet_of",
    "sheets",
]

SUFFIXES = (*IMAGE_SUFFIXES, ".pbm", ".pnm", ".jp2", ".pdf")


def is_document(path: StrPath) -> bool:
    """Whether a file in a folder is an input, by its name."""
    return Path(path).suffix.lower() in SUFFIXES


def is_pdf(path: StrPath) -> bool:
    """Judged by content. A file that is named as a PDF may have other bytes before its header."""
    with decoding(path), Path(path).open("rb") as file:
        start = file.read(1024)
    return start.startswith(b"%PDF-") or (Path(path).suffix.lower() == ".pdf" and b"%PDF-" in start)


def page_numbers(path: StrPath, pages: PageSelection | None = None) -> list[int]:
    """The chosen pages that the file has, in its order."""
    if is_pdf(path):
        from metalgo_ocr.sources.pdf import pdf_page_count  # images need no PDF library

        return (pages or ALL_PAGES).numbers(Path(path), pdf_page_count(Path(path)))
    return (pages or ALL_PAGES).numbers(Path(path), image_page_count(Path(path)))


def sheet_of(path: StrPath, number: int, *, redo: bool = False) -> Sheet:
    """One page; nothing of it stays in memory. With `redo`, a PDF's invisible text is passed over."""
    if is_pdf(path):
        from metalgo_ocr.sources.pdf import pdf_sheet

        return pdf_sheet(Path(path), number, redo=redo)
    return image_sheet(Path(path), number)


def sheets(path: StrPath, *, pages: PageSelection | None = None, redo: bool = False) -> Iterator[Sheet]:
    return (sheet_of(path, number, redo=redo) for number in page_numbers(path, pages))
