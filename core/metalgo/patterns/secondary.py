"""Predictive Selection with Secondary Engines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Mask, Objects
from metalgo.engines import Engine, as_engine
from metalgo.patterns.cascade import FittedGate
from metalgo.patterns.selection import PredictiveSelection
from metalgo.tasks.labels import encode

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class SelectionWithSecondaryEngines(FittedGate):
    """Route as `PredictiveSelection` does; below a confidence of `least`, ask the category's runner-up.

    This is Simske's pattern as recalled, not checked. Our categories are certain, so only the member's doubt
    calls the secondary, whose answer then stands. Categories with fewer than `min_items` cases, and unseen
    ones, have the next best member overall. Equally good secondaries go in the order given.

    >>> from metalgo import Run, Scores, engine, fit
    >>> first = engine(lambda n: n % 2 if n else [0.4, 0.6], name="first")
    >>> second = engine(lambda n: 0, name="second")
    >>> pattern = SelectionWithSecondaryEngines([first, second], category=type)
    >>> task = Scores([0, 1])
    >>> Run([0, 1], task).result(fit(pattern, [(n, n % 2) for n in range(20)], task=task))
    [0, 1]
    """

    _: KW_ONLY
    category: Engine
    name: str = "selection-with-secondary-engines"
    min_items: int = 20
    primary_: PredictiveSelection | None = None
    secondary_: PredictiveSelection | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "category", as_engine(self.category))

    @property
    def fallbacks(self) -> Sequence[Engine]:
        return [self._learned(self.secondary_)]

    @property
    def parts(self) -> Sequence[Engine]:
        return (self.category, *self.members)

    def fit(self, evidence: Evidence) -> Self:
        primary = PredictiveSelection(self.members, category=self.category, min_items=self.min_items)
        primary = primary.fit(evidence)
        members = [evidence.fitted(member) for member in self.members]
        trials = [evidence.trial(member) for member in self.members]
        errors = np.array([trial.losses.errors for trial in trials])

        def runner_up(first: int, cases: Mask) -> int:
            totals = (errors[:, cases] if cases.sum() >= self.min_items else errors).sum(axis=1)
            totals[first] = np.inf
            return int(np.argmin(totals))

        # The last entry is for items without a category, whose code is -1.
        codes, categories = encode(evidence.trial(self.category).outputs)
        names, routes = [str(category) for category in categories], self._learned(primary.routes_)
        firsts = [members.index(route) for route in (*map(routes.__getitem__, names), primary.members[0])]
        seconds = [runner_up(first, codes == code) for code, first in enumerate(firsts)]
        secondary = PredictiveSelection(
            [members[index] for index in dict.fromkeys([seconds[-1], *range(len(members))])],
            category=primary.category,
            name="secondary-selection",
            routes_={name: members[second] for name, second in zip(names, seconds, strict=False)},
        )
        outputs = np.stack([trial.outputs for trial in trials])
        held, said = (outputs[np.take(chosen, codes), np.arange(len(codes))] for chosen in (firsts, seconds))
        return replace(
            self,
            members=members,
            category=primary.category,
            primary_=primary,
            secondary_=secondary,
            least_=self._best_least(evidence, held, said),
        )

    def _primary(self, items: Batch, run: Run) -> Objects:
        return run.ask(self._learned(self.primary_), items)
