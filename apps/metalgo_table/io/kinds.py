"""Telling tables by their names."""

from pathlib import Path

PREDICTIONS = ".predictions.csv"

_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def is_table(path: Path) -> bool:
    """Excel's lock files, such as `~$a.xlsx`, are no tables."""
    name = path.name.lower().removesuffix(".gz")
    return Path(name).suffix in _SUFFIXES and not name.startswith("~$")


def is_input(path: Path) -> bool:
    return is_table(path) and not path.name.endswith(PREDICTIONS)
