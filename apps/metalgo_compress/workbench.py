"""The one image that a process keeps decoded, at the sizes that are in use."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from metalgo_compress.original import Original
from metalgo_compress.picture import Picture

if TYPE_CHECKING:
    from metalgo_compress.quality import Reference

_MOST_KEPT_PIXELS = 20_000_000


class Workbench:
    """A picture at the sizes that are in use, with their references for scoring."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._sizes: dict[float, Picture] = {1: picture}
        self._references: dict[float, Reference] = {}

    def make_room(self) -> None:
        """Let a large picture's other sizes and references go, for the sake of an encoder and a decoder."""
        if self.picture.area > _MOST_KEPT_PIXELS:
            self._sizes, self._references = {1: self.picture}, {}

    def at(self, scale: float) -> Picture:
        if scale not in self._sizes:
            self._sizes[scale] = self.picture.resized(scale)
        return self._sizes[scale]

    def score(self, seen: NDArray[np.uint8], scale: float) -> float:
        from metalgo_compress.quality import Reference  # fast effort does without its compiler

        picture = self.at(scale)
        if scale not in self._references:
            self._references[scale] = Reference(picture.seen())
        if seen.shape[1::-1] != picture.dimensions:
            seen = np.asarray(Image.fromarray(seen).resize(picture.dimensions, Image.Resampling.LANCZOS))
        return self._references[scale].score(seen)


_latest: dict[tuple[Original, Hashable], Workbench] = {}


def workbench(original: Original, run: Hashable) -> Workbench:
    """Only the latest image stays decoded, and it goes before the next comes. A new `run` reads it again."""
    if (key := (original, run)) not in _latest:
        _latest.clear()
        _latest[key] = Workbench(original.picture())
    return _latest[key]


def forget() -> None:
    _latest.clear()
