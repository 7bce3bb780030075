"""The outcome of fitting a set into a budget, before anything is moved into place."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Step = Literal["original", "lossless", "lossy", "resized"]


@dataclass(frozen=True)
class Attempt:
    """One real encode of an image, staged in `file`.

    `score` is SSIMULACRA2 at the final size. `viewed` is the score against the original at up to 2,048
    pixels, by which sizes are compared; it is None unless resizing was tried. With `fast` effort both are
    estimates.
    """

    step: Step
    codec: str
    level: float | None
    dimensions: tuple[int, int]
    size: int
    score: float
    viewed: float | None
    file: Path


@dataclass(frozen=True)
class Planned:
    """`dimensions` are the original's width and height, upright.

    The output's suffix is that of `chosen.file`.
    """

    source: Path
    size: int
    dimensions: tuple[int, int]
    chosen: Attempt
    attempts: Sequence[Attempt]


@dataclass(frozen=True)
class Stage:
    """One try at the whole set. Its `size` is None if it was seen to be hopeless without encoding."""

    step: Step
    size: int | None
    accepted: bool


@dataclass(frozen=True)
class Plan:
    """`failures` has the cause for each input that could not be read or written in the chosen format."""

    images: Sequence[Planned]
    failures: dict[Path, str]
    stages: Sequence[Stage]

    @property
    def size(self) -> int:
        return sum(image.chosen.size for image in self.images)
