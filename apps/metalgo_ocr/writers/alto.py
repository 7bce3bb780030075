"""ALTO 4."""

from collections.abc import Iterator
from importlib.metadata import version
from xml.etree.ElementTree import Element, SubElement

from metalgo_ocr.document import Box, Document, Line, Page, box_around
from metalgo_ocr.writers.markup import filled_paragraphs, page_box, serialise, words_of

_NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
_ROOT = {
    "xmlns": _NAMESPACE,
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:schemaLocation": f"{_NAMESPACE} http://www.loc.gov/standards/alto/v4/alto-4-4.xsd",
}


def as_alto(document: Document, source_name: str | None) -> Iterator[str]:
    alto = Element("alto", _ROOT)
    description = SubElement(alto, "Description")
    SubElement(description, "MeasurementUnit").text = "pixel"
    if source_name:
        SubElement(SubElement(description, "sourceImageInformation"), "fileName").text = source_name
    software = SubElement(SubElement(description, "Processing", ID="ocr"), "processingSoftware")
    SubElement(software, "softwareName").text = "metalgo"
    SubElement(software, "softwareVersion").text = version("metalgo")
    return serialise(alto, SubElement(alto, "Layout"), map(_page, document.pages))


def _page(page: Page) -> Element:
    place = _place(page_box(page))
    size = {name: value for name, value in place.items() if name in ("WIDTH", "HEIGHT")}
    element = Element("Page", size, PHYSICAL_IMG_NR=str(page.number))
    if page.damage:
        element.attrib |= {"QUALITY": "damaged", "QUALITY_DETAIL": page.damage}
    space = SubElement(element, "PrintSpace", place)
    for paragraph in filled_paragraphs(page):
        block = SubElement(space, "TextBlock", _place(box_around(words_of(paragraph))))
        if page.angle:
            block.set("ROTATION", f"{-page.angle % 360:.2f}")
        for line in paragraph:
            _add_line(block, line)
    for index, part in enumerate(part for part in element.iter() if part.tag not in ("SP", "ALTERNATIVE")):
        part.set("ID", f"p{page.number}_{index}")
    return element


def _add_line(block: Element, line: Line) -> None:
    element = SubElement(block, "TextLine", _place(box_around(line.words)))
    for index, word in enumerate(line.words):
        if index:
            SubElement(element, "SP")
        string = SubElement(
            element, "String", _place(word.box), CONTENT=word.text, WC=f"{word.confidence:.4f}"
        )
        for reading in sorted(set(word.readings.values()) - {word.text, ""}):
            SubElement(string, "ALTERNATIVE").text = reading


def _place(box: Box | None) -> dict[str, str]:
    if box is None:
        return {}
    left, top, right, bottom = box
    return {"HPOS": str(left), "VPOS": str(top), "WIDTH": str(right - left), "HEIGHT": str(bottom - top)}
