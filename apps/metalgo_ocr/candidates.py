"""The ways in which each slot of a line could be read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from metalgo import Failure
from metalgo.arrays import Floats
from metalgo_ocr.alignment import Alignment, align
from metalgo_ocr.lexicon import Lexicon
from metalgo_ocr.measures import normalise, words
from metalgo_ocr.reading import Reading, Token

_SILENCE = 0.7  # an engine's confidence that there is nothing where it read nothing
_LEAST_ODDS = 0.01
_SMALL_CAPITALS = re.compile(r"\b(?=[A-Za-z]*[a-z])(?=[A-Za-z]*[A-Z]{2})[A-Za-z]{3,}\b")  # read as LANDsEER
SHORT_LINE = 5  # characters


class Candidate(NamedTuple):
    """`text` is normalised, and `tokens` spell it as an engine did.

    `odds` is the most that one gave it as a runner-up.
    """

    slot: int
    text: str
    tokens: Sequence[Token]
    odds: float


@dataclass(frozen=True, eq=False)
class Choices:
    """A line's candidates. By slot and engine, `said` has the text and `sureness` its confidence."""

    readings: Sequence[Reading | Failure]
    alignment: Alignment
    candidates: list[Candidate]
    said: list[list[str | None]]
    sureness: Floats

    @classmethod
    def of(cls, readings: Sequence[Reading | Failure], lexicon: Lexicon) -> "Choices":
        absent = [isinstance(reading, Failure) for reading in readings]
        alignment = align([() if isinstance(reading, Failure) else reading.tokens for reading in readings])
        candidates, said = [], []
        sureness = np.full((len(alignment.slots), len(readings)), np.nan)
        for number, slot in enumerate(alignment.slots):
            said.append(
                [None if no else _text(tokens) for tokens, no in zip(slot.tokens, absent, strict=True)]
            )
            sureness[number] = [
                min((token.confidence for token in tokens), default=_SILENCE) for tokens in slot.tokens
            ]
            present = [tokens for tokens, no in zip(slot.tokens, absent, strict=True) if not no]
            candidates += _candidates(number, present, lexicon, is_alone=len(alignment.pivot) < SHORT_LINE)
        sureness[:, absent] = np.nan
        return cls(readings, alignment, candidates, said, sureness)

    def votes(self) -> Floats:
        rows = [
            [np.nan if text is None else text == each.text for text in self.said[each.slot]]
            for each in self.candidates
        ]
        return np.array(rows, float).reshape(-1, len(self.readings))

    def confusions(self, engine: int) -> list[str]:
        return [_confusion(self.said[each.slot][engine] or "", each.text) for each in self.candidates]

    def chosen(self, candidate: Candidate, confidence: float) -> list[Token]:
        """The candidate's words, each with what every engine read in the slot."""
        pairs = zip(self.readings, self.alignment.slots[candidate.slot].tokens, strict=True)
        readings = tuple(
            (reading.engine, " ".join(token.text for token in tokens))
            for reading, tokens in pairs
            if isinstance(reading, Reading)
        )
        return [
            Token(token.text, confidence, token.start, token.stop, (), readings) for token in candidate.tokens
        ]


def _text(tokens: Sequence[Token]) -> str:
    return normalise(" ".join(token.text for token in tokens))


def _candidates(
    slot: int, readings: Sequence[Sequence[Token]], lexicon: Lexicon, *, is_alone: bool
) -> list[Candidate]:
    spellings: dict[str, list[Sequence[Token]]] = {}
    odds: dict[str, float] = {}
    runners_up: dict[str, Sequence[Token]] = {}
    for tokens in readings:
        spellings.setdefault(_text(tokens), []).append(tokens)
        for index, token in enumerate(tokens):
            for other, chance in token.alternatives:
                changed = [*tokens[:index], *_respelled(token, other), *tokens[index + 1 :]]
                text = _text(changed)
                odds[text] = max(chance, odds.get(text, 0))
                runners_up[text] = changed
    # Spaces beside punctuation are no matter for a vote, but the text should have them as most engines do.
    found = {
        text: max(forms, key=lambda form: (_support(form, forms), len(form)))
        for text, forms in spellings.items()
    }
    # Numbers, codes and names on which the engines agree are never "corrected".
    agreed = len(readings) > 1 and len({tuple(words(text)) for text in spellings}) == 1
    if not agreed or any(
        word.isalpha() and word.islower() and not lexicon.commonness(word)
        for word in words(next(iter(found)))
    ):
        for text, tokens in runners_up.items():
            if odds[text] >= _LEAST_ODDS and words(text) and all(map(lexicon.commonness, words(text))):
                found.setdefault(text, tokens)
    for tokens in list(found.values()) if not agreed else ():
        for recased in (_recased(tokens, str.upper), _recased(tokens, str.title)):
            found.setdefault(_text(recased), recased)
    if is_alone and not agreed:  # a speck or a rule, perhaps
        found.setdefault("", [])
    return [Candidate(slot, text, found[text], odds.get(text, 0)) for text in sorted(found)]


def _recased(tokens: Sequence[Token], case: Callable[[str], str]) -> list[Token]:
    return [
        token._replace(text=_SMALL_CAPITALS.sub(lambda match: case(match[0]), token.text)) for token in tokens
    ]


def _support(form: Sequence[Token], forms: Sequence[Sequence[Token]]) -> int:
    return sum([token.text for token in other] == [token.text for token in form] for other in forms)


def _respelled(token: Token, text: str) -> list[Token]:
    """An alternative may be no word, or two."""
    parts = text.split()
    edges = (
        np.linspace(token.start, token.stop, len(parts) + 1).tolist()
        if len(parts) > 1
        else [token.start, token.stop]
    )
    return [Token(part, token.confidence, edges[n], edges[n + 1]) for n, part in enumerate(parts)]


def _confusion(said: str, candidate: str) -> str:
    """Name the one short edit from what an engine said to a candidate, or else count the edits."""
    edits = [edit for edit in Levenshtein.opcodes(said, candidate) if edit.tag != "equal"]
    if not edits:
        return "same" if said else "nothing"
    before, after = (
        said[edits[0].src_start : edits[-1].src_end],
        candidate[edits[0].dest_start : edits[-1].dest_end],
    )
    return (
        f"{before} > {after}"
        if max(len(before), len(after)) <= 2
        else f"{min(len(edits), 3)} edits, {bool(said)} > {bool(candidate)}"
    )
