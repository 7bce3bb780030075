"""The architect: it takes in an engine, and redeploys the best system (Simske, 2015)."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metalgo.architect.objective import LEAST_ERROR, Objective, Point, frontier
from metalgo.architect.profile import Profile
from metalgo.architect.search import search, some_groups
from metalgo.engines import Engine, as_engine
from metalgo.errors import InputError, UsageError
from metalgo.evaluate.cases import Cases, as_engines, gather
from metalgo.evaluate.comparison import assess, counts_errors
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.intervals import error_interval, resampled_rates
from metalgo.evaluate.results import Comparison
from metalgo.patterns.selection import likeliest
from metalgo.task import Task
from metalgo.tasks.binding import bound
from metalgo.tasks.labels import Labels, Metric

_SEARCHED = 0.7  # the share of the cases that the search may see


@dataclass(frozen=True)
class Decision:
    """What the architect deployed, and why.

    Attributes
    ----------
    system
        The winner, fitted on all the cases.
    changed
        Whether it replaced the system before it.
    error
        Its error on cases that the search never saw, with a 95% `interval`.
    previous_error
        That of the system before it on the same cases, or NaN.
    frontier
        The systems that no faster one equals, as the search saw them.
    dropped
        For each engine that it does not use, the reason.
    """

    system: Engine = field(repr=False)
    changed: bool
    error: float
    interval: tuple[float, float]
    previous_error: float
    frontier: Sequence[Point]
    dropped: dict[str, str]

    def __str__(self) -> str:
        before = (
            "" if np.isnan(self.previous_error) or not self.changed else f", from {self.previous_error:.4g}"
        )
        low, high = self.interval
        return "\n".join([
            f"{'Deployed' if self.changed else 'Kept'} {self.system.name}: "
            f"error {self.error:.4g} ({low:.4g} to {high:.4g}) on unseen cases{before}.",
            *(f"Dropped {name}: {reason}." for name, reason in self.dropped.items()),
            "Error and seconds an item, along the frontier:",
            *(f"  {point.error:8.4g} {point.seconds:9.2g}  {point.name}" for point in self.frontier),
        ])  # fmt: skip


class Architect:
    """Keeps the best system for some labelled cases, as engines come.

    `cases`, `metric`, `task` and `category` are as for `compare`. The search sees 70% of the groups.

    >>> architect = Architect([(n, n % 3) for n in range(300)])
    >>> architect.ingest({"rough": lambda n: n % 3 if n % 10 else -1}).system.name
    'rough'
    >>> decision = architect.ingest({"exact": lambda n: n % 3})
    >>> decision.system.name, decision.error, architect.predict([301, 302])
    ('exact', 0.0, [1, 2])
    """

    def __init__(
        self,
        cases: Cases | Iterable[Sequence[Any]],
        *,
        objective: Objective = LEAST_ERROR,
        metric: Metric | None = None,
        task: Task | None = None,
        category: Callable[[Any], Hashable] | None = None,
    ) -> None:
        self.cases = cases if isinstance(cases, Cases) else list(cases)
        self.objective, self.metric, self.task = objective, metric, task
        self.category = (
            None if category is None else as_engine(category, getattr(category, "name", "category"))
        )
        self.engines: list[Engine] = []
        self.decisions: list[Decision] = []
        self._evidence: Evidence | None = None
        self._design: Engine | None = None

    def ingest(self, engines: Iterable[Any] | Mapping[str, Any]) -> Decision:
        """Run the new engines, and only those; assess every applicable architecture; and redeploy."""
        new = as_engines(engines, self.cases)
        names = [engine.name for engine in (*self.engines, *new)]
        if not names or len(set(names)) < len(names):
            raise UsageError(f"Give one or more engines, each with a name of its own; got {names}.")
        evidence = self._observe(new)
        seen = some_groups(evidence, _SEARCHED)
        if seen.all():
            raise InputError(
                f"The architect needs cases to search on and others to test on; got {len(seen)}."
            )
        findings = search(
            [*self.engines, *new],
            evidence[seen],
            self.objective,
            category=self.category,
            incumbent=self._design,
        )

        unseen = evidence[~seen]
        losses = unseen.trial(findings.evidence.fitted(findings.winner)).losses
        previous = (
            unseen.trial(findings.evidence.fitted(self._design)).losses.rate if self._design else np.nan
        )
        (resampled,) = resampled_rates(losses.errors[None], losses.out_of[None], unseen.groups)
        changed = findings.winner is not self._design
        decision = Decision(
            bound(evidence.fitted(findings.winner), evidence.run.task) if changed else self.system,
            changed,
            losses.rate,
            error_interval(resampled, losses, unseen.weights, is_share=counts_errors(evidence.run.task)),
            previous,
            frontier(findings.tried, findings.evidence),
            findings.dropped,
        )
        self.engines, self._evidence, self._design = [*self.engines, *new], evidence, findings.winner
        self.decisions.append(decision)
        return decision

    @property
    def system(self) -> Engine:
        """The deployed system."""
        if not self.decisions:
            raise UsageError("Nothing is deployed yet; ingest an engine.")
        return self.decisions[-1].system

    @property
    def statistics(self) -> Comparison:
        """Each engine's error and time on all the cases, overall and by category."""
        evidence = self._gathered
        return assess(
            evidence,
            self.engines,
            categories=likeliest(evidence.trial(self.category).outputs) if self.category else None,
        )

    @property
    def profile(self) -> Profile:
        """The deployed system, ready to be saved."""
        return Profile.of(self.system, self._gathered, error=self.decisions[-1].error)

    def predict(self, items: Iterable[Any]) -> list[Any]:
        """Run the deployed system, as `Profile.predict` does."""
        return self.profile.predict(items, task=self._gathered.run.task)

    @property
    def _gathered(self) -> Evidence:
        if self._evidence is None:
            raise UsageError("Nothing is deployed yet; ingest an engine.")
        return self._evidence

    def _observe(self, new: Sequence[Engine]) -> Evidence:
        known = self._evidence
        sorter = [self.category] if self.category and known is None else []
        evidence = gather([*new, *sorter], self.cases, metric=self.metric, task=self.task)
        if known is not None:
            evidence.run.records.update(known.run.records | evidence.run.records)
            if type(evidence.run.task) is Labels:  # engines that give scores may have come earlier
                evidence.run.task = known.run.task
        return evidence
