"""hOCR 1.2."""

import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement

from metalgo_ocr.document import Box, Document, Line, Page, box_around
from metalgo_ocr.writers.markup import filled_paragraphs, page_box, serialise, words_of

_NOWHERE = (0, 0, 0, 0)
"""Readers expect a box on every element, even where the text came without one."""


def as_hocr(document: Document, source_name: str | None) -> Iterator[str]:
    html = Element("html", xmlns="http://www.w3.org/1999/xhtml")
    head, body = SubElement(html, "head"), SubElement(html, "body")
    SubElement(head, "meta", {"http-equiv": "Content-Type", "content": "text/html; charset=utf-8"})
    SubElement(head, "title").text = source_name or "OCR"
    for name, content in {
        "ocr-system": f"metalgo {version('metalgo')}",
        "ocr-capabilities": "ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf",
        "ocr-number-of-pages": str(len(document.pages)),
    }.items():
        SubElement(head, "meta", name=name, content=content)
    pages = (_page(page, source_name) for page in document.pages)
    return (
        text.replace("></meta>", "/>") for text in serialise(html, body, pages, doctype="<!DOCTYPE html>\n")
    )


def _page(page: Page, source_name: str | None) -> Element:
    image = [f'image "{_as_property(source_name)}"'] if source_name else []
    element = _add(Element("body"), "div", "ocr_page", page_box(page), *image, f"ppageno {page.number - 1}")
    for paragraph in filled_paragraphs(page):
        _add_paragraph(element, paragraph, round(-page.angle) % 360)
    for index, part in enumerate(element.iter()):
        part.set("id", f"p{page.number}_{index}")
    return element


def _add_paragraph(page: Element, lines: Sequence[Line], angle: int) -> None:
    box = box_around(words_of(lines))
    paragraph = _add(_add(page, "div", "ocr_carea", box), "p", "ocr_par", box)
    turned = [f"textangle {angle}"] if angle else []
    for line in lines:
        element = _add(paragraph, "span", "ocr_line", box_around(line.words), *turned)
        for word in line.words:
            _add(
                element, "span", "ocrx_word", word.box, f"x_wconf {100 * word.confidence:.0f}"
            ).text = word.text


def _add(parent: Element, tag: str, kind: str, box: Box | None, *properties: str) -> Element:
    title = "; ".join(["bbox {} {} {} {}".format(*(box or _NOWHERE)), *properties])
    return SubElement(parent, tag, {"class": kind, "title": title})


def _as_property(name: str) -> str:
    """Readers split properties at semicolons and quotes, so those are written as in a URL."""
    return re.sub(r'[;"\\\n]', lambda match: quote(match[0]), name)
