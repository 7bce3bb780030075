"""Files of predictions: ours, and those of other tools."""

import re
from collections.abc import Iterable
from pathlib import Path

from metalgo.errors import InputError
from metalgo_kit.tables import write_csv
from metalgo_table.io.dialect import Dialect
from metalgo_table.io.reading import read_table

# These start like formulas, but a spreadsheet computes nothing from them.
_HARMLESS = re.compile(r"[+-]+|[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?")
_MADE_INERT = re.compile(r"'(?=[=+@-])")


def write_predictions(path: Path, labels: Iterable[object], confidence: Iterable[float]) -> None:
    """Write each label as it was typed, with an apostrophe only before one that would run as a formula."""
    rows = zip(map(str, labels), confidence, strict=True)
    write_csv(path, ["prediction", "confidence"], rows, verbatim=_HARMLESS)


def read_predictions(path: Path, rows: int) -> list[str | None]:
    """Return the column `prediction`, which must have a cell for each of a table's `rows`."""
    table = read_table(path, text=["prediction"], schema={}, dialect=Dialect(match_case=True))
    if len(table) != rows:
        raise InputError(f"{path} must predict each of {rows:,} rows, and has {len(table):,}; complete it")
    return [
        (label[1:] if _MADE_INERT.match(label) else label) if isinstance(label, str) else None
        for label in table.iloc[:, 0]
    ]
