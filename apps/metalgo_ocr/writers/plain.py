"""Plain text and JSON."""

import json
from collections.abc import Iterator

from metalgo_ocr.document import Document, Line, Page, Word, box_around


def as_text(document: Document, source_name: str | None) -> Iterator[str]:
    text = ""
    for index, page in enumerate(document.pages):
        yield (text := "\f" * bool(index) + page.text)
    yield "\n" * bool(text)


def as_json(document: Document, source_name: str | None) -> Iterator[str]:
    record: dict[str, object] = {"source": source_name, "using": document.using, "pages": []}
    yield json.dumps(record, ensure_ascii=False).removesuffix("]}")
    for index, page in enumerate(document.pages):
        yield ", " * bool(index) + json.dumps(_page(page), ensure_ascii=False)
    yield "]}\n"


def _page(page: Page) -> dict[str, object]:
    width, height = page.size or (None, None)
    return {
        "number": page.number,
        "width": width,
        "height": height,
        "angle": round(float(page.angle), 2),
        "damage": page.damage,
        "text": page.text,
        "paragraphs": [{"lines": [_line(line) for line in paragraph]} for paragraph in page.paragraphs],
    }


def _line(line: Line) -> dict[str, object]:
    return {"text": line.text, "box": box_around(line.words), "words": [_word(word) for word in line.words]}


def _word(word: Word) -> dict[str, object]:
    return {
        "text": word.text,
        "confidence": round(float(word.confidence), 4),
        "box": word.box,
        "corners": None if word.corners is None else word.corners.astype(float).round(1).tolist(),
        "readings": dict(word.readings),
    }
