"""A table's labelled rows: their classes, their groups, and the columns worth learning from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from metalgo.arrays import Integers, Mask, objects
from metalgo.errors import InputError, UsageError
from metalgo.files import StrPath
from metalgo.tasks.labels import encode
from metalgo_table.columns import Kind, as_categories, kind_of, uselessness
from metalgo_table.giveaways import giveaways
from metalgo_table.io.names import listed

Data: TypeAlias = pd.DataFrame | StrPath

MOST_CLASSES = 500
_LEAST_ROWS = 4
_FEW_CLASSES = 20


def as_frame(data: Data, text: Iterable[str] = ()) -> pd.DataFrame:
    """Return a frame whose columns are named by text. A file's `text` columns are kept as typed."""
    if not isinstance(data, pd.DataFrame):
        if not (isinstance(data, str) or hasattr(data, "__fspath__")):
            raise UsageError(f"A table is a data frame or a path; got {type(data).__name__}.")
        from metalgo_table.io import read_table

        data = read_table(data, text=list(text))
    frame = data.rename(columns=str).reset_index(drop=True)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"Each column needs a name of its own; got {listed(repeated)} twice. Rename them.")
    return frame


@dataclass(frozen=True, eq=False)
class Labelled:
    """The rows that have a label, and which of the table's rows were `kept` so.

    `frame` has every column but the target. `codes` number the `classes`. Rows of one of the `groups` are
    never split between learning and testing. `remarks` say what was left out.
    """

    frame: pd.DataFrame
    target: str
    classes: Sequence[Any]
    codes: Integers
    groups: Integers
    columns: dict[str, Kind]
    kept: Mask
    remarks: Sequence[str]

    @classmethod
    def read(cls, data: Data, target: str, groups: str | None = None) -> Labelled:
        target, groups = str(target), None if groups is None else str(groups)
        frame, kept = labelled_rows(data, target, groups)
        codes, classes = classes_of(frame[target])
        useless = {name: uselessness(frame[name]) for name in frame.columns if name not in (target, groups)}
        columns = {name: kind_of(frame[name]) for name, reason in useless.items() if not reason}
        remarks = [
            f"Left out {listed(name for name in useless if useless[name] == reason)}: {reason}."
            for reason in filter(None, dict.fromkeys(useless.values()))
        ]
        if not columns:
            raise InputError(" ".join([f"No column can predict {target!r}; add one that may.", *remarks]))
        remarks += left_out(data, frame, kept, target)
        remarks += giveaways(frame[list(columns)], codes, grouped=groups is not None)
        units = _copies(frame[list(columns)]) if groups is None else group_numbers(frame[groups])
        return cls(frame.drop(columns=target), target, classes, codes, units, columns, kept, remarks)


def labelled_rows(data: Data, target: str, groups: str | None) -> tuple[pd.DataFrame, Mask]:
    """Return the rows that have a label, and mark them among all."""
    roles = [str(name) for name in (target, groups) if name is not None]
    frame = as_frame(data, roles)
    for name in roles:
        if name not in frame.columns:
            raise UsageError(f"There is no column {name!r}; choose from {listed(frame.columns)}.")
    if len(set(roles)) < len(roles):
        raise UsageError(f"The target and the groups are different columns; got {roles[0]!r} for both.")
    kept = as_categories(frame[target]) != ""
    return frame[kept].reset_index(drop=True), kept


def left_out(data: Data, frame: pd.DataFrame, kept: Mask, target: str) -> list[str]:
    """Say what of `data` is not in its labelled `frame`. Whoever passes a frame has seen its file's notes."""
    remarks = [] if isinstance(data, pd.DataFrame) else [f"{data}: {note}" for note in frame.attrs["notes"]]
    if not kept.all():
        remarks.append(f"Left out {(~kept).sum():,} of {len(kept):,} rows, which have no {target!r}.")
    return remarks


def classes_of(labels: pd.Series[Any]) -> tuple[Integers, list[Any]]:
    values = labels.tolist()
    if not set(map(type, values)) <= {str, int, float, bool}:
        values = as_categories(labels).tolist()
    codes, classes = encode(objects(values))
    name, count, rows = labels.name, len(classes), len(values)
    if rows < _LEAST_ROWS:
        raise InputError(f"Learning needs at least {_LEAST_ROWS} rows with a {name!r}; got {rows}. Add rows.")
    if count < 2:
        raise InputError(f"{name!r} needs at least two classes; got only {classes[0]!r}. Add other rows.")
    numbers = pd.to_numeric(pd.Series(classes).astype(str).str.replace(",", "."), errors="coerce").dropna()
    is_measured = len(numbers) > max(_FEW_CLASSES, 0.9 * count) and (
        (numbers % 1).any() or np.median(np.bincount(codes)) < 5
    )
    if is_measured or count > MOST_CLASSES or count > 0.75 * rows:
        what = "a measurement" if len(numbers) > 0.9 * count else "an identifier or free text"
        raise InputError(
            f"The target holds classes, at most {MOST_CLASSES}, that recur; {name!r} has {count:,} values in "
            f"{rows:,} rows, like {what}. Choose another column, or sort its values into a few classes."
        )
    return codes, classes.tolist()


def group_numbers(column: pd.Series[Any]) -> Integers:
    names = as_categories(column)
    if empty := int((names == "").sum()):
        raise InputError(f"Every labelled row needs a {column.name!r}; got {empty:,} without. Fill them in.")
    numbers, distinct = pd.factorize(names)
    if len(distinct) < 2:
        raise InputError(
            f"Testing on unseen groups needs at least two; {column.name!r} has one. Choose another column."
        )
    return np.asarray(numbers)


def _copies(features: pd.DataFrame) -> Integers:
    """Number the rows, with one number for copies, which would otherwise be tested on what was learned.

    Where the columns allow so few different rows that equal ones arise by chance, new rows will repeat old
    ones too, and each stands alone.
    """
    codes = np.column_stack([pd.factorize(features[name])[0] + 1 for name in features.columns])
    chance = np.prod([((np.bincount(column) / len(codes)) ** 2).sum() for column in codes.T])
    numbers = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(codes), index=False))[0]
    distinct = numbers.max() + 1
    by_chance = distinct * chance > 0.05 or distinct <= max(_FEW_CLASSES, codes.shape[1])
    return np.arange(len(codes)) if by_chance else numbers
