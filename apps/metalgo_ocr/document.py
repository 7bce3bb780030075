"""The result of reading: pages of paragraphs of lines of words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from metalgo import Trace
from metalgo.arrays import Floats

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the page's image."""


@dataclass(frozen=True, eq=False)
class Word:
    """`confidence` is the chance that it is right.

    `readings` has what each engine that ran read in its place.

    `corners` is (4, 2): x and y in the page's image, clockwise from the top left of the word as it is read.
    It is None for text that came without a place.
    """

    text: str
    confidence: float
    corners: Floats | None = field(default=None, repr=False)
    readings: Mapping[str, str] = field(default_factory=dict)

    @property
    def box(self) -> Box | None:
        return box_around([self])

    @property
    def is_disputed(self) -> bool:
        return len({"".join(reading.split()) for reading in self.readings.values()}) > 1


@dataclass(frozen=True, eq=False)
class Line:
    words: Sequence[Word]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True, eq=False)
class Page:
    """`paragraphs` are in reading order. `number` counts from 1, and `size` is the image's width and height.

    `angle` is how far the image must turn anticlockwise, in degrees, for its text to be upright. `trace`
    says, line by line, which engines ran. `damage` says why some or all of the page could not be read.
    """

    paragraphs: Sequence[Sequence[Line]]
    number: int = 1
    size: tuple[int, int] | None = None
    angle: float = 0
    trace: Trace = field(default_factory=lambda: Trace({}), repr=False)
    damage: str | None = None

    @property
    def words(self) -> Iterator[Word]:
        return (word for paragraph in self.paragraphs for line in paragraph for word in line.words)

    @property
    def text(self) -> str:
        """A line of text for each line, with an empty one between paragraphs."""
        return "\n\n".join("\n".join(line.text for line in paragraph) for paragraph in self.paragraphs)


@dataclass(frozen=True, eq=False)
class Document:
    pages: Sequence[Page]
    using: str = ""

    @property
    def text(self) -> str:
        """The pages' text, with a form feed between pages."""
        return "\f".join(page.text for page in self.pages)


def box_around(words: Iterable[Word]) -> Box | None:
    corners = [corner for word in words if word.corners is not None for corner in word.corners.tolist()]
    if not corners:
        return None
    across, down = zip(*corners, strict=True)
    return max(round(min(across)), 0), max(round(min(down)), 0), round(max(across)), round(max(down))
