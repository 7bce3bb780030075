"""Writing a document in each of the output formats, a page at a time."""

from pathlib import Path

from metalgo.errors import UsageError
from metalgo_ocr.document import Document
from metalgo_ocr.writers.alto import as_alto
from metalgo_ocr.writers.hocr import as_hocr
from metalgo_ocr.writers.plain import as_json, as_text

__all__ = ["FORMATS", "write"]

FORMATS = {"txt": ".txt", "json": ".json", "hocr": ".hocr", "alto": ".alto.xml", "pdf": ".pdf"}
"""Each format's suffix."""

_AS_TEXT = {"txt": as_text, "json": as_json, "hocr": as_hocr, "alto": as_alto}


def write(document: Document, format: str, target: Path, *, source: Path | None, redo: bool = False) -> None:
    """`source` is the file that was read. With `redo`, a PDF loses the old OCR layer of the pages read."""
    if format not in FORMATS:
        raise UsageError(f"there is no format {format!r}; choose among {', '.join(FORMATS)}")
    if format in _AS_TEXT:
        with target.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.writelines(_AS_TEXT[format](document, source.name if source else None))
    elif source is None:
        raise UsageError(
            "a searchable PDF needs the scan that was read, and there is none; choose another format"
        )
    else:
        from metalgo_ocr.writers.pdf import write_pdf  # the other formats need no PDF library

        write_pdf(document, source, target, redo=redo)
