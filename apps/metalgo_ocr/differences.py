"""How readings differ from the truth, for the report of a comparison."""

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup
from rapidfuzz.distance import Indel

from metalgo_kit.comparisons import Layout
from metalgo_kit.report import Block, Details, Paragraph, Section
from metalgo_kit.streams import printable
from metalgo_ocr.measures import comparable, word_errors, words

_PAGES_SHOWN = 5
_CONTEXT = 4  # words either side of a difference

_READ = Markup('<del style="background:#d6331f33">{}</del>')
_TRUE = Markup('<ins style="background:#1f9d5533">{}</ins>')

LAYOUT = Layout(
    "word error %",
    "s/page",
    lambda row: row.counts["pages"],
    columns={
        "character error %": lambda row: (
            100 * row.counts["character_errors"] / (row.counts["characters"] or math.nan)
        )
    },
)


class PageReading(NamedTuple):
    name: str
    text: str
    truth: str


def differences(system: str, pages: Sequence[PageReading]) -> Section:
    """Show the pages with the most word errors."""
    scored = [(*word_errors(page.text, page.truth), page) for page in pages]
    worst = heapq.nlargest(_PAGES_SHOWN, (each for each in scored if each[0]), key=lambda each: each[0])
    if not worst:
        return Section("Differences", [Paragraph(f"{system} read every word right.")])
    legend = Markup(
        "<p>The pages on which {} made the most word errors: {} and {}. "
        "Words that are only out of order are marked too, though they are no word errors.</p>"
    ).format(printable(system), _READ.format("what it read"), _TRUE.format("the truth"))
    blocks: list[Block] = [
        Details(
            f"{page.name}: {errors} wrong of {count} words",
            [Markup("<p>{}</p>").format(Markup(" ").join(_marked(page)))],
            open=True,
        )
        for errors, count, page in worst
    ]
    return Section("Differences", [legend, *blocks])


def _marked(page: PageReading) -> Iterator[str]:
    found, true = map(words, comparable(page.text, page.truth))
    for edit in Indel.opcodes(true, found):
        wanted, read = true[edit.src_start : edit.src_end], found[edit.dest_start : edit.dest_end]
        if edit.tag == "equal":
            yield from read if len(read) <= 3 * _CONTEXT else [*read[:_CONTEXT], "…", *read[-_CONTEXT:]]
        else:
            yield _READ.format(" ".join(read)) if read else _TRUE.format(" ".join(wanted))
