"""A page before it is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from metalgo_ocr.document import Line

Pixels = NDArray[np.uint8]
"""Grey, of shape (height, width), or RGB, of shape (height, width, 3)."""

PDF_READING = "pdf"
"""The key in `Word.readings` of a word that a PDF already held."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """`pixels` are square and as a viewer shows them, less the `existing` text of a PDF's page.

    `number` counts from 1. `dpi` is None if the file states no believable resolution. With `damage`, the
    pixels are what could be decoded.
    """

    number: int
    pixels: Pixels = field(repr=False)
    dpi: float | None = None
    existing: Sequence[Line] = ()
    damage: str | None = None
