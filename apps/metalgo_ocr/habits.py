"""A collection's own words and confusions, learned from corrections and applied to new readings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from metalgo_ocr.lexicon import Lexicon
from metalgo_ocr.reading import Token

_CORE = re.compile(r"\w(?:.*\w)?")  # a word without the punctuation around it
_ONCE, _REPEATED = 0.25, 1.5  # the weight of corrections that counts as a case, and as a habit
_SURE = 0.9
_LONGEST_EDIT, _LONG_WORD = 2, 6  # characters


class Lesson(NamedTuple):
    read: str
    true: str
    weight: float


@dataclass(frozen=True)
class Habits:
    """Each table holds summed weights. Numbers are never learned or changed.

    Attributes
    ----------
    vocabulary
        The true words, in lower case.
    outcomes
        What each word that was read turned out to be.
    confusions
        What short runs of characters that were misread turned out to be.
    """

    vocabulary: Mapping[str, float]
    outcomes: Mapping[str, Mapping[str, float]]
    confusions: Mapping[str, Mapping[str, float]]

    @classmethod
    def learn(cls, lessons: Iterable[Lesson]) -> "Habits":
        vocabulary: dict[str, float] = defaultdict(float)
        outcomes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        confusions: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for lesson in lessons:
            read, true = _core(lesson.read), _core(lesson.true)
            for word in filter(_is_wordlike, true.lower().split()):
                vocabulary[word] += lesson.weight
            if _is_wordlike(read) and (_is_wordlike(true) or not true):
                outcomes[read][true] += lesson.weight
                for before, after in _edits(read, true):
                    confusions[before][after] += lesson.weight
        return cls(dict(vocabulary), _plain(outcomes), _plain(confusions))

    def corrected(self, token: Token, lexicon: Lexicon) -> Token | None:
        """Return the token as it should be, or None if it is no word. Its confidence stays."""
        word = _core(token.text)
        if not _is_wordlike(word) or (better := self._better(word, token, lexicon)) == word:
            return token
        return token._replace(text=token.text.replace(word, better, 1)) if better else None

    def _better(self, word: str, token: Token, lexicon: Lexicon) -> str:
        is_known = self._familiarity(word, lexicon) > 0
        # Sure readings of real words are not reviewed, so corrections say nothing about them.
        if is_known and token.confidence >= _SURE:
            return word
        if outcomes := self.outcomes.get(word):
            likeliest = max(outcomes, key=outcomes.__getitem__)
            lead = 2 * outcomes[likeliest] - sum(outcomes.values())
            if lead >= (_REPEATED if is_known or not likeliest else _ONCE):
                return likeliest
        if is_known:
            return word
        once = set(self._respellings(word))
        twice = {again for other in once for again in self._respellings(other)}
        read = {_core(text) for _, text in token.readings}
        own = {other for other in read if self._is_own(other)} | set(self._neighbours(word, token))
        for others in (once | own, twice):
            if known := [other for other in sorted(others) if self._familiarity(other, lexicon)]:
                return max(known, key=lambda other: self._familiarity(other, lexicon))
        return word

    def _is_own(self, word: str) -> bool:
        return self.vocabulary.get(word.lower(), 0) >= _ONCE

    def _familiarity(self, word: str, lexicon: Lexicon) -> float:
        """The collection's own words rank above all of the lexicon's."""
        return lexicon.commonness(word) + 10 * self._is_own(word)

    def _respellings(self, word: str) -> Iterator[str]:
        for start in range(len(word)):
            for stop in range(start + 1, min(start + _LONGEST_EDIT, len(word)) + 1):
                for after, weight in self.confusions.get(word[start:stop], {}).items():
                    if weight >= _REPEATED:
                        yield word[:start] + after + word[stop:]

    def _neighbours(self, word: str, token: Token) -> Iterator[str]:
        """The collection's words that are one edit from a long, unsure one, in its case."""
        if len(word) >= _LONG_WORD and token.confidence < _SURE:
            for other in self.vocabulary:
                if Levenshtein.distance(word.lower(), other, score_cutoff=1) == 1 and self._is_own(other):
                    yield other.upper() if word.isupper() else other.title() if word[0].isupper() else other


def page_lessons(read: Sequence[str], true: Sequence[str]) -> Iterator[Lesson]:
    """Pair the words of a page with those of its true text, where they plainly correspond."""
    for edit in Levenshtein.opcodes(read, true):
        pairs = zip(read[edit.src_start : edit.src_end], true[edit.dest_start : edit.dest_end], strict=False)
        yield from (Lesson(*pair, 1) for pair in pairs if Levenshtein.normalized_similarity(*pair) >= 0.5)


def _edits(read: str, true: str) -> Iterator[tuple[str, str]]:
    """The short runs that differ. Adjacent edits are one, as in rn for m."""
    start = true_start = 0
    for block in Levenshtein.editops(read, true).as_matching_blocks() if true else ():
        before, after = read[start : block.a], true[true_start : block.b]
        if before and max(len(before), len(after)) <= _LONGEST_EDIT:
            yield before, after
        start, true_start = block.a + block.size, block.b + block.size


def _core(text: str) -> str:
    return found[0] if (found := _CORE.search(text)) else ""


def _is_wordlike(text: str) -> bool:
    return sum(map(str.isalpha, text)) > sum(map(str.isdigit, text))


def _plain(table: Mapping[str, Mapping[str, float]]) -> dict[str, dict[str, float]]:
    return {key: dict(row) for key, row in table.items()}
