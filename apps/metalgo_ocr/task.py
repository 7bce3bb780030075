"""Reading as a task for the core: lines are the items, and aligned words the slots."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from metalgo import Batch, Losses, Slots
from metalgo.arrays import Floats, Objects, by_owner
from metalgo.task import Scorer
from metalgo_ocr.candidates import Choices
from metalgo_ocr.composition import compose
from metalgo_ocr.features import page_features
from metalgo_ocr.habits import Habits, Lesson, page_lessons
from metalgo_ocr.lexicon import lexicon
from metalgo_ocr.measures import character_errors, comparable, word_errors, words
from metalgo_ocr.reading import Reading, Token
from metalgo_ocr.reviewed import Reviewed
from metalgo_ocr.scan import TextLine
from metalgo_ocr.truth import PageTruth

_SURE = 0.9
_LEGIBLE, _PHRASE = 0.7, 12  # a mean confidence, over at least so many letters


@dataclass(frozen=True, eq=False)
class Unseen:
    """Stands for the scan of a page of which there are only other tools' readings."""

    languages: tuple[str, ...]
    notes: dict[Any, Any] = field(default_factory=dict)


class UnseenLine(NamedTuple):
    scan: Unseen
    number: int


class TextTask:
    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        lines = [_choices(line, tuple(said)) for line, *said in zip(items, *outputs, strict=True)]
        item = np.repeat(np.arange(len(lines)), [len(line.candidates) for line in lines])
        votes = np.concatenate([line.votes() for line in lines])
        sureness = np.concatenate([line.sureness[[each.slot for each in line.candidates]] for line in lines])

        def confusions() -> list[list[str]]:
            return [
                [key for line in lines for key in line.confusions(engine)] for engine in range(len(outputs))
            ]

        return Slots(
            item, votes, votes * sureness, lines, lambda: _features(items, lines), confusions=confusions
        )

    def assemble(self, items: Batch, slots: Slots, score: Scorer) -> list[Reading]:
        lines: Sequence[Choices] = slots.candidates
        candidates = [each for line in lines for each in line.candidates]
        first = np.cumsum([0, *(len(line.said) for line in lines)])
        slot, scores = first[slots.item] + np.array([each.slot for each in candidates], int), score(slots)
        # Words that two engines are sure of stay, whatever the others make of their script.
        insisted = np.bincount(slot, (slots.confidence > _SURE).sum(axis=1) >= 2, first[-1]) > 0
        ruled_out = insisted[slot] & np.array([not each.text for each in candidates], bool)
        tokens: list[list[Token]] = [[] for _ in lines]
        for row in slots.winners(slot, np.where(ruled_out, np.nan, scores)):
            tokens[slots.item[row]] += lines[slots.item[row]].chosen(candidates[row], float(scores[row]))
        return [
            Reading("combined", tuple(kept) or (_rescued(choices) if isinstance(line, TextLine) else ()))
            for line, choices, kept in zip(items, lines, tokens, strict=True)
        ]

    def confidence(self, outputs: Objects) -> Floats:
        """A line is as sure as its least sure word."""
        return np.array(
            [min((token.confidence for token in reading.tokens), default=0) for reading in outputs]
        )

    def targets(self, items: Batch, slots: Slots, truths: Objects) -> Floats:
        targets = []
        for line, choices, text in zip(items, slots.candidates, truths, strict=True):
            notes = line.scan.notes
            if (choices, text) not in notes:
                notes[text] = notes.get(text) or PageTruth(text)
                notes[choices, text] = notes[text].targets(choices)
            targets.append(notes[choices, text])
        return np.concatenate(targets)

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        """Pages are scored whole, and each line bears an equal share. Reviewed lines are scored alone."""
        counts = np.zeros((5, len(items)))
        for part, lines in by_page(items):
            if isinstance(truths[part.start], Reviewed):
                pairs = zip(truths[part], outputs[part], strict=True)
                counts[:, part] = np.transpose([[*true.errors(read), 1 / len(lines)] for true, read in pairs])
                continue
            text, truth = compose(lines[0].scan, lines, list(outputs[part])).text, truths[part.start]
            counts[:, part] = np.c_[[*word_errors(text, truth), *character_errors(text, truth), 1]] / len(
                lines
            )
        return Losses(
            counts[0],
            counts[1],
            dict(zip(("character_errors", "characters", "pages"), counts[2:], strict=True)),
        )

    def rules(self, items: Batch, outputs: Objects, truths: Objects) -> Mapping[str, Any]:
        return asdict(Habits.learn(_lessons(items, outputs, truths)))

    def correct(self, items: Batch, outputs: Objects, rules: Mapping[str, Any]) -> Iterator[Reading]:
        habits = Habits(**rules)
        for line, reading in zip(items, outputs, strict=True):
            tokens = (habits.corrected(token, lexicon(line.scan.languages)) for token in reading.tokens)
            yield reading._replace(tokens=tuple(filter(None, tokens)))


def _lessons(items: Batch, outputs: Objects, truths: Objects) -> Iterator[Lesson]:
    for part, lines in by_page(items):
        if isinstance(truths[part.start], Reviewed):
            for truth, reading in zip(truths[part], outputs[part], strict=True):
                yield from (Lesson(text, true.text, true.weight) for text, true in truth.against(reading))
        else:
            text = compose(lines[0].scan, lines, list(outputs[part])).text
            yield from page_lessons(*map(words, comparable(text, truths[part.start])))


def _rescued(line: Choices) -> tuple[Token, ...]:
    """Keep a phrase that was voted out whole though an engine found it legible, as wholly doubtful words.

    PP-OCR reads nothing in a script that it lacks, and its silence would hide that the line is there.
    """
    phrases = [
        (np.mean([token.confidence for token in reading.tokens]), engine)
        for engine, reading in enumerate(line.readings)
        if isinstance(reading, Reading) and sum(map(str.isalpha, reading.text)) >= _PHRASE
    ]
    confidence, engine = max(phrases, default=(0, 0))
    if confidence < _LEGIBLE:
        return ()
    return tuple(
        token
        for each in line.candidates
        if each.text == line.said[each.slot][engine]
        for token in line.chosen(each, 0.0)
    )


def by_page(items: Batch) -> Iterator[tuple[slice, list[Any]]]:
    return by_owner(items, lambda line: line.scan)


def _choices(line: TextLine | UnseenLine, readings: tuple[Any, ...]) -> Choices:
    """Several patterns, and every fold, align the same readings."""
    notes, key = line.scan.notes, (line.number, readings)
    if key not in notes:
        notes[key] = Choices.of(readings, lexicon(line.scan.languages))
    choices: Choices = notes[key]
    return choices


def _features(items: Batch, choices: Sequence[Choices]) -> Floats:
    tables = []
    for part, lines in by_page(items):
        scan, key, is_seen = lines[0].scan, tuple(choices[part]), isinstance(lines[0], TextLine)
        if key not in scan.notes:
            scan.notes[key] = page_features(key, lexicon(scan.languages), by_engine=is_seen)
        columns = [scan.notes[key]]
        if is_seen:
            shapes = [
                (scan.found.scores[line.number], line.size[1] / scan.line_height, line.size[0] / line.size[1])
                for line in lines
            ]
            columns.append(np.repeat(shapes, [len(line.candidates) for line in key], axis=0))
        tables.append(np.column_stack(columns))
    return np.concatenate(tables)
