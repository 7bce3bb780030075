"""Readers from outside metalgo. Their words for a page are shared out among our lines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo import EngineError, Run
from metalgo_ocr.document import Word
from metalgo_ocr.engines import EMBEDDED, TESSERACT, Reader, Tokens, as_tokens
from metalgo_ocr.foreign import read_foreign
from metalgo_ocr.languages import ppocr_reads
from metalgo_ocr.placing import Anchor, place
from metalgo_ocr.scan import Scan, TextLine

PageReader = Callable[[NDArray[Any]], str] | Mapping[Path, Path]
"""A function from a page's pixels to its text, or the file of each input's text."""


@dataclass(frozen=True)
class OutsideReader(Reader):
    source: PageReader

    def read(self, scan: Scan, lines: Sequence[TextLine], run: Run) -> list[Tokens]:
        if self.name not in scan.notes:
            guide = EMBEDDED[0] if ppocr_reads(scan.languages) else TESSERACT[0]
            said = run.ask(guide, run.items[np.array([line.scan is scan for line in run.items])])
            anchors = [Anchor(getattr(reading, "text", ""), None) for reading in said]
            scan.notes[self.name] = [as_tokens(words, None) for words in place(self._words(scan), anchors)]
        return [scan.notes[self.name][line.number] for line in lines]

    def _words(self, scan: Scan) -> list[Word]:
        path, sheet = scan.notes["source"]
        if callable(self.source):
            if not isinstance(text := self.source(sheet.pixels.copy()), str):
                raise EngineError(f"it must return the page's text, not {type(text).__name__}")
            return [Word(word, np.nan) for word in text.split()]
        if path not in self.source:
            raise EngineError("it has no file with this input's name")
        pages = read_foreign(self.source[path]).pages
        if sheet.number > len(pages):
            raise EngineError(f"{self.source[path]} has {len(pages)} pages; part pages by form feeds")
        return list(pages[sheet.number - 1].words)
