"""Noticing a damaged page of a PDF, which PDFium would show blank or in part without a word."""

import io
import zlib
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

_CHUNK = 1 << 22


def damage(path: Path, page: pdfium.PdfPage, number: int) -> str | None:
    images = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    if not all(map(_decodes, images)):
        return "its scan is damaged or cut short"
    if not images and _lacks_content(path, number):
        return "its content is damaged or missing"
    return None


def _decodes(image: pdfium.PdfImage) -> bool:
    try:
        match image.get_filters():
            case [*_, "DCTDecode"]:
                with Image.open(io.BytesIO(image.get_data(decode_simple=True))) as jpeg:
                    jpeg.draft(None, (1, 1))  # reads every byte, at a fraction of the cost
                    jpeg.load()
            case ["FlateDecode"]:
                inflater = zlib.decompressobj()
                inflater.decompress(image.get_data(), _CHUNK)
                while inflater.unconsumed_tail and not inflater.eof:
                    inflater.decompress(inflater.unconsumed_tail, _CHUNK)
                inflater.flush()
                return inflater.eof
            case [*_, "JPXDecode" | "JBIG2Decode"]:
                image.get_bitmap().close()
    except (OSError, zlib.error, pdfium.PdfiumError):
        return False
    return True


def _lacks_content(path: Path, number: int) -> bool:
    """Tell a page that has lost its scan from one that never had any."""
    import pikepdf  # pages with a scan do without

    try:
        with path.open("rb") as file, pikepdf.open(file) as pdf:
            page = pdf.pages[number - 1]
            drawn = [name for step in pikepdf.parse_content_stream(page, "Do") for name in step.operands]
            held = page.resources.get("/XObject", pikepdf.Dictionary())
            return any(held.get(str(name)) is None for name in drawn)
    except (pikepdf.PdfError, IndexError):
        return True
