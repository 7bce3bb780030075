"""Labelled cases that gather in use, and count for less as they age."""

from __future__ import annotations

import datetime
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metalgo.arrays import Floats
from metalgo.errors import UsageError
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import observe

if TYPE_CHECKING:
    from metalgo.engines import Engine
    from metalgo.task import Task


class DatedCase(NamedTuple):
    item: Any
    truth: Any
    group: Hashable
    trust: float
    date: datetime.date


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """An immutable store of cases. Each weighs its trust, halved for every `half_life` days of its age.

    Age is counted back from the newest case, so a store gives the same weights whenever it is used.

    >>> from datetime import date
    >>> store = GroundTruth(half_life=10).adding([("a", 1)], date=date(2020, 1, 1))
    >>> store.adding([("b", 2)], trust=0.8, date=date(2020, 1, 21)).weights.tolist()
    [0.25, 0.8]
    """

    cases: Sequence[DatedCase] = ()
    half_life: float = 365

    def __post_init__(self) -> None:
        object.__setattr__(self, "cases", tuple(self.cases))
        if not self.half_life > 0:
            raise UsageError(f"A half-life is a number of days above 0; got {self.half_life}.")
        if wrong := [case.trust for case in self.cases if not 0 <= case.trust <= 1]:
            raise UsageError(f"Trust lies between 0 and 1; got {wrong[0]}.")

    def __len__(self) -> int:
        return len(self.cases)

    def __add__(self, other: GroundTruth) -> GroundTruth:
        """The cases of both, with the half-life of the first."""
        return replace(self, cases=(*self.cases, *other.cases))

    def adding(
        self, cases: Iterable[Sequence[Any]], *, trust: float = 1, date: datetime.date | None = None
    ) -> GroundTruth:
        """Return a copy with more `(item, truth)` or `(item, truth, group)` cases, by default of today."""
        day = date or datetime.date.today()
        added = [DatedCase(item, truth, next(iter(group), None), trust, day) for item, truth, *group in cases]
        return self + GroundTruth(added)

    @property
    def weights(self) -> Floats:
        days = np.array([case.date.toordinal() for case in self.cases])
        ages = days.max(initial=0) - days
        weights: Floats = np.array([case.trust for case in self.cases]) * 0.5 ** (ages / self.half_life)
        return weights

    def evidence(self, engines: Iterable[Engine], task: Task | None = None) -> Evidence:
        """Run the engines or patterns on the cases, through the cache, for a pattern's `fit`."""
        groups = [(index,) if case.group is None else case.group for index, case in enumerate(self.cases)]
        items, truths = [case.item for case in self.cases], [case.truth for case in self.cases]
        return Evidence.gather([observe(engines, items, truths, groups)], task, weights=self.weights)
