"""Comparisons: the error and time of each engine and pattern, side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from metalgo.arrays import Floats, Mask, Objects
from metalgo.engines import Engine, failed
from metalgo.evaluate.evidence import Evidence, Trial
from metalgo.evaluate.intervals import interval, resampled_rates
from metalgo.patterns.base import Pattern, leaves
from metalgo.task import Losses

Kind = Literal["engine", "pattern", "ceiling"]


@dataclass(frozen=True)
class Row:
    """One system's figures. Intervals are 95% bootstrap intervals over groups, and NaN with only one group.

    `difference` is the interval of this error less the best engine's, on the same resamples. `counts` are the
    task's own, summed. `failures` is the number of items that got no output.
    """

    name: str
    kind: Kind
    error: float
    interval: tuple[float, float]
    difference: tuple[float, float]
    errors: float
    out_of: float
    seconds: float
    failures: int
    counts: dict[str, float]


@dataclass(frozen=True)
class Comparison(Mapping[str, Row]):
    """Rows by name: engines, then patterns, then the oracle, which picks the best engine for each item.

    `categories` holds the same comparison within each category. `failures` says why engines failed, and on
    how many items. `left_out` gives the cause for each input that could not be read.
    """

    rows: Sequence[Row]
    categories: dict[str, Comparison] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    def __iter__(self) -> Iterator[str]:
        return (row.name for row in self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def best(self, *kinds: str) -> Row:
        """The row with the fewest errors, and then the least time, among engines and patterns or `kinds`."""
        rows = [row for row in self.rows if row.kind in (kinds or ("engine", "pattern"))]
        return min(rows, key=lambda row: (row.errors, row.seconds))

    def to_dict(self) -> dict[str, Any]:
        categories = {name: [asdict(row) for row in part.rows] for name, part in self.categories.items()}
        return {
            "rows": [asdict(row) for row in self.rows],
            "categories": categories,
            "failures": self.failures,
            "left_out": self.left_out,
        }

    def __str__(self) -> str:
        width = max(map(len, self))
        lines = [f"{'':{width}}  kind     error %    95% interval   seconds"]
        for row in self.rows:
            low, high = (100 * end for end in row.interval)
            figures = f"{100 * row.error:7.2f}  {low:6.2f} - {high:5.2f}  {row.seconds:8.3f}"
            lines.append(f"{row.name:{width}}  {row.kind:7}  " + figures.replace("nan", "   "))
        return "\n".join([*lines, *(f"Failed on {count}: {cause}" for cause, count in self.failures.items())])


@dataclass(frozen=True)
class _Entry:
    name: str
    kind: Kind
    losses: Losses
    seconds: Floats
    failed: Mask


def assess(evidence: Evidence, systems: Sequence[Engine], *, categories: Objects | None = None) -> Comparison:
    """Try each system on the evidence, cross-validating those that learn, and add the oracle ceiling."""
    engines = [system for system in systems if not isinstance(system, Pattern)]
    patterns = [system for system in systems if isinstance(system, Pattern)]
    entries = [_entry(engine.name, "engine", evidence.trial(engine)) for engine in engines]
    entries += [_entry(pattern.name, "pattern", evidence.trial(pattern)) for pattern in patterns]
    if len(engines) > 1:
        entries.append(_oracle(evidence, engines))

    whole = evidence.run.replay()
    for engine in {leaf.name: leaf for system in systems for leaf in leaves(system)}.values():
        if engine.name in whole.records:
            whole.ask(engine, evidence.items)
    failures = {str(failure): count for failure, count in whole.trace.failures.items()}
    names = [] if categories is None else [str(category) for category in categories]
    parts = {
        name: Comparison(_rows(entries, evidence, np.array(names) == name)) for name in dict.fromkeys(names)
    }
    return Comparison(_rows(entries, evidence, np.ones(len(evidence), bool)), parts, failures)


def _entry(name: str, kind: Kind, trial: Trial) -> _Entry:
    return _Entry(name, kind, trial.losses, trial.seconds, failed(trial.outputs))


def _oracle(evidence: Evidence, engines: Sequence[Engine]) -> _Entry:
    """The error if the truth chose the best engine for each item."""
    losses = [evidence.trial(engine).losses for engine in engines]
    best = np.argmin([loss.errors for loss in losses], axis=0), np.arange(len(evidence))
    chosen = Losses(
        np.array([loss.errors for loss in losses])[best],
        np.array([loss.out_of for loss in losses])[best],
        {name: np.array([loss.counts[name] for loss in losses])[best] for name in losses[0].counts},
    )
    return _Entry("oracle", "ceiling", chosen, np.full(len(evidence), np.nan), np.zeros(len(evidence), bool))


def _rows(entries: Sequence[_Entry], evidence: Evidence, kept: Mask) -> list[Row]:
    losses = [entry.losses[kept] for entry in entries]
    errors, out_of = np.array([loss.errors for loss in losses]), np.array([loss.out_of for loss in losses])
    rates = resampled_rates(errors, out_of, evidence.groups[kept])
    baseline = min(
        range(len(entries)), key=lambda index: (entries[index].kind != "engine", errors[index].sum())
    )
    return [
        Row(
            entry.name,
            entry.kind,
            error=loss.rate,
            interval=interval(resampled),
            difference=interval(resampled - rates[baseline]),
            errors=float(loss.errors.sum()),
            out_of=float(loss.out_of.sum()),
            seconds=float(entry.seconds[kept].sum()),
            failures=int(entry.failed[kept].sum()),
            counts={name: float(values.sum()) for name, values in loss.counts.items()},
        )
        for entry, loss, resampled in zip(entries, losses, rates, strict=True)
    ]
