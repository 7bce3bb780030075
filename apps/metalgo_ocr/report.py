"""A page's part of the report: where the engines disagreed, and what each of them read."""

import base64
import io
import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from PIL import Image

from metalgo_kit.report import Block, Paragraph
from metalgo_kit.streams import printable
from metalgo_kit.tables import Cell, Table
from metalgo_ocr.document import Page, Word
from metalgo_ocr.sources import PDF_READING
from metalgo_ocr.sources.sheet import Pixels

DOUBTFUL_BELOW = 0.8
LISTED_WORDS = 15

_LONGEST_SIDE = 1200
_DOUBTFUL, _DISPUTED, _HELD = "#d6331f", "#e5a400", "#2f6db5"

_FIGURE = Markup(
    '<figure><svg role="img" aria-label="Page {number}" viewBox="{view}" width="{width}" '
    'style="display:block;max-width:100%;border:1px solid var(--line)"><g transform="rotate({turn})">'
    '<image href="data:image/webp;base64,{image}" width="{size[0]}" height="{size[1]}" '
    'preserveAspectRatio="none"/>{marks}</g></svg><figcaption>{legend}</figcaption></figure>'
)
_MARK = Markup(
    '<polygon points="{points}" fill="{colour}" fill-opacity=".22" stroke="{colour}" '
    'vector-effect="non-scaling-stroke"><title>{title}</title></polygon>'
)
_TYPESET = Markup(
    '<text transform="translate({x:.0f} {y:.0f}) rotate({angle:.1f})" dy="-.2em" font-size="{height:.0f}" '
    'textLength="{width:.0f}" lengthAdjust="spacingAndGlyphs" fill="{colour}">{text}</text>'
)


def doubt(page: Page) -> float:
    """The expected share of wrong words, which is 0 on a page without any."""
    risks = [1 - word.confidence for word in page.words]
    return float(np.mean(risks)) if risks else 0.0


def page_blocks(sheet_pixels: Pixels, page: Page) -> list[Block]:
    """The page with its disputed and doubtful words marked, and a table of the most doubtful."""
    words = list(page.words)
    marked = [word for word in words if word.is_disputed or word.confidence < DOUBTFUL_BELOW]
    figure = _figure(sheet_pixels, page, marked)
    if marked:
        return [figure, _alternatives(marked)]
    return [figure, Paragraph("No word is disputed or doubtful." if words else "No text was found.")]


def _figure(pixels: Pixels, page: Page, marked: Sequence[Word]) -> Markup:
    """The picture is turned by whole quarters until its text is upright."""
    image = Image.fromarray(pixels)
    size = page.size or image.size
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    image.save(file := io.BytesIO(), "WEBP", quality=35, method=2)
    quarters = round(page.angle / 90) % 4
    far = complex(*size) * (-1j) ** quarters
    held = [word for word in page.words if PDF_READING in word.readings]
    keys = {_DOUBTFUL: f"confidence under {DOUBTFUL_BELOW:.0%}", _DISPUTED: "disputed, but likely right"}
    if held:
        keys[_HELD] = "text that the PDF already held"
    return _FIGURE.format(
        number=page.number,
        view=f"{min(far.real, 0):.0f} {min(far.imag, 0):.0f} {abs(far.real):.0f} {abs(far.imag):.0f}",
        width=image.size[quarters % 2],
        turn=-90 * quarters,
        image=base64.b64encode(file.getvalue()).decode(),
        size=size,
        marks=Markup().join([*map(_typeset, held), *map(_mark, marked)]),
        legend=Markup(" &ensp;").join(
            Markup('<span style="color:{}">■</span> {}').format(*key) for key in keys.items()
        ),
    )


def _mark(word: Word) -> Markup:
    if word.corners is None:
        return Markup()
    lines = [
        f"{word.text} ({word.confidence:.0%})",
        *(f"{name}: {text}" for name, text in word.readings.items()),
    ]
    return _MARK.format(
        points=" ".join(f"{x:.0f},{y:.0f}" for x, y in word.corners),
        colour=_DOUBTFUL if word.confidence < DOUBTFUL_BELOW else _DISPUTED,
        title="\n".join(map(printable, lines)),
    )


def _typeset(word: Word) -> Markup:
    """A PDF's own words are blanked out of the pixels, so they are set again."""
    if word.corners is None:
        return Markup()
    top_left, _, bottom_right, bottom_left = word.corners
    across, down = bottom_right - bottom_left
    return _TYPESET.format(
        x=bottom_left[0],
        y=bottom_left[1],
        angle=math.degrees(math.atan2(down, across)),
        width=math.hypot(across, down),
        height=math.dist(top_left, bottom_left),
        colour=_HELD,
        text=printable(word.text),
    )


def _alternatives(marked: Sequence[Word]) -> Table:
    listed = sorted(marked, key=lambda word: word.confidence)[:LISTED_WORDS]
    engines = list(dict.fromkeys(name for word in listed for name in word.readings))
    rows: list[list[Cell]] = [
        [word.text, word.confidence, *(_reading(word, name) for name in engines)] for word in listed
    ]
    title = (
        f"Most doubtful words ({len(listed)} of {len(marked)} marked) and each engine's reading (✓ the same)"
    )
    return Table(["Word", "Confidence", *engines], rows, title, {"Confidence": ".0%"})


def _reading(word: Word, engine: str) -> str | None:
    """None if the engine did not run there."""
    reading = word.readings.get(engine)
    return "✓" if reading == word.text else "(nothing)" if reading == "" else reading
