"""Aligning several readings of a line, by their characters, into slots of words."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from metalgo_ocr.measures import normalise
from metalgo_ocr.reading import Token

Span = tuple[float, float]


class Slot(NamedTuple):
    """A stretch of the line that no reading's word reaches out of, and each reading's words in it."""

    span: Span
    tokens: list[list[Token]]


class Alignment(NamedTuple):
    """`pivot` is the bare characters of the most central reading, in which spans are counted."""

    pivot: str
    slots: list[Slot]


def align(readings: Sequence[Sequence[Token]]) -> Alignment:
    bare = ["".join(skeleton(token.text) for token in tokens) for tokens in readings]
    said = [text for text in bare if text] or [""]
    pivot = min(said, key=lambda text: sum(Levenshtein.distance(text, other) for other in said))
    placed = [
        (span, column, order, token)
        for column, tokens in enumerate(readings)
        for order, (span, token) in enumerate(
            zip(spans([token.text for token in tokens], pivot), tokens, strict=True)
        )
    ]
    slots: list[Slot] = []
    for (start, stop), column, _, token in sorted(placed, key=lambda entry: (entry[0][0], *entry[1:3])):
        if slots and start < slots[-1].span[1]:
            slots[-1] = Slot((slots[-1].span[0], max(stop, slots[-1].span[1])), slots[-1].tokens)
        else:
            slots.append(Slot((start, stop), [[] for _ in readings]))
        slots[-1].tokens[column].append(token)
    return Alignment(pivot, slots)


def spans(texts: Sequence[str], pivot: str) -> list[Span]:
    """Return the stretch of `pivot` that each word lies on.

    One that lies on nothing gets a sliver in the gap.
    """
    bare = [skeleton(text) for text in texts]
    places: list[float] = []
    for edit in Levenshtein.opcodes("".join(bare), pivot):
        count = edit.src_end - edit.src_start
        in_gap, on_pivot = [edit.dest_start - 0.5] * count, range(edit.dest_start, edit.dest_start + count)
        places += in_gap if edit.tag == "delete" else on_pivot
    found, first = [], 0
    for word in bare:
        own = places[first : (first := first + len(word))]
        own = [place for place in own if place % 1 == 0] or own
        found.append((own[0] - 0.2, own[-1] + 0.2))
    return found


@lru_cache(maxsize=1 << 16)
def skeleton(text: str) -> str:
    """A word without case, accents or spaces; never empty."""
    letters = unicodedata.normalize("NFD", normalise(text).lower())
    return "".join(c for c in letters if c != " " and not unicodedata.combining(c)) or "_"
