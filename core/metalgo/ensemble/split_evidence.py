"""Evidence whose folds are the user's own splits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from metalgo.arrays import Integers, Mask
from metalgo.engines import Engine
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.outputs import answering
from metalgo.evaluate.regression import Average, Numbers
from metalgo.patterns.base import learns
from metalgo.patterns.combination import Combination


@dataclass(frozen=True, eq=False, kw_only=True)
class SplitEvidence(Evidence):
    """Tries a pattern on each case only after fitting it on cases that the case's own split trains on.

    So whatever the splits keep apart (groups, the future, a gap) stays apart at every level of nesting. For
    each of the run's items, `rows` has its row and `tested_by` the number of its split, or -1. For each
    split, `trains` marks the rows that it trains on. Cases with nothing to learn from, such as the earliest
    in time, are answered by the mean of the pattern's engines.
    """

    rows: Integers
    tested_by: Integers
    trains: Sequence[Mask]

    def __getitem__(self, kept: Mask) -> Evidence:
        part = super().__getitem__(kept)
        return self if part is self else self.along(part, self.rows, self.tested_by, self.trains)

    @classmethod
    def along(cls, cases: Evidence, rows: Integers, tested_by: Integers, trains: Sequence[Mask]) -> Evidence:
        return cls(**vars(cases), rows=rows, tested_by=tested_by, trains=trains)

    @cached_property
    def folds(self) -> list[tuple[Evidence, Mask]]:
        rows, tested_by = self.rows[self.items.positions], self.tested_by[self.items.positions]
        counts = np.ones(len(self), bool) if self.weights is None else self.weights > 0
        folds: list[tuple[Evidence, Mask]] = []
        untaught = tested_by < 0
        for bundle in self._bundles(np.unique(tested_by[~untaught]), rows):
            tried = np.isin(tested_by, bundle)
            taught = np.all([self.trains[split][rows] for split in bundle], axis=0)
            if (taught & counts).any():
                folds.append((self[taught], tried))
            else:
                untaught |= tried
        if untaught.any():
            folds.append((_Nothing(self.run, self.items[:0], self.truths[:0], self.groups[:0]), untaught))
        return folds

    def _bundles(self, splits: Integers, rows: Integers) -> list[Integers]:
        """Join neighbouring splits, down to `fold_count`, if each keeps half of its training cases."""
        size = max(ceil(len(splits) / self.fold_count), 1)
        bundles = [splits[start : start + size] for start in range(0, len(splits), size)]
        for bundle in bundles:
            trains = np.array([self.trains[split][rows] for split in bundle])
            if 2 * trains.all(axis=0).sum() < trains.sum(axis=1).min():
                return list(splits[:, None])
        return bundles


class _Nothing(Evidence):
    def fitted(self, engine: Engine) -> Engine:
        if not learns(engine):
            return engine
        engines = list({leaf.name: leaf for leaf in answering(engine)}.values())
        return Average(engines) if isinstance(self.run.task, Numbers) else Combination(engines)
