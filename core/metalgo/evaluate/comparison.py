"""Making a comparison: each system is tried on the evidence, and its losses become a row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from metalgo.arrays import Floats, Integers, Mask, Objects
from metalgo.engines import Engine, failed
from metalgo.evaluate.analysis import Analysis
from metalgo.evaluate.evidence import Evidence, Trial
from metalgo.evaluate.intervals import error_interval, interval, resampled_rates
from metalgo.evaluate.regression import Numbers
from metalgo.evaluate.results import Comparison, Kind, Row
from metalgo.evaluate.whole_set import WholeSet
from metalgo.patterns.base import Pattern, leaves
from metalgo.task import Losses, Task


@dataclass(frozen=True)
class Entry:
    """What one system lost and took on each item."""

    name: str
    kind: Kind
    losses: Losses
    seconds: Floats
    failed: Mask


def assess(
    evidence: Evidence,
    systems: Sequence[Engine],
    *,
    categories: Objects | None = None,
    metric: WholeSet | None = None,
) -> Comparison:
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
    by_name = {system.name: system for system in systems}
    percent = counts_errors(evidence.run.task)

    def within(kept: Mask) -> Comparison:
        analysis = Analysis(evidence, by_name, kept)
        rows = _rows(entries, evidence.groups, kept, evidence.weights, percent=percent)
        if metric:
            rows = [row if row.kind == "ceiling" else _scored(row, analysis, metric) for row in rows]
        return Comparison(rows, metric=metric, percent=percent, analysis=analysis)

    overall = within(np.ones(len(evidence), bool))
    parts = {name: within(np.array(names) == name) for name in dict.fromkeys(names)}
    return replace(overall, categories=parts, failures=failures)


def tabulate(entries: Sequence[Entry], groups: Integers) -> list[Row]:
    """Rows for systems that were measured elsewhere, such as those that treat all the items as one job."""
    return _rows(entries, groups, np.ones(len(groups), bool))


def counts_errors(task: Task) -> bool:
    """Whether the task's error is a share of its trials, and not a quantity."""
    return not isinstance(task, Numbers) and getattr(task, "metric", None) is None


def _scored(row: Row, analysis: Analysis, metric: WholeSet) -> Row:
    score, bounds = analysis.score(row.name, metric)
    return replace(row, score=score, score_interval=bounds)


def _entry(name: str, kind: Kind, trial: Trial) -> Entry:
    return Entry(name, kind, trial.losses, trial.seconds, failed(trial.outputs))


def _oracle(evidence: Evidence, engines: Sequence[Engine]) -> Entry:
    """The error if the truth chose the best engine for each item."""
    losses = [evidence.trial(engine).losses for engine in engines]
    best = np.argmin([loss.errors for loss in losses], axis=0), np.arange(len(evidence))
    chosen = Losses(
        np.array([loss.errors for loss in losses])[best],
        np.array([loss.out_of for loss in losses])[best],
        {name: np.array([loss.counts[name] for loss in losses])[best] for name in losses[0].counts},
    )
    return Entry("oracle", "ceiling", chosen, np.full(len(evidence), np.nan), np.zeros(len(evidence), bool))


def _rows(
    entries: Sequence[Entry],
    groups: Integers,
    kept: Mask,
    weights: Floats | None = None,
    *,
    percent: bool = False,
) -> list[Row]:
    losses = [entry.losses[kept] for entry in entries]
    errors, out_of = np.array([loss.errors for loss in losses]), np.array([loss.out_of for loss in losses])
    rates = resampled_rates(errors, out_of, groups[kept])
    weights = None if weights is None else weights[kept]
    baseline = min(
        range(len(entries)), key=lambda index: (entries[index].kind != "engine", errors[index].sum())
    )
    return [
        Row(
            entry.name,
            entry.kind,
            error=loss.rate,
            interval=error_interval(resampled, loss, weights, is_share=percent),
            difference=interval(resampled - rates[baseline]),
            errors=float(loss.errors.sum()),
            out_of=float(loss.out_of.sum()),
            seconds=float(entry.seconds[kept].sum()),
            failures=int(entry.failed[kept].sum()),
            counts={name: float(values.sum()) for name, values in loss.counts.items()},
        )
        for entry, loss, resampled in zip(entries, losses, rates, strict=True)
    ]
