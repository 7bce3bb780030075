"""Making a page of a PDF from an image, without loss."""

import zlib
from pathlib import Path

import numpy as np
from pikepdf import Array, Dictionary, Name, Object, Page, Pdf, Stream
from PIL import Image

from metalgo_ocr.sources.images import Frame
from metalgo_ocr.sources.pdf import POINTS_PER_INCH, USUAL_DPI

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


def add_image_page(pdf: Pdf, frame: Frame, source: Path) -> Page:
    scale = min(POINTS_PER_INCH / (frame.dpi or USUAL_DPI), _LONGEST_SIDE / max(frame.size))
    width, height = (round(max(side * scale, 3), 4) for side in frame.size)
    if frame.stored.format in ("JPEG", "MPO"):
        image, turn = _jpeg(pdf, frame.stored, source), _UPRIGHT.get(frame.orientation, _UPRIGHT[1])
    else:
        image, turn = _deflated(pdf, frame.seen), _UPRIGHT[1]
    page = pdf.add_blank_page(page_size=(width, height))
    page.Resources = Dictionary(XObject=Dictionary(Scan=image))
    page.Contents = pdf.make_stream(f"q {width} 0 0 {height} 0 0 cm {turn} cm /Scan Do Q\n".encode())
    return page


def _jpeg(pdf: Pdf, image: Image.Image, source: Path) -> Stream:
    stream = _image_stream(pdf, image, source.read_bytes(), Name.DCTDecode)
    if image.mode == "CMYK" and "adobe" in image.info:
        stream.Decode = Array([1, 0] * 4)  # Adobe's JPEG files store the inks inverted
    if profile := image.info.get("icc_profile"):
        colours = pdf.make_stream(profile, N=len(image.getbands()), Alternate=stream.ColorSpace)
        stream.ColorSpace = Array([Name.ICCBased, colours])
    return stream


def _deflated(pdf: Pdf, image: Image.Image) -> Stream:
    if image.mode == "L" and not any(image.histogram()[1:-1]):
        image = image.convert("1")
        return _image_stream(pdf, image, zlib.compress(image.tobytes()), Name.FlateDecode)
    differences = np.diff(np.asarray(image), axis=1, prepend=np.uint8(0))
    stream = _image_stream(pdf, image, zlib.compress(differences.tobytes()), Name.FlateDecode)
    stream.DecodeParms = Dictionary(Predictor=2, Colors=len(image.getbands()), Columns=image.width)
    return stream


def _image_stream(pdf: Pdf, image: Image.Image, data: bytes, compression: Object) -> Stream:
    return pdf.make_stream(
        data,
        Type=Name.XObject,
        Subtype=Name.Image,
        Width=image.width,
        Height=image.height,
        ColorSpace=Name(_COLOUR_SPACES[image.mode]),
        BitsPerComponent=1 if image.mode == "1" else 8,
        Filter=compression,
    )
