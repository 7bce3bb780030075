"""Read what other OCR tools wrote: plain text, hOCR, ALTO, Tesseract's TSV, or our own JSON."""

import codecs
import re
from os import PathLike
from pathlib import Path

from metalgo.errors import InputError
from metalgo_ocr.document import Document, Page
from metalgo_ocr.foreign.markup import read_alto, read_hocr
from metalgo_ocr.foreign.textual import is_tsv, read_json, read_text, read_tsv

__all__ = ["SUFFIXES", "is_best_format", "is_foreign", "read_foreign"]

# Those with confidence and places come first.
SUFFIXES = (".hocr", ".alto", ".xml", ".tsv", ".xhtml", ".html", ".htm", ".txt", ".text", ".json")

_ALTO = re.compile(r"<(\w+:)?alto[\s>/]")
# A page of text may well start with a stray "<" or "{".
_MARKUP = re.compile(
    r"\s*<(\?xml|!--|!doctype|(html|head|body|div|(\w+:)?(alto|PcGts))[\s>/])", re.IGNORECASE
)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


def is_foreign(path: str | PathLike[str]) -> bool:
    """Whether the name is that of an OCR tool's output, rather than of a scan."""
    return Path(path).suffix.lower() in SUFFIXES


def is_best_format(path: Path) -> bool:
    """Whether this is an OCR tool's output, with none of the same name in a better format beside it."""
    if not is_foreign(path):
        return False
    better = SUFFIXES[: SUFFIXES.index(path.suffix.lower())]
    return not any(path.with_suffix(suffix).is_file() for suffix in better)


def read_foreign(path: str | PathLike[str]) -> Document:
    """Read a file in any of the formats, which are told apart by content.

    Where the file does not say, corners and page sizes are None and confidences NaN. ALTO in physical
    units is taken to be at 300 dpi: scale by the page's size to fit an image.
    """
    path = Path(path)
    try:
        return Document(_read_pages(path.read_bytes()), using=path.stem)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text; save it as UTF-8") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def _read_pages(content: bytes) -> list[Page]:
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    head = content[:8192].decode(encoding, errors="replace")
    if "\0" in head or head.startswith("%PDF-"):
        raise ValueError("expected text, hOCR, ALTO, Tesseract TSV or JSON, but this is a binary file")
    if _MARKUP.match(head) and _ALTO.search(head):
        return read_alto(content)  # XML names its own encoding
    text = content.decode(encoding)
    if _MARKUP.match(head):
        return read_hocr(text)
    if _JSON.match(head):
        return read_json(text)
    return read_tsv(text) if is_tsv(head) else read_text(text)
