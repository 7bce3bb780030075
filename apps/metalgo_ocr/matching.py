"""Find which line each word belongs to by its characters alone, whatever order the two readings are in.

The lines are first sorted into the words' order, so that one alignment of the whole page can then settle the
short and repeated lines by their neighbours.
"""

import unicodedata
from collections.abc import Sequence
from itertools import compress

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, Levenshtein

from metalgo.arrays import Integers

NOWHERE = -1

_DISTINCTIVE = 12  # characters: a shorter line turns up by chance
_ALIKE = 0.55  # unrelated lines of one language reach about 0.4
_SURE = 0.7
_TAKEN = "\n"  # is in no key


def match_words(words: Sequence[str], lines: Sequence[str]) -> Integers:
    """Return the index of each word's line, or `NOWHERE`."""
    words, lines = [_key(word) for word in words], [_key(line) for line in lines]
    owner = np.full(len(words), NOWHERE)
    # Short lines that moved away from their neighbours are safe to look for once the long ones are gone.
    for shortest in (_DISTINCTIVE, 4, 1):
        loose = np.flatnonzero(owner == NOWHERE)
        unmatched = np.setdiff1d(np.flatnonzero([bool(line) for line in lines]), owner)
        if not (len(loose) and len(unmatched)):
            break
        some_words = [words[index] for index in loose]
        order = unmatched[_order_like(some_words, [lines[index] for index in unmatched], shortest)]
        spans = _align(some_words, [lines[index] for index in order])
        for line, span in zip(order, spans, strict=True):
            members = loose[span]
            # Words either side of a line that is already matched are not neighbours.
            runs = np.split(members, np.flatnonzero(np.diff(members) > 1) + 1)
            members = max(runs, key=len)
            if _likeness([words[index] for index in members], lines[line]) >= _ALIKE:
                owner[members] = line
    _fill_gaps(owner, words, lines)
    _settle_borders(owner, words, lines)
    return owner


def _key(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _likeness(words: Sequence[str], line: str) -> float:
    return Indel.normalized_similarity("".join(words), line)


def _order_like(words: Sequence[str], lines: Sequence[str], shortest: int) -> Integers:
    """Return the order in which the lines occur among the words. One not found follows the one before."""
    text = "".join(words)
    offsets = np.cumsum([0, *map(len, words)]).tolist()
    starts = np.full(len(lines), NOWHERE)

    def take(line: int, start: int, stop: int) -> None:
        nonlocal text
        starts[line] = start
        text = text[:start] + _TAKEN * (stop - start) + text[stop:]

    # Lines that are already in order stay so: a search would swap those that are nearly the same.
    spans = _align(words, lines)
    is_sure = [_likeness(words[span], line) >= _SURE for span, line in zip(spans, lines, strict=True)]
    for index, span in enumerate(spans):
        if is_sure[index] and (
            len(lines[index]) >= _DISTINCTIVE or all(is_sure[max(index - 1, 0) : index + 2])
        ):
            take(index, offsets[span.start], offsets[span.stop])

    def search(index: int, least: float) -> None:
        if starts[index] == NOWHERE and len(lines[index]) >= shortest:
            found = fuzz.partial_ratio_alignment(lines[index], text, score_cutoff=100 * least)
            if found is not None:
                take(index, found.dest_start, found.dest_end)

    longest_first = sorted(range(len(lines)), key=lambda index: -len(lines[index]))
    for least in (_SURE, _ALIKE):
        for index in longest_first:
            search(index, least)

    last_found = np.maximum.accumulate(np.where(starts != NOWHERE, np.arange(len(lines)), 0))
    return np.argsort(starts[last_found], kind="stable")


def _align(words: Sequence[str], lines: Sequence[str]) -> list[slice]:
    """Return the words of each line, given that both come in the same order."""
    word_at = np.repeat(np.arange(len(words)), [len(word) for word in words])
    line_at = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    votes = np.zeros((len(words), len(lines)), dtype=np.float32)
    for start, line_start, size in Levenshtein.editops("".join(words), "".join(lines)).as_matching_blocks():
        # An alignment scatters single letters over any text that the other side lacks: trust runs of them.
        np.add.at(
            votes, (word_at[start : start + size], line_at[line_start : line_start + size]), min(size, 3)
        )
    owner = np.where(votes.any(axis=1), votes.argmax(axis=1), NOWHERE)

    spans = []
    for index, line in enumerate(lines):
        members = np.flatnonzero(owner == index)
        spans.append(
            _trim(words, int(members[0]), int(members[-1]) + 1, line) if len(members) else slice(0, 0)
        )
    return spans


def _trim(words: Sequence[str], start: int, stop: int, line: str) -> slice:
    """Drop the words at either end that make the span less like the line."""

    def likeness(first: int, last: int) -> float:
        return _likeness(words[first:last], line)

    if sum(map(len, words[start:stop])) > 1.1 * len(line):
        stop = max(range(stop, start, -1), key=lambda last: likeness(start, last))
        start = max(range(start, stop), key=lambda first: likeness(first, stop))
    return slice(start, stop)


def _settle_borders(owner: Integers, words: Sequence[str], lines: Sequence[str]) -> None:
    """Pass a word at the end of a line to the next line in either direction, if that suits both better."""

    def distance(pair: Sequence[int]) -> int:
        return sum(Indel.distance("".join(compress(words, owner == line)), lines[line]) for line in pair)

    for step in (1, -1):
        for index in range(len(words))[::step][1:]:
            pair = owner[[index, index - step]].tolist()
            if pair[0] == pair[1] or NOWHERE in pair:
                continue
            before, owner[index] = distance(pair), pair[1]
            if distance(pair) >= before:
                owner[index] = pair[0]


def _fill_gaps(owner: Integers, words: Sequence[str], lines: Sequence[str]) -> None:
    """Extend each line over the free words at its ends while that brings them closer to its text."""
    for step in (1, -1):
        for index in range(len(words))[::step][1:]:
            line = owner[index - step]
            if owner[index] != NOWHERE or line == NOWHERE:
                continue
            held = "".join(words[member] for member in np.flatnonzero(owner == line).tolist())
            longer = held + words[index] if step == 1 else words[index] + held
            if Levenshtein.distance(longer, lines[line]) < Levenshtein.distance(held, lines[line]):
                owner[index] = line
