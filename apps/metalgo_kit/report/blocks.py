"""The blocks of a report. All are picklable, and all text in them is shown as text."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from markupsafe import Markup

from metalgo_kit.tables import Cell, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
    """The bytes of a PNG or JPEG file. On a phone, a `wide` picture scrolls instead of shrinking."""

    data: bytes
    caption: str = ""
    wide: bool = False

    @classmethod
    def from_figure(cls, figure: "Figure", caption: str = "") -> "Picture":
        """Draw a Matplotlib figure. One made with `Figure()`, not pyplot, needs no display and no closing."""
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=144, metadata={"Software": None})
        return cls(buffer.getvalue(), caption, wide=figure.get_figwidth() > 6)

    @property
    def address(self) -> str:
        kind = "jpeg" if self.data.startswith(b"\xff\xd8") else "png"
        return f"data:image/{kind};base64,{base64.b64encode(self.data).decode()}"


# Markup is an app's own HTML: `Markup("<mark>{}</mark>").format(word)` escapes what is put into it.
Block = Section | Details | Paragraph | KeyFigures | Picture | Table | Markup
