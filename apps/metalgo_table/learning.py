"""Training the engines, and gathering what they say of rows that they have not seen."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from metalgo.arrays import Floats, Integers, Mask, objects
from metalgo.engines import Engine, Failure, attempt
from metalgo.errors import EngineError
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation
from metalgo.tasks.scores import Scores
from metalgo.trace import Record
from metalgo_kit.parallel import parallel_map
from metalgo_table.encoding import Encoding, read_cells
from metalgo_table.labelled import Labelled
from metalgo_table.learners import Learner
from metalgo_table.outside import Supplied, consult

_FOLDS = 5
_ENOUGH_TESTS = 10_000  # rows; once so many are held out, the other folds are skipped
_WORTH_WORKERS = 400  # rows; fewer are learned before a second process has started


@dataclass(frozen=True, eq=False)
class Learned:
    """The `engines`, trained on all rows if that was asked for, and `evidence` of their held-out outputs.

    Two kinds of the user's engines read the frame itself, and so cannot be stored: those that came `ready`,
    and the `pipelines` that were trained here.
    """

    engines: Sequence[Engine]
    evidence: Evidence
    encoding: Encoding
    ready: Mapping[str, Any]
    pipelines: Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class _Lesson:
    """One engine's work on one split. Without `test` rows, the result is the trained engine itself."""

    learner: Learner
    train: Floats | pd.DataFrame
    codes: Integers
    test: Floats | pd.DataFrame | None
    classes: Sequence[Any]
    seed: int

    def __repr__(self) -> str:
        return f"training {self.learner.name}"

    def __call__(self) -> Any:
        with warnings.catch_warnings(action="ignore"):  # such as that a network was stopped on time
            return self._trained() if self.test is None else self._tried(self.test)

    def _trained(self) -> Any:
        if self.learner.reads_frame:
            return self.learner.train(self.train, np.array(self.classes)[self.codes], self.seed)
        return self.learner.storable(self.learner.train(self.train, self.codes, self.seed), self.train)

    def _tried(self, test: Floats | pd.DataFrame) -> Record:
        record = Record.of_step(0, len(test))
        record.outputs[:] = attempt(self.learner.name, self._scores, test, record)
        return record

    def _scores(self, test: Floats | pd.DataFrame, record: Record) -> Any:
        seen, codes = np.unique(self.codes, return_inverse=True)
        scores = np.zeros((len(test), len(self.classes)))
        if len(seen) == 1:
            scores[:, seen] = 1
            return objects(scores)
        model = self.learner.train(self.train, codes, self.seed)
        started = perf_counter()
        if hasattr(model, "predict_proba"):
            scores[:, seen] = model.predict_proba(test)
        else:
            scores[np.arange(len(test)), seen[np.ravel(model.predict(test))]] = 1
        record.seconds[:] = (perf_counter() - started) / len(test)
        return objects(scores)


def learn(
    table: Labelled,
    learners: Sequence[Learner],
    ready: Mapping[str, Any],
    *,
    keep: bool,
    jobs: int | None,
    seed: int,
    quiet: bool,
) -> Learned:
    """Cross-validate the `learners` and consult the `ready` engines. To `keep` them, train on all rows."""
    import sklearn.ensemble  # noqa: F401 (only thread pools that are already loaded can be limited)

    records = {name: consult(name, source, table.frame, table.classes) for name, source in ready.items()}
    cells, folds = read_cells(table.frame, table.columns), held_out_folds(table.codes, table.groups, seed)
    encoding, matrix = Encoding.fit(cells, table.codes, table.groups)
    frame = table.frame[list(table.columns)]

    def lessons(learned: Floats, train: Mask, tested: Floats | None) -> list[_Lesson]:
        encoded = learned, tested
        raw = frame[train], None if tested is None else frame[~train]
        return [
            _Lesson(learner, rows, table.codes[train], test, table.classes, seed)
            for learner in learners
            for rows, test in [raw if learner.reads_frame else encoded]
        ]

    work = lessons(matrix, np.ones(len(matrix), bool), None) if keep else []
    for fold in folds:
        train, test = ({name: values[rows] for name, values in cells.items()} for rows in (~fold, fold))
        own, learned = Encoding.fit(train, table.codes[~fold], table.groups[~fold])
        work += lessons(learned, ~fold, own(test))
    jobs = 1 if len(matrix) < _WORTH_WORKERS else jobs
    results = parallel_map(_take, work, jobs=jobs, label="Training", quiet=quiet)

    tested = np.concatenate([np.flatnonzero(fold) for fold in folds])
    records = {name: _at(record, tested) for name, record in records.items()}
    engines: list[Engine] = []
    pipelines = {}
    for number, learner in enumerate(learners):
        own_results = results[number :: len(learners)]
        records[learner.name] = Record.join(own_results[-len(folds) :])
        trained = _required(own_results[0]) if keep else None
        if keep and learner.reads_frame:
            pipelines[learner.name] = trained
        engines.append(Supplied(learner.name) if trained is None or learner.reads_frame else trained)
    truths = objects(table.classes)[table.codes[tested]]
    observation = Observation(tested, truths, table.groups[tested].tolist(), records)
    evidence = Evidence.gather([observation], Scores(table.classes))
    return Learned([*engines, *map(Supplied, ready)], evidence, encoding, ready, pipelines)


def held_out_folds(codes: Integers, groups: Integers, seed: int) -> list[Mask]:
    """Mark each fold's rows. Groups are dealt out whole, class by class, the largest first."""
    _, first, unit, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    order = np.lexsort([np.random.default_rng(seed).random(len(sizes)), -sizes, codes[first]])
    fold = np.argsort(order)[unit] % _FOLDS
    needed = np.searchsorted(np.bincount(fold).cumsum(), _ENOUGH_TESTS) + 1
    return [fold == number for number in np.unique(fold)[:needed]]


def _take(lesson: _Lesson) -> Any:
    return attempt(lesson.learner.name, lesson)


def _required(trained: Any) -> Any:
    if isinstance(trained, Failure):
        raise EngineError(f"An engine could not be trained on this table ({trained}).")
    return trained


def _at(record: Record, rows: Integers) -> Record:
    return Record(record.outputs[rows], record.seconds[rows], record.ran[rows])
