"""PP-OCR's two networks, from the RapidOCR wheel: one marks text on a page, the other reads a line."""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Floats, Integers
from metalgo.inference import session
from metalgo_ocr.reading import Token

Grey = NDArray[np.uint8]

HEIGHT = 48
_FRAME = 8  # pixels of a line for each of the recogniser's steps
_LEAST_WIDTH = 128
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


def network(kind: str) -> Any:
    """The "det" or "rec" network. Importing RapidOCR itself would take a second, for nothing."""
    spec = find_spec("rapidocr")
    assert spec and spec.origin
    return session(Path(spec.origin).with_name("models") / f"PP-OCRv6_{kind}_small.onnx")


def text_map(grey: Grey, scale: float) -> Floats:
    """Return, at about `scale`, the chance that each pixel is in the core of a line of text."""
    size = [max(round(side * scale / 32), 1) * 32 for side in grey.shape[::-1]]
    resized = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    chances: Floats = network("det").run(None, {"x": _as_input(resized)})[0][0, 0]
    return chances


def read_line(line: Grey) -> tuple[Token, ...]:
    """Read a line that is `HEIGHT` pixels high."""
    width = line.shape[1]
    padded = np.pad(_as_input(line), [(0, 0)] * 3 + [(0, max(_LEAST_WIDTH - width, -width % _FRAME))])
    chances = network("rec").run(None, {"x": padded})[0][0]
    path = chances.argmax(axis=1)
    frames = np.flatnonzero((path != 0) & (np.diff(path, prepend=0) != 0))
    if not len(frames):
        return ()
    plain = not _IDEOGRAPH.search(_spell(path, plain=False))
    sureness = np.maximum.reduceat(np.where(path != 0, chances[np.arange(len(path)), path], 0), frames)
    half_pitch = np.median(np.diff(frames)) / 2 if len(frames) > 1 else 1.5
    tokens = []
    for is_space, members in groupby(range(len(frames)), lambda n: _alphabet()[path[frames[n]]].isspace()):
        if is_space:
            continue
        own = list(members)
        first, last = frames[own[0]], frames[own[-1]]
        span = slice(
            frames[own[0] - 1] + 1 if own[0] else 0,
            frames[own[-1] + 1] if own[-1] + 1 < len(frames) else None,
        )
        start, stop = np.clip(
            np.array([first + 0.5 - half_pitch, last + 0.5 + half_pitch]) * _FRAME / width, 0, 1
        )
        text, others = _spell(path[span], plain=plain), _runners_up(chances[span], path[span], plain)
        tokens.append(Token(text, float(sureness[own].min()), float(start), float(stop), others))
    return tuple(tokens)


def _runners_up(chances: Floats, path: Integers, plain: bool) -> tuple[tuple[str, float], ...]:
    """The spellings that one step's second or third choice would give."""
    best, odds = chances[np.arange(len(path)), path], dict[str, float]()
    for frame in np.flatnonzero(best < 0.995):
        for other in np.flatnonzero(chances[frame] > 0.004):
            if other == path[frame]:
                continue
            changed = path.copy()
            changed[frame] = other
            text = _spell(changed, plain=plain)
            odds[text] = max(odds.get(text, 0), float(chances[frame, other] / best[frame]))
    odds.pop(_spell(path, plain=plain), None)
    return tuple(sorted(odds.items(), key=lambda pair: -pair[1])[:6])


def _spell(path: Integers, *, plain: bool) -> str:
    """Collapse a CTC path. Among `plain` letters, full-width punctuation is a slip."""
    text = "".join(_alphabet()[code] for code, _ in groupby(path.tolist())).strip()
    return "".join(unicodedata.normalize("NFKC", c) if c >= "\uff00" else c for c in text) if plain else text


@cache
def _alphabet() -> list[str]:
    return ["", *network("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _as_input(grey: Any) -> NDArray[np.float32]:
    return np.repeat(grey[None, None].astype(np.float32) / 127.5 - 1, 3, axis=1)
