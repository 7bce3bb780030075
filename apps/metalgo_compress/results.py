"""What `compress` returns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from metalgo.files import StrPath
from metalgo_compress.delivery import deliver
from metalgo_compress.plan import Attempt, Planned, Stage, Step
from metalgo_kit.guards import check_outputs


@dataclass(frozen=True)
class Try:
    """One real encode: its width and height, its bytes, and its SSIMULACRA2 at that width and height."""

    step: Step
    codec: str
    level: float | None
    dimensions: tuple[int, int]
    size: int
    score: float
    chosen: bool

    @classmethod
    def of(cls, attempt: Attempt, image: Planned) -> "Try":
        figures = attempt.level, attempt.dimensions, attempt.size, attempt.score
        return cls(attempt.step, attempt.codec, *figures, chosen=attempt == image.chosen)


@dataclass(frozen=True)
class CompressedImage:
    """One output. `name` is its path within the set, with its suffix. `score` is an estimate if `fast`."""

    name: str
    size: int
    score: float
    dimensions: tuple[int, int]
    original_size: int
    original_dimensions: tuple[int, int]
    tries: Sequence[Try] = field(repr=False)
    content: bytes | Path = field(repr=False)

    @classmethod
    def of(cls, image: Planned, name: str, content: bytes | Path) -> "CompressedImage":
        chosen, tries = image.chosen, [Try.of(attempt, image) for attempt in image.attempts]
        return cls(
            name, chosen.size, chosen.score, chosen.dimensions, image.size, image.dimensions, tries, content
        )

    @property
    def data(self) -> bytes:
        """The bytes of the file."""
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()

    @property
    def path(self) -> Path | None:
        """Where the file was written, if it was."""
        return self.content if isinstance(self.content, Path) else None

    @property
    def resized(self) -> bool:
        return self.dimensions != self.original_dimensions


@dataclass(frozen=True)
class Compressed:
    """A set that fits, in input order.

    `stages` are the tries at the whole set. `failures` has the cause for each input that failed, and
    `left_out` the size of each file in a folder that is no image. `archive` is the zip, if one was written.
    """

    images: Sequence[CompressedImage]
    stages: Sequence[Stage]
    failures: Mapping[Path, str]
    left_out: Mapping[Path, int]
    sources: Sequence[Path] = field(repr=False)
    archive: Path | None = None

    @property
    def size(self) -> int:
        """The bytes of all the images."""
        return sum(image.size for image in self.images)

    def save(self, folder: StrPath, *, force: bool = False) -> list[Path]:
        """Write every image under `folder`, or none. `force` replaces namesakes, but never an input."""
        files = {Path(folder, image.name): image.content for image in self.images}
        check_outputs(*files, inputs=self.sources, force=force)
        deliver(files, Path(folder), replacing=lambda: filter(os.path.lexists, files if force else ()))
        return list(files)
