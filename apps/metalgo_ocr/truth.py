"""Telling from a page's true text which candidates of a line are right."""

import re

import numpy as np
from rapidfuzz import fuzz

from metalgo.arrays import Floats
from metalgo_ocr.alignment import skeleton, spans
from metalgo_ocr.candidates import SHORT_LINE, Choices
from metalgo_ocr.measures import normalise, words

_PIECE = re.compile(r"\w+|\S")
_PUNCTUATION = 0.1  # of a candidate's rightness


class PageTruth:
    def __init__(self, text: str) -> None:
        self._has_case = not text.isupper()
        self._text = normalise(text)
        self._pieces = list(_PIECE.finditer(self._text))
        bare = [skeleton(piece[0]) for piece in self._pieces]
        self._bare, self._ends = "".join(bare), np.cumsum([len(text) for text in bare])
        self._words = set(words(self._text))

    def targets(self, line: Choices) -> Floats:
        texts = [each.text if self._has_case else each.text.upper() for each in line.candidates]
        slots, pivot = np.array([each.slot for each in line.candidates], int), line.alignment.pivot
        found = fuzz.partial_ratio_alignment(pivot, self._bare) if len(pivot) >= SHORT_LINE else None
        if found and found.score >= (80 if len(pivot) < 12 else 65):
            true = self._by_slot(line, found.dest_start, found.dest_end)
            hyphenated = line.candidates[-1].slot
            return np.array(
                [
                    _rightness(text, true[slot], slot == 0, slot == hyphenated)
                    for text, slot in zip(texts, slots, strict=True)
                ]
            )

        # A short line turns up anywhere by chance, so it counts as found only if some engine is sure of it.
        is_sure = np.nanmax(line.votes() * line.sureness[slots], axis=1, initial=0) > 0.85
        listed = is_sure & np.array(
            [bool(words(text)) and self._words.issuperset(words(text)) for text in texts], bool
        )
        if len(pivot) < SHORT_LINE and listed.any():
            return np.array(listed, float)
        # A line that the engines read with confidence is real, though the transcriber left it out.
        if not texts or (np.nanmean(line.sureness) > 0.75 and words(pivot)):
            return np.full(len(texts), np.nan)
        return np.array([0 if words(text) else 1 - _PUNCTUATION * bool(text) for text in texts], float)

    def _by_slot(self, line: Choices, start: int, stop: int) -> list[str]:
        first, last = np.searchsorted(self._ends, [start, stop - 1], side="right")
        pieces = self._pieces[max(first - 1, 0) : last + 2]
        members: list[list[re.Match[str]]] = [[] for _ in line.alignment.slots]
        inner = self._pieces[first : last + 1]
        placed = dict(zip(inner, spans([piece[0] for piece in inner], line.alignment.pivot), strict=True))
        for piece in pieces:
            for number, slot in enumerate(line.alignment.slots):
                overlaps = (
                    piece in placed
                    and placed[piece][0] < slot.span[1] + 0.2
                    and slot.span[0] - 0.2 < placed[piece][1]
                )
                at_edge = (number == 0 and piece.start() <= inner[0].start()) or (
                    number == len(members) - 1 and piece.start() >= inner[-1].start()
                )
                # At either end the truth runs on into other lines: it counts if an engine read the like.
                if at_edge and (piece in (inner[0], inner[-1]) or not overlaps):
                    cutoff = 60 if overlaps else 100
                    overlaps = any(
                        text
                        and fuzz.partial_ratio(skeleton(piece[0]), skeleton(text)) >= cutoff
                        and (overlaps or piece[0] in _PIECE.findall(text))
                        for text in line.said[number]
                    )
                if overlaps:
                    members[number].append(piece)
        return [self._text[own[0].start() : own[-1].end()] if own else "" for own in members]


def _rightness(text: str, true: str, is_first: bool, is_last: bool) -> float:
    """A word that is broken over two lines is whole in the truth, so its part is right."""
    found, wanted = words(text), words(true)
    if found and len(found) == len(wanted):
        if is_last and text.endswith("-") and wanted[-1].startswith(found[-1]) and found[:-1] == wanted[:-1]:
            return 1
        if is_first and found[1:] == wanted[1:] and wanted[0][2:].endswith(found[0]):
            return 1
    return (found == wanted) * (1 - _PUNCTUATION * (text != true))
