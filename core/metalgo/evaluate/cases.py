"""Comparing and fitting on plain Python cases."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from metalgo.arrays import Objects
from metalgo.engines import Engine, as_engine
from metalgo.errors import UsageError
from metalgo.evaluate.comparison import Comparison, assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import observe
from metalgo.patterns.base import Pattern
from metalgo.patterns.decisioner import Decisioner
from metalgo.patterns.selection import PredictiveSelection
from metalgo.patterns.voting import Voting, WeightedVoting
from metalgo.task import Task
from metalgo.tasks.labels import Labels, Metric, encode


class Case(NamedTuple):
    """A labelled item. Cases of one `group` are never split between fitting and testing."""

    item: Any
    truth: Any
    group: Hashable = None


def compare(
    engines: Iterable[Any] | Mapping[str, Any],
    cases: Iterable[Sequence[Any]],
    *,
    metric: Metric | None = None,
    task: Task | None = None,
    category: Callable[[Any], Hashable] | None = None,
) -> Comparison:
    """Measure each engine, and the patterns that apply to them, on labelled cases.

    Args:
        engines: functions, fitted estimators, engines or patterns; in a dictionary, to name them.
        cases: `(item, truth)` or `(item, truth, group)`. The engines must not have learned from them.
        metric: `metric(output, truth)` gives an error, or errors and out of how many. By default, 0 or 1.
        task: how to align and score outputs that are more than labels. It takes the place of `metric`.
        category: a cheap function of an item. It adds Predictive Selection, and figures for each category.

    Patterns that learn are cross-validated by group, so no figure comes from a case that was fitted on.

    >>> engines = {f"blind to {d}": lambda n, d=d: n % 2 if n % 10 != d else None for d in (1, 2, 3)}
    >>> table = compare(engines, [(n, n % 2) for n in range(100)])
    >>> table.best("engine").error, table["voting"].error
    (0.1, 0.0)
    """
    named = engines.items() if isinstance(engines, Mapping) else ((None, source) for source in engines)
    systems = [as_engine(source, name) for name, source in named]
    if not systems:
        raise UsageError("There is nothing to compare; give at least one engine.")
    taken = Counter(["oracle", *(system.name for system in systems)])
    if repeated := [name for name, count in taken.items() if count > 1]:
        raise UsageError(f"Two rows would be named {repeated[0]!r}; give each system a name of its own.")
    sorter = None if category is None else as_engine(category, getattr(category, "name", "category"))
    evidence = gather([*systems, *([sorter] if sorter else [])], cases, metric=metric, task=task)
    systems += [pattern for pattern in _applicable(systems, sorter, evidence) if pattern.name not in taken]
    return assess(evidence, systems, categories=evidence.trial(sorter).outputs if sorter else None)


def fit(
    pattern: Pattern,
    cases: Iterable[Sequence[Any]],
    *,
    metric: Metric | None = None,
    task: Task | None = None,
) -> Pattern:
    """Return `pattern` fitted on labelled cases, which are as for `compare`."""
    return pattern.fit(gather([pattern], cases, metric=metric, task=task))


def gather(
    engines: Sequence[Engine],
    cases: Iterable[Sequence[Any]],
    *,
    metric: Metric | None = None,
    task: Task | None = None,
) -> Evidence:
    """Run the engines on the cases, through the cache."""
    if metric and task:
        raise UsageError("A task has a measure of its own; give a metric or a task, not both.")
    listed = [_as_case(case) for case in cases]
    groups = [(index,) if case.group is None else case.group for index, case in enumerate(listed)]
    observation = observe(engines, [case.item for case in listed], [case.truth for case in listed], groups)
    return Evidence.gather([observation], task or Labels(metric))


def _as_case(case: Sequence[Any]) -> Case:
    try:
        return Case(*case)
    except TypeError as error:
        raise UsageError(f"A case is (item, truth) or (item, truth, group); got {case!r:.80}.") from error


def _applicable(systems: Sequence[Engine], category: Engine | None, evidence: Evidence) -> list[Pattern]:
    engines = [system for system in systems if not isinstance(system, Pattern)]
    if len(engines) < 2 or len(evidence) < 2:
        return []
    patterns: list[Pattern] = []
    labels = isinstance(evidence.run.task, Labels)
    if not labels or all(_label_count(evidence.trial(engine).outputs) is not None for engine in engines):
        classes = (labels and _label_count(evidence.truths)) or 2
        patterns += [Voting(engines), WeightedVoting(engines, classes=classes), Decisioner(engines)]
    if category:
        patterns.append(PredictiveSelection([*engines, *patterns], category=category))
    return patterns


def _label_count(values: Objects) -> int | None:
    """The number of distinct labels, or None for values, such as arrays, that cannot be voted on."""
    try:
        return len(encode(values)[1])
    except UsageError:
        return None
