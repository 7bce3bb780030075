"""Words and pages from the raw values that every format holds."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from metalgo.arrays import Floats
from metalgo_ocr.document import Line, Page, Word


def number(value: str | float, name: str) -> float:
    try:
        if math.isfinite(found := float(value)):
            return found
    except ValueError:
        pass
    raise ValueError(f"{name} must be a number, not {value!r}")


def chance(value: str | float | None, name: str, *, out_of: float = 1) -> float:
    """Return a confidence from 0 to 1, or NaN for none, which tools also write as -1."""
    if value is None or str(value).lower() in ("", "nan") or (found := number(value, name)) < 0:
        return math.nan
    return min(found / out_of, 1)


def corners_of(left: float, top: float, right: float, bottom: float) -> Floats:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], dtype=float)


def split_words(text: str, confidence: float = math.nan, corners: Floats | None = None) -> list[Word]:
    """Split text at spaces, giving each word the stretch of the box that its characters would take."""
    texts = text.split()
    if corners is None:
        return [Word(word, confidence) for word in texts]
    origin, run = corners[[0, 0, 3, 3]], corners[[1, 1, 2, 2]] - corners[[0, 0, 3, 3]]
    words, start, total = [], 0, len(" ".join(texts))
    for word in texts:
        stop = start + len(word)
        words.append(
            Word(word, confidence, origin + run * np.array([[start], [stop], [stop], [start]]) / total)
        )
        start = stop + 1
    return words


def page_of(
    paragraphs: Iterable[Iterable[Sequence[Word]]], number: int, size: Sequence[float] | None = None
) -> Page:
    """Leave out empty lines and paragraphs."""
    lines = ([Line(words) for words in paragraph if words] for paragraph in paragraphs)
    pixels = (round(size[0]), round(size[1])) if size and min(size) >= 1 else None
    return Page([paragraph for paragraph in lines if paragraph], number, pixels)
