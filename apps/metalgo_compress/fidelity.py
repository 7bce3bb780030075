"""An output beside its original, both decoded afresh and at the original's size."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageChops

from metalgo_compress.original import Original
from metalgo_compress.plan import Planned

_CELL = 16  # pixels on a side of the cells whose differences are summed


def before_and_after(image: Planned) -> tuple[Image.Image, Image.Image]:
    before = _seen(image.source)
    return before, _seen(image.chosen.file).convert(before.mode).resize(before.size, Image.Resampling.LANCZOS)


def fresh_score(image: Planned) -> float:
    """SSIMULACRA2 of the first frame, so that resizing pays for the detail that it loses."""
    from metalgo_compress.quality import Reference  # slow to import, and `fast` effort does without

    before, after = before_and_after(image)
    return float(Reference(np.asarray(before)).score(np.asarray(after)))


def greatest_difference(before: Image.Image, after: Image.Image, side: int) -> tuple[int, int, int, int]:
    """The box, at most `side` pixels square, in which two images of one size differ most."""
    difference = ImageChops.difference(before.convert("RGB"), after.convert("RGB")).convert("L")
    cells = np.asarray(difference.reduce(_CELL), dtype=float) ** 2
    window = tuple(min(side // _CELL, length) for length in cells.shape)
    sums = sliding_window_view(cells, window).sum(axis=(2, 3))
    row, column = np.unravel_index(sums.argmax(), sums.shape)
    left, top = int(column) * _CELL, int(row) * _CELL
    return left, top, min(left + side, before.width), min(top + side, before.height)


def _seen(path: Path) -> Image.Image:
    return Image.fromarray(Original.open(path).picture().seen())
