"""Labelled cases, from arrays, data frames or tuples."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Floats, Objects, objects
from metalgo.errors import UsageError


class Case(NamedTuple):
    """A labelled item. Cases of one `group` are never split between fitting and testing."""

    item: Any
    truth: Any
    group: Hashable = None


class Cases:
    """Items with their truths, as arrays, data frames or lists. Rows are matched by position.

    Parameters
    ----------
    items
        A row for each case. A data frame's rows become records, read as `row["age"]`. With None, which suits
        stored predictions, the items are the cases' numbers.
    truths
        The right output for each case.
    groups
        The patient, book or image of each case. By default each case stands alone.
    weights
        How much each case counts.

    Examples
    --------
    >>> list(Cases(["a", "b"], [0, 1]))
    [Case(item='a', truth=0, group=None), Case(item='b', truth=1, group=None)]
    """

    def __init__(self, items: Any, truths: Any, groups: Any = None, weights: Any = None) -> None:
        self.truths = as_column(truths)
        self.items = np.arange(len(self.truths)) if items is None else as_items(items)
        self.groups = None if groups is None else as_column(groups)
        self.weights = None if weights is None else as_weights(weights, len(self.truths))
        self.columns: dict[Hashable, Any] | None = dict(items.dtypes) if is_frame(items) else None
        for name, values in {"items": self.items, "groups": self.groups}.items():
            if values is not None and len(values) != len(self):
                raise UsageError(f"Got {len(values)} {name} for {len(self)} truths; they must match.")
        if missing := sum(isinstance(truth, float) and truth != truth for truth in self.truths):
            raise UsageError(f"Every case needs a truth; {missing} are NaN. Leave those cases out.")

    def __len__(self) -> int:
        return len(self.truths)

    def __iter__(self) -> Iterator[Case]:
        groups = [None] * len(self) if self.groups is None else self.groups
        return map(Case, self.items, self.truths, groups)

    def __repr__(self) -> str:
        return f"<{len(self)} cases>"


AnyCases = Cases | Iterable[Sequence[Any]]


def as_cases(cases: AnyCases) -> Cases:
    """Return `Cases` as they are, and collect `(item, truth)` or `(item, truth, group)` tuples."""
    if isinstance(cases, Cases):
        return cases
    if is_frame(cases) or (isinstance(cases, np.ndarray) and cases.dtype != object):
        raise UsageError("A table alone has no truths; give X and y, or Cases(X, y).")
    listed = [_as_case(case) for case in cases]
    return Cases(*([case[part] for case in listed] for part in range(3)))


def as_items(items: Any) -> NDArray[Any]:
    """Return an array whose first axis runs over the items, as a `Run` takes them."""
    if is_frame(items):
        return np.asarray(items.to_records(index=False))
    if hasattr(items, "tocsr"):
        rows = items.tocsr()
        return objects(rows[index : index + 1] for index in range(rows.shape[0]))
    return np.asarray(items) if isinstance(items, np.ndarray) else objects(items)


def as_column(values: Any) -> Objects:
    """Return a cell for each row. A table of one column counts as that column."""
    if is_frame(values):
        values = values.to_numpy()
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    return objects(values)


def as_weights(weights: Any, count: int) -> Floats:
    values = np.asarray(weights, float)
    if values.shape != (count,) or not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
        raise UsageError(f"Weights are {count} finite numbers, none negative and not all 0; got {values}.")
    return values


def is_frame(values: Any) -> bool:
    return hasattr(values, "to_records")


def _as_case(case: Sequence[Any]) -> Case:
    try:
        return Case(*case)
    except TypeError as error:
        raise UsageError(f"A case is (item, truth) or (item, truth, group); got {case!r:.80}.") from error
