"""Predictive Selection with Secondary Engines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Mask, Objects
from metalgo.engines import Engine, as_engine, failed
from metalgo.patterns.cascade import FittedGate, best_threshold
from metalgo.patterns.selection import PredictiveSelection, likeliest
from metalgo.tasks.labels import encode

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class SelectionWithSecondaryEngines(FittedGate):
    """Route as `PredictiveSelection` does; in doubt, ask the category's runner-up, whose answer then stands.

    This is Simske's pattern as recalled, not checked. The doubt is the member's, below a confidence of
    `least`, or the category's: where `category` gives a mapping from category to probability, and the top one
    is below the fitted `category_least_`, the runner-up is asked first. A bare category is certain.
    Categories with fewer than `min_items` cases, and unseen ones, have the next best member overall. Equally
    good secondaries go in the order given.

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
    category_least_: float = 0.0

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
        sorted_as = evidence.trial(self.category).outputs
        codes, categories = encode(likeliest(sorted_as))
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
        certainty = _certainty(sorted_as)
        category_least = min(
            best_threshold(certainty, self._saved(evidence, held, said) * (certainty < 1)), 1
        )
        held = np.where((certainty < category_least) & ~failed(said), said, held)
        return replace(
            self,
            members=members,
            category=primary.category,
            primary_=primary,
            secondary_=secondary,
            category_least_=category_least,
            least_=self._best_least(evidence, held, said),
        )

    def _primary(self, items: Batch, run: Run) -> Objects:
        primary, secondary = self._learned(self.primary_), self._learned(self.secondary_)
        doubted = _certainty(run.ask(self.category, items)) < self.category_least_
        outputs = np.empty(len(items), object)
        outputs[doubted] = run.ask(secondary, items[doubted])
        outputs[~doubted] = run.ask(primary, items[~doubted])
        return outputs


def _certainty(categories: Objects) -> Floats:
    return np.array(
        [max(said.values(), default=0) if isinstance(said, Mapping) else 1.0 for said in categories]
    )
