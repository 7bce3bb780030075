"""Splits of the rows that keep groups whole, whatever form `cv` takes."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, check_cv

from metalgo.arrays import Integers, objects
from metalgo.errors import InputError, UsageError
from metalgo.tasks.labels import encode


class Split(NamedTuple):
    """The numbers of the rows to learn from, and of those to answer for."""

    train: Integers
    test: Integers


def group_numbers(groups: Any, count: int) -> Integers:
    """Number the group of each of `count` rows. Without `groups`, each row is its own."""
    if groups is None:
        return np.arange(count)
    import pandas as pd

    names = np.asarray(groups, object)
    if names.shape not in {(count,), (count, 1)}:
        raise UsageError(f"Give one group for each of the {count} rows; got the shape {names.shape}.")
    if missing := int(pd.isna(names).sum()):
        raise InputError(f"Every row needs a group; got {missing} without. Name their groups, or drop them.")
    return encode(objects(names.ravel()))[0]


def splits(cv: Any, X: Any, y: Any, groups: Any = None, *, stratify: bool = False) -> list[Split]:
    """Return the splits of `cv`: a number of folds, a scikit-learn splitter, or pairs of row numbers.

    A number gives unshuffled folds: by group if there are `groups`, balanced by class with `stratify`, and
    fewer if the rows allow no more. Where a splitter cuts through a group, as `TimeSeriesSplit` may, that
    group's rows leave the training side. One that would lose most of its training rows so is refused.

    >>> [split.test.tolist() for split in splits(2, np.zeros((4, 1)), np.arange(4), groups=list("abab"))]
    [[1, 3], [0, 2]]
    """
    rows, unit = np.arange(len(y)), group_numbers(groups, len(y))
    if cv is None or isinstance(cv, Integral):
        cv = _folds(5 if cv is None else int(cv), y if stratify else None, unit, groups is not None)
    splitter = check_cv(cv)
    takes_groups = groups is not None and splitter.get_metadata_routing().consumes("split", ["groups"])
    made = [
        _purged(rows[train], rows[test], unit)
        for train, test in splitter.split(X, y, groups if takes_groups else None)
        if len(rows[test])
    ]
    if not made:
        raise UsageError(
            f"cv must test some rows; got none from {cv!r}. Give a list, as a generator runs out."
        )
    return made


def _folds(count: int, classes: Any, unit: Integers, grouped: bool) -> Any:
    if count < 2:
        raise UsageError(f"cv needs at least 2 folds; got {count}.")
    if (count := min(count, int(unit.max()) + 1)) < 2:
        raise InputError(
            f"Folds need at least 2 {'groups; got 1 group' if grouped else 'rows; got 1 sample'}. "
            "Add rows, or fit the members on other data."
        )
    if classes is not None and np.unique(classes, return_counts=True)[1].max() >= count:
        return StratifiedGroupKFold(count) if grouped else StratifiedKFold(count)
    return GroupKFold(count) if grouped else KFold(count)


def _purged(train: Integers, test: Integers, unit: Integers) -> Split:
    kept = train[~np.isin(unit[train], unit[test])]
    if 2 * len(kept) <= len(train):
        raise UsageError(
            f"A split trains on other rows and groups than it tests; got only {len(kept)} such rows of "
            f"{len(train)}. Give cv a number, or a splitter that knows groups, such as GroupKFold."
        )
    return Split(kept, test)
