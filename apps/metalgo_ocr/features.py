"""What the decisioner knows about a candidate, beside the engines' votes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from metalgo.arrays import Floats, Integers
from metalgo_ocr.candidates import Choices
from metalgo_ocr.lexicon import Lexicon
from metalgo_ocr.measures import words

_SPELLING = 12
_RELATIVE = 8  # the first columns of the spelling, which are also given against the slot's other candidates


def page_features(lines: Sequence[Choices], lexicon: Lexicon, *, by_engine: bool) -> Floats:
    """Return a row for each candidate of some lines of a page.

    Without `by_engine`, any engines give like rows.
    """
    candidates = [each for line in lines for each in line.candidates]
    said = [row for line in lines for row in line.said]
    counts = [len(line.said) for line in lines]
    slot = np.array([each.slot for each in candidates], int) + np.repeat(
        np.cumsum([0, *counts[:-1]]), [len(line.candidates) for line in lines]
    )
    line_of = np.repeat(np.arange(len(lines)), counts)
    sureness, votes = (
        np.concatenate([line.sureness for line in lines]),
        np.concatenate([line.votes() for line in lines]),
    )
    share = np.nanmean(votes, axis=1) if len(votes) else np.empty(0)

    # A name that the lexicon lacks may well stand elsewhere on the page.
    agreed = [each for each, support in zip(candidates, share, strict=True) if support > 0.6]
    seen = Counter(word.lower() for each in agreed for word in words(each.text))
    rows = []
    for each, index, support in zip(candidates, slot, share, strict=True):
        others = [text for text in said[index] if text is not None]
        own = words(each.text)
        elsewhere = min((seen[word.lower()] for word in own), default=0) - (support > 0.6)
        likeness = np.mean([Levenshtein.normalized_similarity(each.text, text) for text in others])
        same_words = np.mean([words(text) == own for text in others])
        same_letters = np.mean(
            [text.lower().replace(" ", "") == each.text.lower().replace(" ", "") for text in others]
        )
        rows.append(
            [
                *_spelling(each.text, own, lexicon),
                min(elsewhere, 5),
                likeness,
                same_words,
                same_letters,
                each.odds,
            ]
        )
    table = np.array(rows, float).reshape(-1, _SPELLING + 5)

    top = _slot_maximum(share, slot, len(said))
    listed = [lexicon.commonness(word) > 0 for word in seen.elements() if word.isalpha()]
    known = np.full(len(slot), np.mean(listed) if listed else np.nan)
    line_agreement = np.bincount(line_of, top, len(lines)) / np.maximum(counts, 1)
    place = np.concatenate([np.arange(count) for count in counts])
    context = [
        top,
        np.bincount(slot, minlength=len(said)),
        line_agreement[line_of],
        place,
        np.array(counts)[line_of] - 1 - place,
    ]
    # How often each engine sides with the most votes shows which of them copes with this page.
    trust = np.nansum(votes[share == top[slot]], axis=0) / max(len(said), 1)
    compared = [*range(_RELATIVE), _SPELLING, _SPELLING + 1]
    return np.column_stack([
        table, *(table[:, n] - _slot_maximum(table[:, n], slot, len(said))[slot] for n in compared),
        share, np.column_stack(context)[slot], known, np.full(len(slot), top.mean() if len(top) else 0),
        np.nansum(votes * trust, axis=1) / max(trust.sum(), 1e-9),
        np.nanmax(votes * trust, axis=1, initial=0),
        np.nanmax((1 - votes) * sureness[slot], axis=1, initial=0),
        *([sureness[slot]] if by_engine else []),
    ])  # fmt: skip


def _spelling(text: str, own: Sequence[str], lexicon: Lexicon) -> list[float]:
    lettered = [word for word in own if not word.isdigit()]
    commonness = [lexicon.commonness(word) for word in lettered] or [np.nan]
    return [
        min(commonness),
        -max((lexicon.oddness(word) for word in lettered), default=np.nan),
        len(text),
        len(own),
        sum(not (c.isalnum() or c == " ") for c in text),
        -sum(not word.isalpha() for word in lettered),
        -sum(not (word.islower() or word.isupper() or word.istitle()) for word in lettered),
        sum(not c.isascii() for c in text),
        sum(map(str.isdigit, text)),
        sum(map(str.isupper, text)) / (len(text) or 1),
        text.endswith("-"),
        min(map(len, own), default=0),
    ]


def _slot_maximum(values: Floats, slot: Integers, count: int) -> Floats:
    maximum = np.full(count, np.nan)
    np.fmax.at(maximum, slot, values)
    return maximum
