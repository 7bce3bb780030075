"""From the readings of a scan's lines to a page in reading order."""

from collections.abc import Sequence

import numpy as np

from metalgo import Failure
from metalgo_ocr.detection import rotation
from metalgo_ocr.document import Line, Page, Word
from metalgo_ocr.layout import reading_order, rows
from metalgo_ocr.reading import Reading
from metalgo_ocr.scan import Scan, TextLine


def compose(
    scan: Scan,
    lines: Sequence[TextLine],
    readings: Sequence[Reading | Failure],
    existing: Sequence[Line] = (),
) -> Page:
    """`existing` is text that the page already had, which takes its place among the rest."""
    found = [
        (line, reading)
        for line, reading in zip(lines, readings, strict=True)
        if isinstance(reading, Reading) and reading.tokens
    ]
    texts = [*(_words(line, reading) for line, reading in found), *(line.words for line in existing)]
    outlines = [scan.in_image(line.corners) for line, _ in found]
    outlines += [
        np.concatenate([word.corners for word in line.words if word.corners is not None]) for line in existing
    ]
    level = [outline @ rotation(scan.angle).T for outline in outlines]
    boxes = np.array([[*points.min(axis=0), *points.max(axis=0)] for points in level]).reshape(-1, 4)
    paragraphs = [
        [Line([word for piece in row for word in texts[piece]]) for row in rows(boxes, paragraph)]
        for paragraph in reading_order(boxes)
    ]
    return Page(paragraphs, size=scan.size, angle=round(scan.angle, 1))


def _words(line: TextLine, reading: Reading) -> list[Word]:
    # Engines place a word by the middles of its letters, so it gets some of the space on either side.
    starts, stops = np.array([(token.start, token.stop) for token in reading.tokens]).T
    gaps = np.r_[2 * starts[0], starts[1:] - stops[:-1], 2 - 2 * stops[-1]]
    room = np.clip(gaps / 2, 0, 0.2 * line.size[1] / line.size[0])
    corners = line.scan.in_image(
        np.array([line.part(*span) for span in zip(starts - room[:-1], stops + room[1:], strict=True)])
    )
    return [
        Word(token.text, token.confidence, own, dict(token.readings) or {reading.engine: token.text})
        for token, own in zip(reading.tokens, corners, strict=True)
    ]
