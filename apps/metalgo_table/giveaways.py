"""Columns that may give the class away in testing. Only the user knows whether they will for new rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from shlex import quote

import numpy as np
import pandas as pd

from metalgo.arrays import Floats, Integers
from metalgo_table.columns import IDENTIFIER, as_numbers, kind_of

_PERSON = re.compile(r"patient|subject|participant|person|speaker|user|customer", re.IGNORECASE)
_LEAST_GROUPS, _LEAST_ORDERED_ROWS = 10, 30
_RARELY = 0.1


def giveaways(features: pd.DataFrame, classes: Integers, *, grouped: bool) -> Iterator[str]:
    """Warn of columns that follow a file sorted by class and, unless rows are `grouped`, of likely groups."""
    is_sorted = len(classes) > _LEAST_ORDERED_ROWS and np.count_nonzero(np.diff(classes)) == classes.max()
    for name, column in features.items():
        is_named = bool(IDENTIFIER.fullmatch(str(name)) or _PERSON.fullmatch(str(name)))
        is_number = kind_of(column) == "numbers"
        if is_number and is_sorted and _is_ordered(as_numbers(column)):
            yield (
                f"The rows are in order of both their class and {name!r}. If that only tells when a row was "
                "recorded, remove the column, or the errors come out too low."
            )
        elif not grouped and (is_named or not is_number):
            values = pd.factorize(column, use_na_sentinel=False)[0]
            if (np.bincount(values) > 1).sum() >= _LEAST_GROUPS and (is_named or _agree(values, classes)):
                yield (
                    f"Rows with the same {name!r} are both learned from and tested on. If new rows will have "
                    f"new ones, add --groups {quote(str(name))}, or the errors come out too low."
                )


def _is_ordered(numbers: Floats) -> bool:
    steps = np.diff(numbers)
    return bool((steps > 0).all() or (steps < 0).all())


def _agree(values: Integers, classes: Integers) -> bool:
    """Tell whether rows with one value differ in class far more rarely than any two rows do."""
    order = np.argsort(values, kind="stable")
    differing = (np.diff(classes[order]) != 0)[np.diff(values[order]) == 0]
    by_chance = len(differing) * (1 - ((np.bincount(classes) / len(classes)) ** 2).sum())
    return bool(differing.sum() + 1 < _RARELY * by_chance)
