"""The truth of a line of which only some words have been reviewed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from metalgo import Failure
from metalgo.arrays import Floats
from metalgo_ocr.document import Box
from metalgo_ocr.measures import character_errors, word_errors
from metalgo_ocr.reading import Reading
from metalgo_ocr.scan import Scan


class TrueWord(NamedTuple):
    """The `text` from `start` to `stop`, as shares of its line's length, and how much it counts."""

    start: float
    stop: float
    text: str
    weight: float


class Reviewed(NamedTuple):
    """It says nothing of the rest of the line."""

    words: tuple[TrueWord, ...]

    def against(self, reading: Reading | Failure) -> Iterator[tuple[str, TrueWord]]:
        """Pair each true word with what was read in its place."""
        tokens = reading.tokens if isinstance(reading, Reading) else ()
        for true in self.words:
            yield " ".join(t.text for t in tokens if true.start <= (t.start + t.stop) / 2 <= true.stop), true

    def errors(self, reading: Reading | Failure) -> Floats:
        """The weighted word errors, words, character errors and characters."""
        counts = np.zeros(4)
        for text, true in self.against(reading):
            wrong, words = word_errors(text, true.text)
            counts += true.weight * np.array([wrong, max(words, 1), *character_errors(text, true.text)])
        return counts


def place(scan: Scan, words: Iterable[tuple[Box, str, float]]) -> list[Reviewed]:
    """Lay texts and their weights on the scan's lines, by their boxes. One that is on no line is left out."""
    if not scan.lines:
        return []
    corners = np.array([scan.in_image(line.corners) for line in scan.lines])
    origins = corners[:, :1]
    to_line = np.linalg.pinv(corners[:, [1, 3]] - origins)  # to shares of a line's length and height
    found: list[list[TrueWord]] = [[] for _ in scan.lines]
    for (left, top, right, bottom), text, weight in words:
        shares = (np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) - origins) @ to_line
        along, across = np.abs(shares.mean(axis=1) - 0.5).T
        if (inside := np.flatnonzero((along <= 0.5) & (across <= 0.5))).size:
            line = inside[np.argmin(across[inside])]
            found[line].append(TrueWord(shares[line, :, 0].min(), shares[line, :, 0].max(), text, weight))
    return [Reviewed(tuple(own)) for own in found]
