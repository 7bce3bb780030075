"""What the two XML formats share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from metalgo_ocr.document import Box, Line, Page, Word, box_around

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def serialise(
    root: Element, holder: Element, pages: Iterable[Element], *, doctype: str = ""
) -> Iterator[str]:
    """The text of `root`, with `pages` in `holder`, which is its last child."""
    SubElement(holder, "pages")
    opening, closing = _as_text(root, 0).rsplit("<pages></pages>", 1)
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}{opening.rstrip()}'
    yield from (f"\n  {_as_text(page, 2)}" for page in pages)
    yield f"{closing}\n"


def _as_text(element: Element, level: int) -> str:
    """Characters that XML forbids become U+FFFD. Every element has an end tag, as HTML parsers need."""
    indent(element, " ", level)
    return _NOT_XML.sub("\ufffd", tostring(element, "unicode", short_empty_elements=False))


def filled_paragraphs(page: Page) -> Iterator[Sequence[Line]]:
    """The paragraphs without their empty lines, which ALTO does not allow."""
    return filter(None, ([line for line in paragraph if line.words] for paragraph in page.paragraphs))


def words_of(lines: Iterable[Line]) -> list[Word]:
    return [word for line in lines for word in line.words]


def page_box(page: Page) -> Box | None:
    """The whole image or, if its size is not known, as much of it as holds the words."""
    if page.size:
        return 0, 0, *page.size
    box = box_around(page.words)
    return box and (0, 0, *box[2:])
