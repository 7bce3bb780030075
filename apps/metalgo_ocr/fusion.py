"""Combining what other tools read on the same pages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz import fuzz

from metalgo import (
    Engine,
    ExpertDecisioner,
    InputError,
    Pattern,
    Run,
    Slots,
    UsageError,
    Voting,
    WeightedVoting,
    engine,
)
from metalgo.arrays import Floats
from metalgo.files import StrPath
from metalgo_ocr.document import Document, Line, Page, Word
from metalgo_ocr.engines import as_tokens
from metalgo_ocr.foreign import read_foreign
from metalgo_ocr.languages import parse_languages
from metalgo_ocr.lexicon import has_lexicon
from metalgo_ocr.measures import words
from metalgo_ocr.placing import Anchor, place
from metalgo_ocr.profiles import shipped_profile
from metalgo_ocr.reading import Reading, Token
from metalgo_ocr.task import TextTask, Unseen, UnseenLine

PATTERNS = ("decisioner", "voting", "weighted-voting")


def fuse(
    sources: Sequence[StrPath | Document],
    *,
    lang: str = "eng",
    using: str | None = None,
    weights: Sequence[float] | None = None,
) -> Document:
    """Align and vote over text, hOCR, ALTO or Tesseract TSV files of the same pages.

    The result has the lines and reading order of the most central source. `using` is "voting",
    "weighted-voting" (by `weights` and the files' own confidence), or the default "decisioner", a learned
    model of the votes and a lexicon for `lang`.
    """
    languages = parse_languages(lang)
    using = using or ("weighted-voting" if weights else "decisioner" if has_lexicon(languages) else "voting")
    if len(sources) < 2:
        raise UsageError(f"A vote needs at least two files; got {len(sources)}.")
    if using not in PATTERNS or (weights and using != "weighted-voting"):
        raise UsageError(
            f"Files are fused by {', '.join(PATTERNS)}, and only the last takes weights; got {using}."
        )
    documents = [source if isinstance(source, Document) else read_foreign(source) for source in sources]
    names = [
        f"{number}: {source.using if isinstance(source, Document) else source}"
        for number, source in enumerate(sources, 1)
    ]
    if len({len(document.pages) for document in documents}) > 1:
        counts = ", ".join(
            f"{name} has {len(document.pages)}" for name, document in zip(names, documents, strict=True)
        )
        raise InputError(
            f"the files must have the same pages, but {counts}; part pages of text by form feeds"
        )
    pages = zip(*(document.pages for document in documents), strict=True)
    return Document(
        [_fuse_page(dict(zip(names, each, strict=True)), languages, using, weights) for each in pages], using
    )


def _fuse_page(
    pages: dict[str, Page], languages: tuple[str, ...], using: str, weights: Sequence[float] | None
) -> Page:
    texts = [" ".join(page.text.split()) for page in pages.values()]
    central = max(
        zip(pages.values(), texts, strict=True),
        key=lambda pair: (bool(pair[1]), sum(fuzz.ratio(pair[1], text) for text in texts)),
    )[0]
    lines = [line for paragraph in central.paragraphs for line in paragraph]
    if not lines:
        return central
    anchors, own = [Anchor(line.text, None) for line in lines], [list(line.words) for line in lines]
    shares = {
        name: own if page is central else place(list(page.words), anchors) for name, page in pages.items()
    }
    members = [
        _saying(name, [Reading(name, _tokens(words, plain=using != "weighted-voting")) for words in share])
        for name, share in shares.items()
    ]
    pattern: Pattern = Voting(members)
    if using == "weighted-voting":
        pattern = WeightedVoting(members, weights=weights or [1.0] * len(members), soft=True)
    elif using == "decisioner":
        pattern = ExpertDecisioner(members, expert=_learned_rating, vote_weight=0)
    unseen = Unseen(languages)
    readings = Run([UnseenLine(unseen, number) for number in range(len(lines))], TextTask()).result(pattern)

    placed = next((name for name, page in pages.items() if page is central and page.size), None) or next(
        (name for name, page in pages.items() if page.size), None
    )
    guides = iter(shares[placed] if placed else [[]] * len(lines))
    fused = iter(readings)
    paragraphs = [
        [Line(_words(next(fused), next(guides))) for _ in paragraph] for paragraph in central.paragraphs
    ]
    kept = [[line for line in paragraph if line.words] for paragraph in paragraphs]
    return Page(
        [paragraph for paragraph in kept if paragraph], central.number, pages[placed].size if placed else None
    )


def _learned_rating(slots: Slots) -> Floats:
    """The model judges words. It has no view on a mark that stands alone, which is left to the majority."""
    rating = shipped_profile().settings["fusion"].score(slots)
    is_mark = [
        not any(words(text or "") for text in line.said[each.slot])
        for line in slots.candidates
        for each in line.candidates
    ]
    return np.maximum(np.where(is_mark, np.nanmean(slots.votes, axis=1), rating), 1e-6)


def _saying(name: str, outputs: Sequence[Any]) -> Engine:
    return engine(lambda _: outputs, name=name, batch=True)


def _tokens(words: Sequence[Word], *, plain: bool) -> tuple[Token, ...]:
    """Tools' confidences are on scales of their own, so only a weighted vote heeds them."""
    return as_tokens([Word(word.text, np.nan) for word in words] if plain else words, None)


def _words(reading: Reading, guide: Sequence[Word]) -> list[Word]:
    """Each word takes the place of the `guide`'s word that stands as far along the line."""
    spans = as_tokens(guide, None)
    placed = []
    for token in reading.tokens:
        nearest = min(
            zip(spans, guide, strict=True),
            key=lambda pair: abs(pair[0].start + pair[0].stop - token.start - token.stop),
            default=None,
        )
        placed.append(
            Word(token.text, token.confidence, nearest[1].corners if nearest else None, dict(token.readings))
        )
    return placed
