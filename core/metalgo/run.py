"""A run: a set of items, on which each engine works at most once."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from metalgo.arrays import Integers, Mask, Objects, objects
from metalgo.engines import Engine, Failure, attempt, failed
from metalgo.errors import EngineError, UsageError
from metalgo.evaluate.labelled import as_items
from metalgo.patterns.base import Pattern
from metalgo.tasks.labels import Labels
from metalgo.trace import Record, Trace

if TYPE_CHECKING:
    from metalgo.task import Task


@dataclass(frozen=True, eq=False)
class Batch:
    """Some of a run's items. Iterate over it for the items; index it with a mask for a smaller batch."""

    source: Any
    positions: Integers

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[Any]:
        items: Iterable[Any] = self.source[self.positions]
        return iter(items)

    def __getitem__(self, chosen: Mask | Integers | slice) -> Batch:
        return Batch(self.source, self.positions[chosen])

    def values(self) -> Any:
        """The items as an array if the run was given one, and otherwise as a list."""
        values = self.source[self.positions]
        return list(values) if values.dtype == object and values.ndim == 1 else values


class Run:
    """Asks engines about `items`, remembering and timing their answers. `task` says how to fuse them.

    By default the task is the one that the pattern was fitted for, or else `Labels`.

    >>> from metalgo import Voting, engine
    >>> run = Run(["level", "Anna"])
    >>> run.result(Voting([engine(str.lower), engine(str.casefold), engine(str.upper)]))
    ['level', 'anna']
    >>> run.trace.explain(1)["upper"]
    'ANNA'
    """

    def __init__(self, items: Iterable[Any], task: Task | None = None) -> None:
        source = items if isinstance(items, np.ndarray) else as_items(items)
        self.items = Batch(source, np.arange(len(source)))
        self.task: Task = task or Labels()
        self._has_task = task is not None
        self.records: dict[str, Record] = {}
        self._engines: dict[str, Engine] = {}
        self._start_trace()

    def ask(self, engine: Engine, items: Batch | None = None) -> Objects:
        """Return the engine's output or `Failure` for each item, working out only what is not known."""
        items = self.items if items is None else items
        if not len(items):
            return np.empty(0, object)
        # Patterns are not remembered: differently fitted ones share a name.
        is_pattern = isinstance(engine, Pattern)
        if isinstance(engine, Pattern) and engine.task is not None:
            self._adopt(engine.task, engine.name)
        record = self._record(self._decisions if is_pattern else self.records, engine.name)
        if not is_pattern and (known := self._engines.setdefault(engine.name, engine)) is not engine:
            self._require_same(known, engine)
        if not is_pattern:
            for caller in self._callers:  # not only the nearest, which may be a pattern, and so forgotten
                caller.steps.add(engine.name)
        pending = items if is_pattern else items[~record.ran[items.positions]]
        if len(pending):
            self._work(engine, pending, record)
        self._use(engine.name, items.positions, is_pattern=is_pattern)
        return record.outputs[items.positions]

    def result(self, engine: Engine) -> list[Any]:
        """Return the output for every item, or raise `EngineError` if any item has none."""
        outputs = self.ask(engine)
        if len(failures := outputs[failed(outputs)]):
            raise EngineError(f"No engine gave a result ({failures[0]}).")
        return list(outputs)

    def replay(self) -> Run:
        """Return a run that knows this one's outputs and charges their time again when they are used."""
        twin = copy.copy(self)
        twin._start_trace()
        return twin

    @property
    def trace(self) -> Trace:
        return Trace(
            {name: self.records[name].only(used) for name, used in self._used.items()} | self._decisions
        )

    def _adopt(self, task: Task, name: str) -> None:
        if not self._has_task:
            self.task, self._has_task = task, True
        elif not isinstance(self.task, type(task)) or _classes(self.task) != _classes(task):
            raise UsageError(
                f"The pattern {name!r} was fitted for {task}, not for {self.task}; leave the task out."
            )

    def _start_trace(self) -> None:
        self._used: dict[str, Mask] = {}
        self._decisions: dict[str, Record] = {}
        self._callers: list[Record] = []
        self._accounted = 0.0  # seconds that some engine has answered for, to be taken off its callers'

    def _record(self, records: dict[str, Record], name: str) -> Record:
        if name not in records:
            records[name] = Record.blank(len(self.items))
        return records[name]

    def _work(self, engine: Engine, items: Batch, record: Record) -> None:
        accounted, arrived = self._accounted, perf_counter()
        preparation = attempt(engine.name, getattr(engine, "prepare", lambda: None))
        started = perf_counter()
        self._callers.append(record)
        try:
            if isinstance(engine, Pattern):
                outputs: Objects | Failure = self._call(engine, items)
            elif isinstance(preparation, Failure):
                outputs = preparation
            else:
                outputs = attempt(engine.name, self._call, engine, items)
        finally:
            self._callers.pop()
        finished = perf_counter()
        record.outputs[items.positions] = outputs
        record.ran[items.positions] = True
        seconds = (finished - started - (self._accounted - accounted)) / len(items)
        record.seconds[items.positions] = (
            seconds + isinstance(engine, Pattern) * record.seconds[items.positions]
        )
        self._accounted = accounted + finished - arrived

    def _call(self, engine: Engine, items: Batch) -> Objects:
        outputs = objects(engine(items, self))
        if len(outputs) != len(items):
            raise EngineError(f"gave {len(outputs)} outputs for {len(items)} items")
        return outputs

    def _use(self, name: str, positions: Integers, *, is_pattern: bool = False) -> None:
        if is_pattern or name not in self.records:
            return
        for step in sorted(self.records[name].steps):
            self._use(step, positions)
        if name not in self._used:
            self._used[name] = np.zeros(len(self.items), bool)
        self._used[name][positions] = True

    @staticmethod
    def _require_same(known: Engine, engine: Engine) -> None:
        if known != engine:
            raise UsageError(f"Two different engines are named {engine.name!r}; give each a name of its own.")


def _classes(task: Task) -> Any:
    return getattr(task, "classes", None)
