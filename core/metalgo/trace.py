"""Traces: which engines ran on which items, what they said, and how long they took."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metalgo.arrays import Floats, Mask, Objects
from metalgo.engines import Failure, failed


@dataclass
class Record:
    """One engine's work on a run's items. Its time leaves out that of the `steps` that it asked for."""

    outputs: Objects
    seconds: Floats
    ran: Mask
    steps: set[str] = field(default_factory=set)

    @classmethod
    def blank(cls, size: int) -> Record:
        return cls(np.empty(size, object), np.zeros(size), np.zeros(size, bool))

    @classmethod
    def of_step(cls, seconds: float, size: int) -> Record:
        """The time of a step that was taken beforehand, to make the items."""
        return cls(np.empty(size, object), np.full(size, seconds / max(size, 1)), np.ones(size, bool))

    @classmethod
    def join(cls, parts: Sequence[Record]) -> Record:
        return cls(
            np.concatenate([part.outputs for part in parts]),
            np.concatenate([part.seconds for part in parts]),
            np.concatenate([part.ran for part in parts]),
            set().union(*(part.steps for part in parts)),
        )

    def only(self, kept: Mask) -> Record:
        return Record(self.outputs, self.seconds * kept, self.ran & kept, self.steps)


@dataclass(frozen=True)
class Trace(Mapping[str, Record]):
    """A record for each engine and pattern that a result rests on, in the order of first use."""

    records: dict[str, Record]

    def __getitem__(self, name: str) -> Record:
        return self.records[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    @classmethod
    def join(cls, traces: Sequence[Mapping[str, Record]], sizes: Sequence[int]) -> Trace:
        """Put the traces of runs over `sizes` items end to end."""
        if len(traces) == 1:
            return cls(dict(traces[0]))
        names = dict.fromkeys(name for trace in traces for name in trace)
        parts = list(zip(traces, sizes, strict=True))
        return cls(
            {
                name: Record.join([trace.get(name) or Record.blank(size) for trace, size in parts])
                for name in names
            }
        )

    @property
    def seconds(self) -> dict[str, float]:
        return {name: float(record.seconds.sum()) for name, record in self.items()}

    @property
    def failures(self) -> Counter[Failure]:
        """Each distinct failure, with the number of items that it struck."""
        counts: Counter[Failure] = Counter()
        for name, record in self.items():
            outputs = record.outputs[record.ran]
            counts.update(failure for failure in outputs[failed(outputs)] if failure.engine == name)
        return counts

    def explain(self, position: int) -> dict[str, Any]:
        """Return what each engine that ran on one item said."""
        return {name: record.outputs[position] for name, record in self.items() if record.ran[position]}
