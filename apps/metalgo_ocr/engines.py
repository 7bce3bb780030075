"""The readers of lines."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from itertools import groupby

import cv2
import numpy as np

from metalgo import Batch, EngineError, Failure, Run
from metalgo.engines import attempt
from metalgo_ocr import ppocr, tesseract
from metalgo_ocr.document import Word
from metalgo_ocr.languages import ppocr_reads
from metalgo_ocr.placing import Anchor, place
from metalgo_ocr.ppocr import Grey
from metalgo_ocr.reading import Reading, Token
from metalgo_ocr.scan import Scan, TextLine

Tokens = tuple[Token, ...]


@dataclass(frozen=True)
class Reader(ABC):
    """Reads the lines of one page in one call."""

    name: str
    description: str

    @abstractmethod
    def read(self, scan: Scan, lines: Sequence[TextLine], run: Run) -> list[Tokens]: ...

    def __call__(self, items: Batch, run: Run) -> Iterator[Reading | Failure]:
        for scan, members in groupby(items, lambda line: line.scan):
            lines = list(members)
            said = attempt(self.name, self.read, scan, lines, run)
            yield from (
                [said] * len(lines)
                if isinstance(said, Failure)
                else (Reading(self.name, tokens) for tokens in said)
            )


@dataclass(frozen=True)
class PPOCR(Reader):
    stretch: float = 1
    margin: float = 0
    enhanced: bool = False

    @property
    def version(self) -> str:
        return f"{metadata.version('rapidocr')} {self.stretch} {self.margin} {self.enhanced}"

    def read(self, scan: Scan, lines: Sequence[TextLine], run: Run) -> list[Tokens]:
        if not ppocr_reads(scan.languages):
            raise EngineError(f"it cannot read {'+'.join(scan.languages)}")
        pictures = (line.picture(ppocr.HEIGHT, stretch=self.stretch, margin=self.margin) for line in lines)
        return [ppocr.read_line(_enhanced(picture) if self.enhanced else picture) for picture in pictures]


class Tesseract(Reader):
    @property
    def version(self) -> str | None:
        version = attempt(self.name, tesseract.version)
        return None if isinstance(version, Failure) else version


class TesseractLines(Tesseract):
    _HEIGHT, _PADDING = 56, 14

    def read(self, scan: Scan, lines: Sequence[TextLine], run: Run) -> list[Tokens]:
        pictures = [_enhanced(line.picture(self._HEIGHT)) for line in lines]
        padded = [
            np.pad(picture, ((6, 6), (self._PADDING,) * 2), constant_values=255) for picture in pictures
        ]
        tokens: list[list[Token]] = [[] for _ in lines]
        for number, text, confidence, box in tesseract.read(padded, scan.languages, tesseract.LINE):
            start, stop = np.clip(
                (np.array(box[::2]) - self._PADDING) / pictures[number].shape[1], 0, 1
            ).tolist()
            tokens[number].append(Token(text, confidence, start, stop))
        return [tuple(line) for line in tokens]


class TesseractPage(Tesseract):
    """Lets Tesseract find its own lines, and lays its words on ours."""

    def read(self, scan: Scan, lines: Sequence[TextLine], run: Run) -> list[Tokens]:
        if self.name not in scan.notes:
            shares = place(self._words(scan), [Anchor("", line.corners) for line in scan.lines], strict=True)
            scan.notes[self.name] = [
                as_tokens(words, line) for words, line in zip(shares, scan.lines, strict=True)
            ]
        return [scan.notes[self.name][line.number] for line in lines]

    def _words(self, scan: Scan) -> list[Word]:
        # It reads best when lines are some 40 pixels high, level, and dark on light.
        scale = float(np.clip(44 / scan.line_height, 1, min(3, max(np.sqrt(1.5e7 / scan.grey.size), 1))))
        angle = scan.found.skew if abs(scan.found.skew) > 1 else 0
        rows, columns = scan.grey.shape
        matrix = cv2.getRotationMatrix2D((0, 0), angle, scale)
        reach = cv2.transform(np.array([[[0.0, 0], [columns, 0], [0, rows], [columns, rows]]]), matrix)[0]
        matrix[:, 2] = -reach.min(axis=0)
        size = np.rint(np.ptp(reach, axis=0)).astype(int).tolist()
        page = np.asarray(
            cv2.warpAffine(scan.grey, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE),
            np.uint8,
        )
        if np.mean([line.is_light_on_dark for line in scan.lines]) > 0.5:
            page = 255 - page
        back = cv2.invertAffineTransform(matrix)
        return [
            Word(
                text,
                confidence,
                np.array([[left, top, 1], [right, top, 1], [right, bottom, 1], [left, bottom, 1]]) @ back.T,
            )
            for _, text, confidence, (left, top, right, bottom) in tesseract.read(
                [page], scan.languages, tesseract.PAGE
            )
        ]


def as_tokens(words: Sequence[Word], line: TextLine | None) -> Tokens:
    """Find each word's stretch of the line: from its corners in the scan, or else from its letters."""
    edges = np.cumsum([0, *(len(word.text) + 1 for word in words)]) / (
        sum(len(word.text) + 1 for word in words) or 1
    )
    tokens = []
    for word, start, stop in zip(words, edges, edges[1:], strict=False):
        if line and word.corners is not None:
            along = line.corners[1] - line.corners[0]
            shares = ((word.corners - line.corners[0]) @ along / (along @ along)).clip(0, 1)
            start, stop = shares.min(), shares.max()
        tokens.append(
            Token(word.text, 0.9 if np.isnan(word.confidence) else word.confidence, float(start), float(stop))
        )
    return tuple(tokens)


def _enhanced(picture: Grey) -> Grey:
    """Make the ink black and the paper white."""
    ink, paper = np.percentile(picture, [2, 85])
    enhanced: Grey = np.clip((picture - ink) * 255 / max(paper - ink, 30), 0, 255).astype(np.uint8)
    return enhanced


EMBEDDED = (
    PPOCR("ppocr", "PP-OCR, from the RapidOCR wheel"),
    PPOCR(
        "ppocr-loose", "PP-OCR on taller crops with more contrast", stretch=1.1, margin=0.14, enhanced=True
    ),
    PPOCR("ppocr-wide", "PP-OCR on crops stretched by a third", stretch=1.35, margin=0.06),
)
TESSERACT = (
    TesseractLines("tesseract-lines", "Tesseract on the same lines"),
    TesseractPage("tesseract", "Tesseract on the whole page"),
)
ENGINES: Sequence[Reader] = (*EMBEDDED, *TESSERACT)
