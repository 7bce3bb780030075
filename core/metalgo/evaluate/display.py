"""A comparison as text for a terminal, and as HTML for a notebook."""

from __future__ import annotations

from html import escape
from math import isnan
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from metalgo.evaluate.results import Comparison

_WORDS = 2  # the name and the kind are set to the left, and the figures to the right


def as_text(comparison: Comparison) -> str:
    return "\n".join([*aligned(_cells(comparison)), *map(_printable, _notes(comparison))])


def aligned(cells: list[list[str]]) -> list[str]:
    """The lines of a table whose rows are a name, a kind and figures."""
    table = [[_printable(cell) for cell in line] for line in cells]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    formats = [f"{'<' if place < _WORDS else '>'}{width}" for place, width in enumerate(widths)]
    return ["  ".join(map(format, line, formats)).rstrip() for line in table]


def as_html(comparison: Comparison) -> str:
    """The best row is in bold. Colours and type are the notebook's, and a wide table scrolls."""
    headings, *lines = _cells(comparison)
    best = comparison.best().name if lines else None
    body = "".join(_html_row(line, "td", bold=line[0] == best) for line in lines)
    notes = "".join(f"<p>{escape(note)}</p>" for note in _notes(comparison))
    head = _html_row(headings, "th", bold=False)
    table = f'<table style="white-space: nowrap"><thead>{head}</thead><tbody>{body}</tbody></table>'
    return f'<div style="overflow-x: auto">{table}</div><div style="overflow-wrap: anywhere">{notes}</div>'


def _cells(comparison: Comparison) -> list[list[str]]:
    """The headings, then a line for each row."""
    scale, digits, error = (100, ".2f", "error %") if comparison.percent else (1, ".4g", "error")
    scored = [comparison.metric.heading, "95% interval"] if comparison.metric else []
    table = [["", "kind", *scored, error, "95% interval", "seconds"]]
    for row in comparison.rows:
        score = _estimate(row.score, row.score_interval, 1, ".4f") if scored else []
        figures = [*score, *_estimate(row.error, row.interval, scale, digits), _number(row.seconds, ".3f")]
        table.append([row.name, row.kind, *figures])
    return table


def _estimate(
    value: float | None, bounds: tuple[float, float] | None, scale: float, digits: str
) -> list[str]:
    if value is None or bounds is None:
        return ["", ""]
    middle, low, high = (_number(scale * number, digits) for number in (value, *bounds))
    return [middle, f"{low} - {high}".strip()]


def _number(value: float, digits: str) -> str:
    return "" if isnan(value) else format(value, digits)


def _notes(comparison: Comparison) -> list[str]:
    return [
        *(f"Failed on {count}: {cause}" for cause, count in comparison.failures.items()),
        *(f"Left out {path}: {cause}" for path, cause in comparison.left_out.items()),
        *(f"Warning: {warning}" for warning in comparison.warnings),
    ]


def _html_row(cells: list[str], tag: str, *, bold: bool) -> str:
    parts = (
        f'<{tag} style="text-align: {"left" if place < _WORDS else "right"}; padding: 0.3em 0.6em">'
        f"{escape(cell)}</{tag}>"
        for place, cell in enumerate(cells)
    )
    opening = '<tr style="font-weight: bold">' if bold else "<tr>"
    return f"{opening}{''.join(parts)}</tr>"


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
