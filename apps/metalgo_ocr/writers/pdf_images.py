"""Making a PDF of an image file's pages, without loss."""

import zlib
from collections.abc import Container
from pathlib import Path

import numpy as np
from PIL import Image

from metalgo_ocr.sources.images import Frame, image_page_count, open_frame
from metalgo_ocr.sources.pdf import POINTS_PER_INCH, USUAL_DPI
from metalgo_ocr.writers.pdf_objects import PdfObjects

_LONGEST_SIDE = 14_400
"""In points: the limit of PDF viewers."""

_COLOUR_SPACES = {"1": "/DeviceGray", "L": "/DeviceGray", "RGB": "/DeviceRGB", "CMYK": "/DeviceCMYK"}

_UPRIGHT = {
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}
"""For each EXIF orientation, the map of the unit square that turns the stored image upright."""


def write_image_pdf(source: Path, target: Path, *, blank: Container[int]) -> None:
    """The pages numbered in `blank` get no image."""
    with target.open("wb") as file:
        pdf, pages = PdfObjects(file), []
        for number in range(1, image_page_count(source) + 1):
            if number in blank:
                pages.append(pdf.add_page("/MediaBox [0 0 595 842] /Resources << >>"))
            else:
                with open_frame(source, number) as frame:
                    pages.append(_image_page(pdf, frame, source))
        pdf.finish(pages)


def _image_page(pdf: PdfObjects, frame: Frame, source: Path) -> str:
    scale = min(POINTS_PER_INCH / (frame.dpi or USUAL_DPI), _LONGEST_SIDE / max(frame.size))
    width, height = (round(max(side * scale, 3), 4) for side in frame.size)
    if frame.stored.format in ("JPEG", "MPO"):
        image, turn = _jpeg(pdf, frame.stored, source), _UPRIGHT.get(frame.orientation, _UPRIGHT[1])
    else:
        image, turn = _deflated(pdf, frame.seen), _UPRIGHT[1]
    content = pdf.add_stream(f"q {width} 0 0 {height} 0 0 cm {turn} cm /Scan Do Q\n".encode())
    return pdf.add_page(
        f"/MediaBox [0 0 {width} {height}] /Resources << /XObject << /Scan {image} >> >> /Contents {content}"
    )


def _jpeg(pdf: PdfObjects, image: Image.Image, source: Path) -> str:
    entries, colours = "/Filter /DCTDecode", _COLOUR_SPACES[image.mode]
    if image.mode == "CMYK" and "adobe" in image.info:
        entries += " /Decode [1 0 1 0 1 0 1 0]"  # Adobe's JPEG files store the inks inverted
    if profile := image.info.get("icc_profile"):
        colours = f"[/ICCBased {pdf.add_stream(profile, f'/N {len(image.getbands())} /Alternate {colours}')}]"
    return pdf.add_stream(source.read_bytes(), f"{_describe(image, colours)} {entries}")


def _deflated(pdf: PdfObjects, image: Image.Image) -> str:
    entries = "/Filter /FlateDecode"
    if image.mode == "L" and not any(image.histogram()[1:-1]):
        image = image.convert("1")
        data = image.tobytes()
    else:
        data = np.diff(np.asarray(image), axis=1, prepend=np.uint8(0)).tobytes()
        entries += f" /DecodeParms << /Predictor 2 /Colors {len(image.getbands())} /Columns {image.width} >>"
    return pdf.add_stream(zlib.compress(data), f"{_describe(image, _COLOUR_SPACES[image.mode])} {entries}")


def _describe(image: Image.Image, colours: str) -> str:
    return (
        f"/Type /XObject /Subtype /Image /Width {image.width} /Height {image.height} "
        f"/ColorSpace {colours} /BitsPerComponent {1 if image.mode == '1' else 8}"
    )
