"""hOCR and ALTO."""

import re
from dataclasses import replace
from itertools import groupby

import numpy as np
from lxml import etree
from lxml.etree import _Element as Element

from metalgo.arrays import Floats
from metalgo_ocr.document import Page, Word
from metalgo_ocr.foreign.parts import chance, corners_of, number, page_of, split_words

_PIXELS_PER_UNIT = {"pixel": 1, "mm10": 300 / 254, "inch1200": 300 / 1200}
_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"}
_WORDS = {"ocrx_word", "ocr_word"}


def read_alto(content: bytes) -> list[Page]:
    """A word that is broken over two lines stays as printed, with its hyphen."""
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"damaged ALTO: {error.msg}; copy or export it again") from error
    if (definitions := root.getroottree().docinfo.internalDTD) is not None and definitions.entities():
        raise ValueError("ALTO that declares entities is not read; write them out with `xmllint --noent`")
    unit = (root.findtext(".//{*}MeasurementUnit") or "pixel").strip()
    if unit not in _PIXELS_PER_UNIT:
        raise ValueError(f"ALTO's MeasurementUnit must be one of {', '.join(_PIXELS_PER_UNIT)}, not {unit!r}")
    scale = _PIXELS_PER_UNIT[unit]

    pages = []
    for count, page in enumerate(root.iter("{*}Page"), 1):
        paragraphs = (
            (_alto_line(line, scale) for line in block.iter("{*}TextLine"))
            for block in page.iter("{*}TextBlock")
        )
        pages.append(page_of(paragraphs, count, _lengths(page, ("WIDTH", "HEIGHT"), scale)))
    if not pages:
        raise ValueError("this ALTO has no Page element")
    return pages


def _alto_line(line: Element, scale: float) -> list[Word]:
    strings = line.findall("{*}String")
    words: list[Word] = []
    for string in strings:
        corners = _alto_corners(string, scale)
        if corners is None and len(strings) == 1:
            corners = _alto_corners(line, scale)
        text, role = string.get("CONTENT", ""), string.get("SUBS_TYPE")
        if not text and role != "HypPart2":
            text = string.get("SUBS_CONTENT", "")
        words += split_words(text, chance(string.get("WC"), f"WC on line {string.sourceline}"), corners)
    if words and (line.find("{*}HYP") is not None or strings[-1].get("SUBS_TYPE") == "HypPart1"):
        words[-1] = replace(words[-1], text=words[-1].text.rstrip("-\N{SOFT HYPHEN}¬") + "-")
    return words


def _alto_corners(element: Element, scale: float) -> Floats | None:
    if not (lengths := _lengths(element, ("HPOS", "VPOS", "WIDTH", "HEIGHT"), scale)) or not any(lengths):
        return None
    left, top, width, height = lengths
    return corners_of(left, top, left + width, top + height)


def _lengths(element: Element, names: tuple[str, ...], scale: float) -> list[float] | None:
    if not all(element.get(name) for name in names):
        return None
    return [number(element.get(name, ""), f"{name} on line {element.sourceline}") * scale for name in names]


def read_hocr(text: str) -> list[Page]:
    if "<body" in text and "</body" not in text:  # the parser would close whatever is open, without a word
        raise ValueError("this hOCR is cut short; copy or export it again")
    # The HTML parser takes XHTML too, and never loads a DTD.
    root = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", no_network=True))
    sheets = [] if root is None else _with_class(root, {"ocr_page"})
    if not sheets:
        raise ValueError(
            "this mark-up is neither hOCR (it has no ocr_page) nor ALTO; export one of those, or text"
        )
    pages = []
    for count, sheet in enumerate(sheets, 1):
        paragraphs = groupby(_hocr_lines(sheet), key=lambda line: line.getparent())
        corners = _hocr_corners(sheet)
        size = None if corners is None else corners.max(axis=0).tolist()
        pages.append(page_of((map(_hocr_words, lines) for _, lines in paragraphs), count, size))
    return pages


def _hocr_lines(element: Element) -> list[Element]:
    """Return the innermost lines. A word outside any line counts as one, as does a paragraph of bare text."""
    classes = set(element.get("class", "").split())
    if classes & _WORDS:
        return [element]
    if classes & _LINES and not _with_class(element, _LINES):
        return [element]
    inner = [line for child in element.iterchildren("*") for line in _hocr_lines(child)]
    return inner or ([element] if classes & {"ocr_par", "ocr_carea", "ocrx_block", "ocr_page"} else [])


def _hocr_words(line: Element) -> list[Word]:
    words = []
    for element in _with_class(line, _WORDS) or [line]:
        pieces = [str(piece) for piece in element.itertext()]
        is_word = _WORDS & set(element.get("class", "").split())
        # Tesseract can put each character in an indented element of its own.
        text = "".join(piece for piece in pieces if not (is_word and piece.isspace()))
        confidence = chance(
            _property(element, "x_wconf"), f"x_wconf on line {element.sourceline}", out_of=100
        )
        corners = _hocr_corners(element)
        if corners is not None and (angle := _property(line, "textangle")):
            corners = np.roll(corners, round(number(angle, "textangle") / 90), axis=0)
        words += split_words(text, confidence, corners)
    return words


def _with_class(root: Element, classes: set[str]) -> list[Element]:
    return [
        element for element in root.iterdescendants("*") if classes & set(element.get("class", "").split())
    ]


def _property(element: Element, name: str) -> str | None:
    found = re.search(rf"(?:^|;)\s*{name}\s+([^;]*)", element.get("title", ""))
    return found[1].strip() if found else None


def _hocr_corners(element: Element) -> Floats | None:
    if (box := _property(element, "bbox")) is None:
        return None
    name = f"bbox on line {element.sourceline}"
    if len(edges := box.split()) != 4:
        raise ValueError(f"{name} must be four numbers, not {box!r}")
    return corners_of(*(number(edge, name) for edge in edges))
