"""A page made ready, once, for all engines: upright, with its lines found. The lines are the items."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from time import perf_counter
from typing import Any

import cv2
import numpy as np

from metalgo.arrays import Floats
from metalgo_ocr import ppocr
from metalgo_ocr.detection import Lines, detect_lines, rotation
from metalgo_ocr.ppocr import Grey

_LONGEST_LINE = 250  # heights; anything longer is squeezed


@dataclass(eq=False)
class Scan:
    """`grey` is the page's image after `turns` quarter turns anticlockwise; `size` is its width and height
    before.

    `notes` is where engines keep what they have worked out about the whole page.
    """

    grey: Grey
    size: tuple[int, int]
    turns: int
    found: Lines
    languages: tuple[str, ...]
    seconds: float  # that it took to make
    notes: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, pixels: Grey, languages: tuple[str, ...]) -> Scan:
        ppocr.network("det"), ppocr.network("rec")
        started = perf_counter()
        original = np.asarray(
            cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels, np.uint8
        )

        def turned(turns: int) -> Scan:
            grey = np.ascontiguousarray(np.rot90(original, turns))
            return cls(grey, (original.shape[1], original.shape[0]), turns, detect_lines(grey), languages, 0)

        scan = turned(0)
        if scan.found.sideways:
            scan = turned(1)
        if _is_upside_down(scan):
            scan = turned(scan.turns + 2)
        scan.seconds = perf_counter() - started
        return scan

    @cached_property
    def lines(self) -> list[TextLine]:
        return [TextLine(self, number) for number in range(len(self.found.corners))]

    def release(self) -> None:
        """Free the pixels, once every engine has read them."""
        self.notes, self.grey = {}, np.zeros((0, 0), np.uint8)

    @property
    def angle(self) -> float:
        return 90 * self.turns + self.found.skew

    @cached_property
    def line_height(self) -> float:
        return float(np.median([line.size[1] for line in self.lines]))

    def in_image(self, points: Floats) -> Floats:
        """Move points (..., 2) from `grey` to the image as it came."""
        size = np.array(self.size)
        moved: Floats = (points - (size[::-1] if self.turns % 2 else size) / 2) @ rotation(
            90 * self.turns
        ) + size / 2
        return moved


@dataclass(frozen=True, eq=False)
class TextLine:
    scan: Scan
    number: int

    @property
    def corners(self) -> Floats:
        corners: Floats = self.scan.found.corners[self.number]
        return corners

    @property
    def size(self) -> tuple[float, float]:
        length, height = np.linalg.norm(self.corners[[1, 3]] - self.corners[0], axis=1)
        return float(length), float(height)

    @cached_property
    def is_light_on_dark(self) -> bool:
        """The rim of a line's box is mostly paper, and ink draws the mean away from that."""
        picture = self._cut(24, 1, 0)
        return bool(np.median(picture[[0, 1, -2, -1]]) < picture[4:-4].mean() - 3)

    def picture(self, height: int, *, stretch: float = 1, margin: float = 0) -> Grey:
        """The line, level and dark on light. `margin` is added above and below, as a share of its height."""
        picture = self._cut(height, stretch, margin)
        return 255 - picture if self.is_light_on_dark else picture

    def part(self, start: float, stop: float) -> Floats:
        """The corners of a stretch of the line, given as shares of its length."""
        corners: Floats = self.corners[[0, 0, 3, 3]] + np.outer(
            [start, stop, stop, start], self.corners[1] - self.corners[0]
        )
        return corners

    def _cut(self, height: int, stretch: float, margin: float) -> Grey:
        origin, (along, down), (length, thickness) = (
            self.corners[0],
            self.corners[[1, 3]] - self.corners[0],
            self.size,
        )
        origin, down, thickness = (
            origin - margin * down,
            down * (1 + 2 * margin),
            thickness * (1 + 2 * margin),
        )
        full = max(round(length), 1), max(round(thickness), 1)
        matrix = np.column_stack([along / full[0], down / full[1], origin])
        level = cv2.warpAffine(
            self.scan.grey,
            matrix,
            full,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        width = round(height * np.clip(stretch * length / thickness, 0.25, _LONGEST_LINE))
        method = cv2.INTER_AREA if thickness > height else cv2.INTER_CUBIC
        return np.asarray(cv2.resize(level, (width, height), interpolation=method), np.uint8)


def _is_upside_down(scan: Scan) -> bool:
    """Read a few long lines both ways up.

    The whole page turns or stays: single lines are too easily misjudged.
    """
    longest = sorted(scan.lines, key=lambda line: -line.size[0] / line.size[1])[:12:3] or scan.lines
    pieces = [line.picture(ppocr.HEIGHT)[:, :480] for line in longest]

    def legible(flip: int) -> tuple[float, int]:
        tokens = [token for piece in pieces for token in ppocr.read_line(piece[::flip, ::flip])]
        return sum(len(token.text) * token.confidence**2 for token in tokens), sum(
            len(token.text) for token in tokens
        )

    upright, count = legible(1)
    return not (count > 12 * len(pieces) and upright > 0.9 * count) and legible(-1)[0] > 1.3 * upright + 1
