"""Comparing and fitting on plain Python cases."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

from metalgo.architect.catalogue import applicable
from metalgo.engines import Engine, EstimatorEngine, as_engine
from metalgo.errors import UsageError
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.labelled import AnyCases, Case, Cases, as_cases, as_weights
from metalgo.evaluate.leakage import LeakageWarning, suspects
from metalgo.evaluate.observation import observe
from metalgo.evaluate.outputs import infer_task
from metalgo.evaluate.results import Comparison
from metalgo.evaluate.sources import Sources, Stored, as_engines
from metalgo.evaluate.whole_set import NamedScorer, WholeSet, is_whole_set
from metalgo.patterns.base import Pattern
from metalgo.patterns.selection import likeliest
from metalgo.task import Task
from metalgo.tasks.binding import bound
from metalgo.tasks.labels import Metric

__all__ = ["AnyCases", "Case", "Cases", "as_cases", "as_engines", "compare", "fit", "gather"]


def compare(
    engines: Sources,
    cases: Any = None,
    y: Any = None,
    groups: Any = None,
    *,
    X: Any = None,
    weights: Any = None,
    metric: Metric | WholeSet | str | None = None,
    task: Task | None = None,
    category: Callable[[Any], Hashable] | None = None,
) -> Comparison:
    """Measure each engine, and the patterns that apply to them, on labelled cases.

    Call it as `compare(engines, cases)` or as `compare(engines, X, y, groups)`.

    Patterns that learn are cross-validated by group, so no figure comes from a case that was fitted on.

    Parameters
    ----------
    engines
        Functions, fitted estimators, stored predictions, engines or patterns; in a dictionary, to name them.
        They must not have learned from the cases: one that seems to raises `LeakageWarning`.
    cases
        `Cases`, or tuples of `(item, truth)` or `(item, truth, group)`. With `y`, it is `X`.
    y
        The truth for each item.
    groups
        The patient, book or image of each item.
    X
        The items: an array, a data frame or a list. Stored predictions need none.
    weights
        How much each case counts.
    metric
        `metric(output, truth)` gives one case's error, or errors and out of how many. A `WholeSet`, or the
        name of a scikit-learn scorer, adds a column beside the error and decides what is best.
    task
        How to align and score outputs. By default they are labels, class scores or numbers.
    category
        A cheap function of an item. It adds Predictive Selection, and figures for each category.

    Examples
    --------
    >>> engines = {f"blind to {d}": lambda n, d=d: n % 2 if n % 10 != d else None for d in (1, 2, 3)}
    >>> table = compare(engines, [(n, n % 2) for n in range(100)])
    >>> table.best("engine").error, table["voting"].error
    (0.1, 0.0)
    """
    labelled = _labelled(cases, X, y, groups)
    each, whole = _metrics(metric)
    systems = as_engines(engines, labelled)
    if not systems:
        raise UsageError("There is nothing to compare; give at least one engine.")
    if cases is None and X is None and not all(isinstance(system, Stored | Pattern) for system in systems):
        raise UsageError("Only stored predictions can do without items; give X as well as y.")
    taken = Counter(["oracle", *(system.name for system in systems)])
    if repeated := [name for name, count in taken.items() if count > 1]:
        raise UsageError(f"Two rows would be named {repeated[0]!r}; give each system a name of its own.")
    sorter = None if category is None else as_engine(category, getattr(category, "name", "category"))
    evidence = _gather(systems, labelled, each, task, weights, [sorter] if sorter else [])
    plain = [system for system in systems if not isinstance(system, Pattern)]
    doubts = _doubts(plain, evidence)
    for doubt in doubts:
        warnings.warn(doubt, LeakageWarning, stacklevel=2)
    systems += [pattern for pattern in applicable(plain, evidence, sorter) if pattern.name not in taken]
    categories = likeliest(evidence.trial(sorter).outputs) if sorter else None
    return replace(assess(evidence, systems, categories=categories, metric=whole), warnings=doubts)


def fit(
    pattern: Pattern,
    cases: Any,
    y: Any = None,
    groups: Any = None,
    *,
    metric: Metric | None = None,
    task: Task | None = None,
) -> Pattern:
    """Return `pattern` fitted on cases, or on `X, y, groups`, as for `compare`. It remembers the task."""
    evidence = gather([pattern], _labelled(cases, None, y, groups), metric=metric, task=task)
    return bound(pattern.fit(evidence), evidence.run.task)


def gather(
    engines: Sequence[Engine],
    cases: AnyCases,
    *,
    metric: Metric | None = None,
    task: Task | None = None,
    weights: Any = None,
) -> Evidence:
    """Run the engines on the cases, through the cache. `weights` take the place of the cases' own."""
    return _gather(engines, as_cases(cases), metric, task, weights)


def _gather(
    engines: Sequence[Engine],
    cases: Cases,
    metric: Metric | None,
    task: Task | None,
    weights: Any = None,
    helpers: Sequence[Engine] = (),
) -> Evidence:
    if metric and task:
        raise UsageError("A task has a measure of its own; give a metric or a task, not both.")
    if is_whole_set(metric):
        raise UsageError(
            "This metric needs all the cases at once; give compare a scorer's name, such as "
            "metric='f1_macro', or metric=WholeSet(function)."
        )
    weights = cases.weights if weights is None else as_weights(weights, len(cases))
    named = [None] * len(cases) if cases.groups is None else cases.groups
    groups = [(index,) if group is None else group for index, group in enumerate(named)]
    plain_first = sorted(engines, key=lambda engine: isinstance(engine, Pattern))
    observation = observe([*plain_first, *helpers], cases.items, cases.truths, groups)
    task = task or infer_task(engines, observation, metric)
    return Evidence.gather([observation], task, weights=weights)


def _labelled(cases: Any, items: Any, truths: Any, groups: Any) -> Cases:
    if truths is not None and (cases is None or items is None):
        return Cases(cases if items is None else items, truths, groups)
    if cases is None or items is not None or groups is not None:
        raise UsageError("Give either cases, or X and y with any groups.")
    return as_cases(cases)


def _metrics(metric: Metric | WholeSet | str | None) -> tuple[Metric | None, WholeSet | None]:
    """Sort a metric into one of each case, or one of the whole set."""
    if isinstance(metric, str):
        return None, NamedScorer.named(metric)
    return (None, metric) if isinstance(metric, WholeSet) else (metric, None)


def _doubts(engines: Sequence[Engine], evidence: Evidence) -> list[str]:
    wrong = {engine.name: evidence.trial(engine).losses.errors > 1e-9 for engine in engines}
    models = [engine.name for engine in engines if isinstance(engine, EstimatorEngine | Stored)]
    return [
        f"{name!r} errs on {wrong[name].sum()} of {len(evidence)} cases, and looks fitted on them. "
        "If it was, use held-out cases or out-of-fold predictions."
        for name in suspects(wrong, models)
    ]
