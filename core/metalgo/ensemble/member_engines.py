"""A pool's members as engines of the core, which get their rows in the form that the user gave."""

from dataclasses import dataclass
from functools import partial
from timeit import repeat
from typing import Any

import numpy as np

from metalgo.arrays import Floats, Objects, objects
from metalgo.engines import Engine
from metalgo.ensemble.held_out import HeldOut, Regressors, Training
from metalgo.ensemble.members import row_count, rows_of
from metalgo.ensemble.pool import Pool
from metalgo.ensemble.split_evidence import SplitEvidence
from metalgo.ensemble.splits import group_numbers
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.labelled import as_items
from metalgo.run import Batch, Run
from metalgo.task import Task
from metalgo.trace import Record

_TIMED_ROWS = 256


class TableRun(Run):
    """A run over the rows of `table`. A member's error is raised, as scikit-learn's users expect."""

    def __init__(self, table: Any, task: Task) -> None:
        super().__init__(as_items(table), task)
        self.table = table
        self.errors: list[Exception] = []

    def ask(self, engine: Engine, items: Batch | None = None) -> Objects:
        outputs = super().ask(engine, items)
        if self.errors:
            raise self.errors[0]
        return outputs


@dataclass(frozen=True, eq=False)
class Member:
    """The one member of `pool`, giving class scores, bare `labels`, or a regressor's numbers."""

    name: str
    pool: Pool
    labels: bool = False

    def __call__(self, items: Batch, run: Run) -> Objects:
        if not isinstance(run, TableRun):
            return self.answers(items.values())
        try:
            return self.answers(rows_of(run.table, items.positions))
        except Exception as error:
            run.errors.append(error)
            raise

    def answers(self, X: Any) -> Objects:
        return self.outputs((self.pool.votes(X) if self.labels else self.pool.scores(X))[:, 0])

    def outputs(self, said: Any) -> Objects:
        """Turn this member's column of a pool's votes or scores into an output for each row."""
        if self.labels:
            return objects(self.pool.classes[said])
        return objects(said[:, 0] if isinstance(self.pool, Regressors) else said)


def members_of(pool: Pool, *, labels: bool = False) -> list[Member]:
    return [Member(name, pool[place], labels) for place, name in enumerate(pool.names)]


def measured_costs(members: list[Member], X: Any) -> Floats:
    """Time each member on a batch of rows: the best of three, in seconds a row."""
    count = min(row_count(X), _TIMED_ROWS)
    batch = rows_of(X, np.arange(count))
    seconds = [min(repeat(partial(member.answers, batch), number=1, repeat=3)) for member in members]
    return np.array([each / count for each in seconds])


def as_evidence(said: HeldOut, training: Training, members: list[Member], task: Task) -> Evidence:
    """Record the members' held-out outputs, so that patterns are fitted and tried without running them."""
    run, cases = TableRun(rows_of(training.X, said.rows), task), len(said.rows)
    for place, (member, cost) in enumerate(zip(members, measured_costs(members, training.X), strict=True)):
        outputs = member.outputs(said.scores[:, place])
        run.records[member.name] = Record(outputs, np.full(cases, cost), np.ones(cases, bool))
    every = np.arange(len(training.y))
    groups = np.unique(group_numbers(training.groups, len(every))[said.rows], return_inverse=True)[1]
    weights = None if (said.weights == 1).all() else said.weights
    if training.weights is not None and (training.weights % 1).any():
        # Tests of noise count cases, and only whole weights are counts.
        weights = said.weights * len(np.unique(said.rows)) / said.weights.sum()
    evidence = Evidence(run, run.items, objects(training.y[said.rows]), groups, weights=weights)
    trains = [np.isin(every, split.train) for split in said.splits]
    return SplitEvidence.along(evidence, said.rows, said.tested_by, trains)
