"""The blocks of a report. All are picklable, and all text in them is shown as text."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from typing import TYPE_CHECKING

from markupsafe import Markup

from metalgo_kit.tables import Cell, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PIXELS_PER_INCH = 108  # on the page, where it makes a figure's labels as large as the text around them


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"] = ()


@dataclass(frozen=True)
class Details:
    """A section that folds away."""

    title: str
    blocks: Sequence["Block"]
    open: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class KeyFigures:
    """A few values in large type, each over its label."""

    figures: Mapping[str, Cell]


@dataclass(frozen=True)
class Picture:
    """The bytes of a PNG or JPEG file. On a phone, a `wide` picture scrolls instead of shrinking.

    `width` is the most that it takes on the page, in CSS pixels; by default, its own width.
    """

    data: bytes
    caption: str = ""
    wide: bool = False
    width: int | None = None

    @classmethod
    def from_figure(cls, figure: "Figure", caption: str = "") -> "Picture":
        """Draw a Matplotlib figure. One made with `Figure()`, not pyplot, needs no display and no closing."""
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=144, metadata={"Software": None})
        inches = figure.get_figwidth()
        return cls(buffer.getvalue(), caption, wide=inches > 6, width=round(_PIXELS_PER_INCH * inches))

    @property
    def address(self) -> str:
        kind = "jpeg" if self.data.startswith(b"\xff\xd8") else "png"
        return f"data:image/{kind};base64,{base64.b64encode(self.data).decode()}"


@dataclass(frozen=True)
class Gallery:
    """Pictures to compare, side by side: two to a row on a phone."""

    pictures: Sequence[Picture]


@dataclass(frozen=True)
class Bar:
    """`text` is the value as it is shown. `kind` sets the colour: engine, pattern or ceiling."""

    name: str
    kind: str
    value: float
    text: str
    interval: tuple[float, float]


@dataclass(frozen=True)
class Bars:
    """A bar chart set in HTML, so that its labels are as legible as the text on any screen."""

    title: str
    bars: Sequence[Bar]
    caption: str = ""

    def percent(self, value: float) -> float:
        """Where `value` lies along the axis. An interval far beyond the longest bar is cut at the end."""
        return 0 if isnan(value) or self._end <= 0 else round(100 * min(max(value / self._end, 0), 1), 1)

    @cached_property
    def _end(self) -> float:
        longest = max(bar.value for bar in self.bars)
        furthest = max([longest, *(bar.interval[1] for bar in self.bars if not isnan(bar.interval[1]))])
        return min(furthest, 1.5 * longest) or furthest


# Markup is an app's own HTML: `Markup("<mark>{}</mark>").format(word)` escapes what is put into it.
Block = Section | Details | Paragraph | KeyFigures | Picture | Gallery | Bars | Table | Markup
