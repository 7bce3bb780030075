"""Plain text, Tesseract's TSV and our own JSON."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from metalgo_ocr.document import Page, Word
from metalgo_ocr.foreign.parts import chance, corners_of, number, page_of, split_words

_PLACE = ("page_num", "block_num", "par_num", "line_num")
_BOX = ("left", "top", "width", "height")
_COLUMNS = ("level", *_PLACE, *_BOX, "conf", "text")
_PAGE_LEVEL, _WORD_LEVEL = 1, 5
_HEADER = re.compile(
    r"page_num.+block_num|block_num.+page_num|^\s*1\t\d+\t0\t0\t0\t0\t", re.IGNORECASE | re.MULTILINE
)


def read_text(text: str) -> list[Page]:
    sheets = text.split("\f")
    if len(sheets) > 1 and not sheets[-1].strip():
        sheets.pop()  # pdftotext and older Tesseracts end every page with a form feed
    return [
        page_of((lines for _, lines in groupby(map(split_words, sheet.splitlines()), key=bool)), count)
        for count, sheet in enumerate(sheets, 1)
    ]


def is_tsv(head: str) -> bool:
    """Also true of a damaged table, which must be refused rather than voted on as text."""
    return _HEADER.search(head) is not None


def read_tsv(text: str) -> list[Page]:
    # Not the csv module: Tesseract quotes nothing, and a word may start with a quotation mark.
    (_, header), *records = ((count, line) for count, line in enumerate(text.splitlines(), 1) if line.strip())
    names = [name.strip().lower() for name in header.split("\t")]
    if missing := [name for name in _COLUMNS if name not in names]:
        raise ValueError(
            f"Tesseract TSV starts with a row of tab-separated names, but this lacks {', '.join(missing)}; "
            "use the file as Tesseract wrote it"
        )

    sizes: dict[int, tuple[float, float]] = {}
    pages: dict[int, dict[tuple[int, int], dict[int, list[Word]]]] = defaultdict(dict)
    for count, record in records:
        cells = defaultdict(str, zip(names, record.split("\t"), strict=False))
        level, page, block, paragraph, line = (
            int(number(cells[name], f"{name} on line {count}")) for name in ("level", *_PLACE)
        )
        left, top, width, height = (number(cells[name], f"{name} on line {count}") for name in _BOX)
        paragraphs = pages[page]
        if level == _PAGE_LEVEL:
            sizes[page] = width, height
        elif level == _WORD_LEVEL:
            confidence = chance(cells["conf"], f"conf on line {count}", out_of=100)
            words = split_words(cells["text"], confidence, corners_of(left, top, left + width, top + height))
            paragraphs.setdefault((block, paragraph), {}).setdefault(line, []).extend(words)
    return [
        page_of((lines.values() for lines in paragraphs.values()), page, sizes.get(page))
        for page, paragraphs in pages.items()
    ] or [Page([])]


def read_json(text: str) -> list[Page]:
    try:
        return [_json_page(page, count) for count, page in enumerate(json.loads(text)["pages"], 1)]
    except json.JSONDecodeError as error:
        raise ValueError(f"damaged JSON: {error}") from error
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(
            "JSON must be as `metalgo ocr run` writes it: pages of paragraphs of lines of words; "
            "have other tools write hOCR, ALTO or text"
        ) from error


def _json_page(page: dict[str, Any], count: int) -> Page:
    paragraphs = (
        ([_json_word(word) for word in line["words"]] for line in paragraph["lines"])
        for paragraph in page["paragraphs"]
    )
    size = (page["width"], page["height"]) if page.get("width") else None
    return replace(page_of(paragraphs, page.get("number", count), size), angle=page.get("angle", 0))


def _json_word(word: dict[str, Any]) -> Word:
    corners = np.array(word["corners"], dtype=float).reshape(4, 2) if word.get("corners") else None
    confidence = chance(word.get("confidence"), "confidence")
    return Word(word["text"].strip(), confidence, corners, word.get("readings", {}))
