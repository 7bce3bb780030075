"""Review files: the doubtful words of a document, out to a spreadsheet and back."""

import codecs
import csv
import datetime
import io
import json
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from metalgo import InputError
from metalgo_ocr.document import Box, Document, Page

SUFFIX = ".review.csv"
CONFIRM, DELETE = "[ok]", "[delete]"

_COLUMNS = (
    "page",
    "line",
    "word",
    "context",
    "reading",
    "alternatives",
    "confidence",
    "date",
    "box",
    "correction",
)
_NEEDED = ("page", "reading", "box", "correction")
_SURE = 0.9
_CONTEXT = 4  # words either side
# What a spreadsheet would take for a formula, a number, a date or a truth value.
_CONVERTED = re.compile(r"'*(\s*[-+=@#]|.*\d|(true|false)$)", re.IGNORECASE)
_DATE_FORMS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
)


class Verdict(NamedTuple):
    """The true `text` in a `box` of a page. It is empty where there is no word."""

    page: int
    box: Box
    text: str
    trust: float
    date: datetime.date


def write_review(document: Document, target: Path) -> None:
    """List the words that are disputed or unsure, the most doubtful first."""
    rows = ((confidence, json.dumps(cells)) for page in document.pages for confidence, cells in _rows(page))
    with (
        closing(sqlite3.connect("")) as sorter,  # a temporary database, which sorts on disk when it is large
        # Without a byte-order mark, Excel does not take the file for UTF-8.
        target.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        sorter.execute("CREATE TABLE words (confidence, cells)")
        sorter.executemany("INSERT INTO words VALUES (?, ?)", rows)
        ranked = sorter.execute("SELECT cells FROM words ORDER BY confidence, rowid")
        csv.writer(file).writerow(_COLUMNS)
        csv.writer(file).writerows(json.loads(cells) for (cells,) in ranked)


def read_review(path: Path) -> list[Verdict]:
    """Return the rows whose correction is filled in, however a spreadsheet has saved them."""
    lines = io.StringIO(_decoded(path.read_bytes()), newline="").readlines()
    # Titles may have been added above the headings.
    top = max(range(len(lines)), key=lambda n: sum(name in lines[n].lower() for name in _NEEDED), default=0)
    table = lines[top:] or [""]
    header, *rows = csv.reader(table, delimiter=max(",;\t|", key=table[0].count), skipinitialspace=True)
    columns = [name.strip().lower() for name in header]
    if missing := [name for name in _NEEDED if name not in columns]:
        raise InputError(f"{path} has no column {missing[0]!r}; keep the columns and their headings")
    saved, verdicts = datetime.date.fromtimestamp(path.stat().st_mtime), []
    for number, cells in enumerate(rows, top + 2):
        row = dict.fromkeys(_NEEDED, "") | dict(zip(columns, map(str.strip, cells), strict=False))
        try:
            verdicts += [_verdict(row, saved)] if row["correction"] else []
        except (ValueError, OverflowError) as error:
            raise InputError(f"{path}, row {number}: {error}; put the cell right") from error
    return verdicts


def _rows(page: Page) -> Iterator[tuple[float, list[object]]]:
    today = datetime.date.today().isoformat()
    for number, line in enumerate((line for paragraph in page.paragraphs for line in paragraph), 1):
        texts = [word.text for word in line.words]
        for place, word in enumerate(line.words):
            if word.box and (word.is_disputed or word.confidence < _SURE):
                before, after = texts[:place][-_CONTEXT:], texts[place + 1 :][:_CONTEXT]
                others = dict.fromkeys(text for text in word.readings.values() if text not in ("", word.text))
                shown = map(
                    _guarded, [" ".join([*before, f"[{word.text}]", *after]), word.text, " | ".join(others)]
                )
                box = "x{} y{} x{} y{}".format(*word.box)
                yield (
                    float(word.confidence),
                    [page.number, number, place + 1, *shown, f"{word.confidence:.3f}", today, box, ""],
                )


def _verdict(row: Mapping[str, str], saved: datetime.date) -> Verdict:
    edges = [int(edge) for edge in re.findall(r"\d+", row["box"])]
    if len(edges) != 4:
        raise ValueError(f"a box has four numbers, and this is {row['box']!r}")
    if not 0 <= (trust := _number(row.get("trust") or "1")) <= 1:
        raise ValueError(f"trust lies between 0 and 1, and this is {row['trust']}")
    text = {CONFIRM: row["reading"], DELETE: ""}.get(row["correction"].lower(), row["correction"])
    date = _date(row["date"], saved) if row.get("date") else saved
    return Verdict(
        int(_number(row["page"])), (edges[0], edges[1], edges[2], edges[3]), _unguarded(text), trust, date
    )


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))


def _date(cell: str, saved: datetime.date) -> datetime.date:
    """Spreadsheets write dates in the local way. Of two meanings, take the one nearer to `saved`."""
    if re.fullmatch(r"\d{5}", cell):
        return datetime.date(1899, 12, 30) + datetime.timedelta(int(cell))
    day, meanings = " ".join(re.findall(r"\d+|[A-Za-z]+", cell)[:3]), []
    for form in _DATE_FORMS:
        with suppress(ValueError):
            meanings.append(datetime.datetime.strptime(day, form).date())
    if not meanings:
        raise ValueError(f"a date is written as 2025-12-31, and this is {cell!r}")
    return min(meanings, key=lambda date: abs(date - saved))


def _decoded(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:  # Excel's plain CSV
        return data.decode("cp1252", "replace")


def _guarded(text: str) -> str:
    return f"'{text}" if _CONVERTED.match(text) else text


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _CONVERTED.match(cell) else cell
