"""Finding the table in a text file: its separator, its headings and where its rows start."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from metalgo.errors import InputError
from metalgo_ecg.io.stamps import CLOCK
from metalgo_ecg.io.strays import ends_in_damaged_row
from metalgo_kit.numerals import MISSING, NUMBER, SPREADSHEET_ERROR, Style, style_of

SPACES = " "
ONE_COLUMN = "\x1f"  # a separator that no file holds

_SAMPLED_LINES = 600
_UNIT = re.compile(
    r"[(\[].*[)\]]|[mµμun]?(v|s|sec)|(milli|micro)?(volts?|seconds?)|h*:?m+:s+\S*( \S+)?"
    r"|ad[uc]|a\.?u\.?|counts?|lsb|mmhg|bpm|g|%|-|",
    re.IGNORECASE,
)
_SETTING = re.compile(r"units?|einheit|unit[éeà]|unidad|lead|ableitung|.*(rate|hertz|hz)", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where and how a table is written. `styles` has the columns of numbers, by position.

    `key` is the first column of numbers or clock readings, by which a row is told from a remark.
    """

    separator: str
    preamble: Sequence[str]
    body_start: int
    key: int
    names: Sequence[str]
    units: Sequence[str]
    styles: dict[int, Style]


def split(line: str, separator: str) -> list[str]:
    """Return the cells of `line`, without padding, quotes or trailing empty cells."""
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    elif separator == ONE_COLUMN:
        line = line.rstrip(", ")
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])
    cells = [cell.strip().strip("'") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_layout(text: str) -> Layout | None:
    """Return the layout of the table in `text`, or None if it has no row of numbers."""
    lines = _sample_lines(text)
    separator = _find_separator(lines)
    if separator == "," and _commas_are_decimal(text, lines):
        separator = ONE_COLUMN
    layout = _layout_with(text, lines, separator)
    if layout and not any(layout.names):
        _refuse_split_numbers([split(line, separator) for line in lines])
    return layout


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or (len(cell) < 48 and CLOCK.fullmatch(cell)))


def _sample_lines(text: str) -> list[str]:
    """Return lines from all over `text` that look like data: many digits and at most a few short words."""
    step = max(1, len(text) // _SAMPLED_LINES)
    starts = sorted({text.rfind("\n", 0, at) + 1 for at in range(0, len(text), step)})
    lines = [text[start : text.find("\n", start)] for start in starts]
    lines = [line for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    return [
        line for line in lines if re.match(r"[\s\"'\[,;|+.-]*\d[^a-zA-Z]*(\W|T\d|[eE][+-]?\d|$)", line)
    ] or lines


def _find_separator(lines: list[str]) -> str:
    def most(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in lines) > len(lines)

    for separator in ";|\t":
        if most(re.escape(separator)):
            return SPACES if separator == "\t" and most(r"\t\t.*\d|^\t\d") and not most(r"\t$") else separator
    if most(r"^(?!.*\d:\d\d)[^,]*(,\d+)? +[+-]?\d") and not most(r"\.\d+,|,[-\s]|\""):
        return SPACES
    return "," if most(",") or not most(r"\S +\S") else SPACES


def _commas_are_decimal(text: str, lines: list[str]) -> bool:
    """Tell whether lines such as `12,5` are one number or two."""
    pairs = [re.fullmatch(r"([+-]?\d+)(?:,(\d+(?:[eE][+-]?\d+)?))?", line.strip(", ")) for line in lines]
    parts = [pair.groups() for pair in pairs if pair]
    if 10 * len(parts) < 9 * len(lines) or not any(fraction for _, fraction in parts):
        return False
    bare = sum(fraction is None for _, fraction in parts)
    if bare > 1 or any(whole == "-0" or re.match(r"0\d", fraction or "") for whole, fraction in parts):
        return True
    layout = _layout_with(text, lines, ",")
    if layout and any(layout.names):
        return False
    if layout and layout.preamble:
        return True
    if all(int(earlier[0]) < int(later[0]) for earlier, later in pairwise(parts)):
        return False
    raise InputError(
        f"{lines[0].strip()!r} may be two columns or one number with a decimal comma; "
        "add a first line that names the columns"
    )


def _layout_with(text: str, lines: list[str], separator: str) -> Layout | None:
    rows = [row for line in lines if any(map(_is_value, row := split(line, separator)))]
    sampled = list(zip_longest(*rows, fillvalue=""))
    filled = [[cell for cell in column if cell not in MISSING] for column in sampled]
    valued = [index for index, cells in enumerate(filled) if 2 * sum(map(_is_value, cells)) > len(cells)]
    if not valued or (found := _find_body(text, separator, valued[0])) is None:
        return None
    above, body_start = found
    width = 1 + max(index for index in valued if 2 * len(filled[index]) > len(rows) or index == valued[0])
    numbers = {
        index: filled[index] for index in valued if index < width and NUMBER.fullmatch(filled[index][-1])
    }
    if ends_in_damaged_row([split(line, separator) for line in above[-2:]], valued[0], numbers):
        raise InputError(
            f"{above[-1]!r} looks like a row with stray text in it; correct it or, if it is a title, "
            "add a line below it that names the columns"
        )
    names, units = _headings(above, separator, width)
    width = max(len(sampled), len(names))
    filled += [[]] * (width - len(filled))
    return Layout(
        separator=separator,
        preamble=above,
        body_start=body_start,
        key=valued[0],
        names=[*names, *[""] * (width - len(names))],
        units=[*units, *[""] * (width - len(units))],
        styles={
            index: style_of(cells)
            for index, cells in enumerate(filled)
            if 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells) or not cells
        },
    )


def _refuse_split_numbers(rows: list[list[str]]) -> None:
    """A spreadsheet that expects decimal points cuts `-15,139` in two, and only one half has a sign."""
    pairs = [row[:2] for row in rows if len(row) > 1 and re.fullmatch(r"-?\d+", row[0])]
    signed = [pair for pair in pairs if pair[0].startswith("-")]
    if len(signed) > 8 and all(re.fullmatch(r"\d{1,3}", fraction) for _, fraction in pairs):
        raise InputError(
            f"{' and '.join(signed[0])} may be one number, cut at its decimal comma; use the device's own "
            "file, or add a first line that names the columns"
        )


def _find_body(text: str, separator: str, key: int) -> tuple[list[str], int] | None:
    """Return the lines above the rows, and where the rows start: at two in a row with a value at `key`."""
    above: list[str] = []
    candidate: str | None = None
    start = position = 0
    for line in io.StringIO(text[:1_000_000]):
        position += len(line)
        if not (cells := split(line.rstrip("\n"), separator)):
            continue
        cell = cells[key] if key < len(cells) else "absent"
        is_row = not line.startswith("#") and (_is_value(cell) or (cell in MISSING and _no_words(cells)))
        if is_row or SPREADSHEET_ERROR.match(cell):
            if candidate is not None:
                return above, start
            candidate = line
        else:
            above += [title.rstrip("\n") for title in (candidate, line) if title]
            candidate, start = None, position
    return None if candidate is None else (above, start)


def _no_words(cells: list[str]) -> bool:
    return all(cell in MISSING or _is_value(cell) for cell in cells)


def _headings(above: list[str], separator: str, width: int) -> tuple[list[str], list[str]]:
    """Return the names and the units of the columns, from the last lines above them."""
    lines = [line for line in above if re.search(r"\w", line)]
    while len(lines) > 1 and lines[-1].startswith("#") and len(_labels(lines[-1], separator, width)) != width:
        lines.pop()
    if not lines:
        return [], []
    last = _labels(lines[-1], separator, width)
    before = _labels(lines[-2], separator, width) if len(lines) > 1 else []
    if len(before) >= width and len(last) <= len(before) and all(map(_UNIT.fullmatch, last)):
        last, units = before, last
    else:
        units = []
    is_setting = _SETTING.fullmatch(last[0]) if len(last) > 1 else re.search(r"[,;:=\t]", "".join(last))
    if is_setting or not last:
        return [], []
    if separator == "," and len(last) > 1 and width > len(last):
        raise InputError(
            f"the heading {lines[-1]!r} names {len(last)} columns, but the rows have {width}; "
            "name each column, and if commas mark decimals, separate the columns with semicolons"
        )
    return (last, units) if len(last) == width or (len(last) > width and separator != SPACES) else ([], [])


def _labels(line: str, separator: str, width: int) -> list[str]:
    line = re.sub(r"^\s*(#|%|//)\s*(?=[\w\"'])", "", line)
    if separator != SPACES:
        return split(line, separator)
    # Between spaces, a unit in brackets or a number sign belongs to the word before it.
    spaced = re.split(r"\s{2,}|\t", line.strip())
    labels = (
        spaced if len(spaced) == width else re.findall(r'(?:"[^"]*"|\S+)(?: (?:\(.*?\)|\[.*?\]|#))?', line)
    )
    return [label.strip("\"'") for label in labels]
