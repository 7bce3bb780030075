"""Combining what other tools read on the same pages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from metalgo import (
    ExpertDecisioner,
    InputError,
    Pattern,
    Run,
    Slots,
    UsageError,
    Voting,
    WeightedVoting,
)
from metalgo.arrays import Floats
from metalgo.engines import reciting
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
    if weights and len(weights) != len(sources):
        raise UsageError(f"Give one weight for each of the {len(sources)} files; got {len(weights)}.")
    longest = max(len(document.pages) for document in documents)
    documents = [each if each.text.strip() else _blank(each, longest) for each in documents]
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


def _blank(document: Document, count: int) -> Document:
    """An empty file stands for any number of empty pages."""
    return Document([*document.pages, *(Page([], n + 1) for n in range(len(document.pages), count))])


def _fuse_page(
    pages: dict[str, Page], languages: tuple[str, ...], using: str, weights: Sequence[float] | None
) -> Page:
    # A file with nothing for a page has failed on it, and abstains: it is no evidence that the page is blank.
    voters = [any(page.words) for page in pages.values()]
    if sum(voters) < 2:
        return _unopposed(pages)
    pages, weights = dict(compress(pages.items(), voters)), weights and list(compress(weights, voters))
    texts = [" ".join(page.text.split()) for page in pages.values()]
    central = max(
        zip(pages.values(), texts, strict=True),
        key=lambda pair: sum(fuzz.ratio(pair[1], text) for text in texts),
    )[0]
    lines = [line for paragraph in central.paragraphs for line in paragraph]
    anchors, own = [Anchor(line.text, None) for line in lines], [list(line.words) for line in lines]
    shares = {
        name: own if page is central else place(list(page.words), anchors) for name, page in pages.items()
    }
    members = [
        reciting(name, [Reading(name, _tokens(words, plain=using != "weighted-voting")) for words in share])
        for name, share in shares.items()
    ]
    pattern: Pattern = Voting(members)
    if using == "weighted-voting":
        pattern = WeightedVoting(members, weights=weights or [1.0] * len(members), soft=True)
    elif using == "decisioner":
        pattern = ExpertDecisioner(members, expert=_learned_rating, vote_weight=0)
    unseen = Unseen(languages)
    readings = Run([UnseenLine(unseen, number) for number in range(len(lines))], TextTask()).result(pattern)

    boxed = [name for name, page in pages.items() if any(word.corners is not None for word in page.words)]
    placed = max(boxed, key=lambda name: pages[name] is central, default=None)
    guides = iter(shares[placed] if placed else [[]] * len(lines))
    fused = iter(readings)
    paragraphs = [
        [Line(_words(next(fused), next(guides), placed)) for _ in paragraph]
        for paragraph in central.paragraphs
    ]
    kept = [[line for line in paragraph if line.words] for paragraph in paragraphs]
    frame = pages[placed] if placed else central
    return Page([paragraph for paragraph in kept if paragraph], central.number, frame.size, frame.angle)


def _unopposed(pages: dict[str, Page]) -> Page:
    """The only page with words, as it is. Its confidence is the share of the files that have them."""
    name, only = max(pages.items(), key=lambda pair: any(pair[1].words))

    def kept(word: Word) -> Word:
        return Word(word.text, 1 / len(pages), word.corners, dict.fromkeys(pages, "") | {name: word.text})

    paragraphs = [[Line(list(map(kept, line.words))) for line in paragraph] for paragraph in only.paragraphs]
    return replace(only, paragraphs=paragraphs)


def _learned_rating(slots: Slots) -> Floats:
    """The model judges words. It has no view on a mark that stands alone, which is left to the majority."""
    rating = shipped_profile().settings["fusion"].score(slots)
    is_mark = [
        not any(words(text or "") for text in line.said[each.slot])
        for line in slots.candidates
        for each in line.candidates
    ]
    scores: Floats = np.where(is_mark, np.nanmean(slots.votes, axis=1), rating)
    return scores.clip(min=1e-6)


def _tokens(words: Sequence[Word], *, plain: bool) -> tuple[Token, ...]:
    """Tools' confidences are on scales of their own, so only a weighted vote heeds them."""
    return as_tokens([Word(word.text, np.nan) for word in words] if plain else words, None)


def _words(reading: Reading, guide: Sequence[Word], source: str | None) -> list[Word]:
    """Each word takes the place of the words in `source`'s line, `guide`, that its letters align with.

    One that the source lacks has no place.
    """
    fused = [Word(token.text, token.confidence, None, dict(token.readings)) for token in reading.tokens]
    shared = [index for index, word in enumerate(fused) if source and word.readings.get(source)]
    ours = [index for index in shared for _ in fused[index].text]
    theirs = [word.corners for word in guide for _ in word.text]
    places: defaultdict[int, list[Floats]] = defaultdict(list)
    texts = "".join(fused[index].text for index in shared), "".join(word.text for word in guide)
    for edit in Levenshtein.opcodes(*texts):
        for index, corners in zip(
            ours[edit.src_start : edit.src_end], theirs[edit.dest_start : edit.dest_end], strict=False
        ):
            if corners is not None:
                places[index].append(corners)
    for index, boxes in places.items():
        first, last = boxes[0], boxes[-1]
        fused[index] = replace(fused[index], corners=np.array([first[0], last[1], last[2], first[3]]))
    return fused
