"""A comparison as a data frame, CSV or JSON."""

from __future__ import annotations

import csv
import json
from math import isfinite, nan
from typing import TYPE_CHECKING, Any

from metalgo.files import StrPath, atomic_path, is_formula

if TYPE_CHECKING:
    from metalgo.evaluate.results import Comparison, Row


def to_frame(comparison: Comparison) -> Any:
    import pandas as pd

    return pd.DataFrame(_records(comparison)).set_index("name")


def to_csv(comparison: Comparison, path: StrPath) -> None:
    records = _records(comparison)
    columns = list(dict.fromkeys(column for record in records for column in record))
    lines = [columns, *([_finite(record.get(column)) for column in columns] for record in records)]
    with (
        atomic_path(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerows(map(_inert, line) for line in lines)


def to_json(comparison: Comparison) -> str:
    return json.dumps(_finite(comparison.to_dict()), indent=2, allow_nan=False)


def _records(comparison: Comparison) -> list[dict[str, Any]]:
    heading = comparison.metric.heading if comparison.metric else None
    return [_record(row, heading) for row in comparison.rows]


def _record(row: Row, heading: str | None) -> dict[str, Any]:
    own = {
        "error": row.error,
        **_bounds("error", row.interval),
        **_bounds("difference", row.difference),
        "errors": row.errors,
        "out_of": row.out_of,
        "seconds": row.seconds,
        "failures": row.failures,
    }
    record: dict[str, Any] = {"name": row.name, "kind": row.kind}
    if heading:
        heading = "score" if heading in own | record else heading
        record[heading] = nan if row.score is None else row.score
        record |= _bounds(heading, row.score_interval or (nan, nan))
    record |= own
    return record | {f"{name}_count" if name in record else name: count for name, count in row.counts.items()}


def _bounds(name: str, interval: tuple[float, float]) -> dict[str, float]:
    return {f"{name}_low": interval[0], f"{name}_high": interval[1]}


def _finite(value: Any) -> Any:
    """Put None in place of every NaN and infinity."""
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not isfinite(value) else value


def _inert(cell: Any) -> Any:
    return f"'{cell}" if is_formula(cell) else cell
