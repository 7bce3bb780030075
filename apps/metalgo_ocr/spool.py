"""Pages that wait on disk, a file each, so that a document of any length takes the memory of one page."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np

from metalgo import InputError
from metalgo_ocr.document import Line, Page, Word


def save_page(page: Page, warnings: Sequence[str], target: Path) -> None:
    """Keep all but the trace, unrounded."""
    paragraphs = [[list(map(_fields, line.words)) for line in paragraph] for paragraph in page.paragraphs]
    rest = {"number": page.number, "size": page.size, "angle": page.angle, "damage": page.damage}
    target.write_text(json.dumps([paragraphs, rest, warnings]), encoding="ascii")


def load_page(file: Path) -> tuple[Page, list[str]]:
    try:
        paragraphs, rest, warnings = json.loads(file.read_bytes())
    except ValueError as error:  # as after a power cut
        file.unlink()
        raise InputError("a page that an earlier run kept is damaged; run the command again") from error
    lines = [[Line([_word(*fields) for fields in line]) for line in paragraph] for paragraph in paragraphs]
    return Page(lines, **rest | {"size": tuple(rest["size"])}), warnings


@dataclass(frozen=True)
class SpooledPages(Sequence[Page]):
    """Each of `places` is a page, or the file from which it is loaded whenever it is asked for."""

    places: Sequence[Path | Page]

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, index: int) -> Page: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Page]: ...
    def __getitem__(self, index: int | slice) -> Page | Sequence[Page]:
        if isinstance(index, slice):
            return SpooledPages(self.places[index])
        place = self.places[index]
        return place if isinstance(place, Page) else load_page(place)[0]


def _fields(word: Word) -> list[object]:
    corners = None if word.corners is None else word.corners.tolist()
    return [word.text, float(word.confidence), corners, word.readings]


def _word(text: str, confidence: float, corners: Any, readings: dict[str, str]) -> Word:
    return Word(text, confidence, None if corners is None else np.array(corners), readings)
