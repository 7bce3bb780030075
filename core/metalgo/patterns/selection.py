"""Predictive Selection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Integers, Objects, objects
from metalgo.engines import Engine, as_engine
from metalgo.errors import GoalError
from metalgo.evaluate.intervals import beyond_noise
from metalgo.patterns.base import Pattern, first_answer, learns
from metalgo.tasks.labels import encode

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class PredictiveSelection(Pattern):
    """Put each item in a category, and run only the member that is best for it (Simske, 2015).

    `category` is a cheap engine or function whose outputs, as text, name the categories; of a mapping
    from category to probability, the likeliest counts. Fitting gives each category the cheapest member
    whose held-out error is within one standard error of the least. Categories with fewer than `min_items`
    cases are judged on all cases, and unseen ones get the best member overall.
    `time_limit` bounds the mean seconds an item: time is then saved where that adds the fewest errors.

    The fitted copy keeps the members that it routes to and the two best plain engines, best first. They
    stand in, in that order, where a route fails.
    """

    _: KW_ONLY
    category: Engine
    name: str = "predictive-selection"
    time_limit: float | None = None
    min_items: int = 20
    routes_: Mapping[str, Engine] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "category", as_engine(self.category))
        if self.routes_ is not None:
            routes = {name: as_engine(route) for name, route in self.routes_.items()}
            object.__setattr__(self, "routes_", routes)

    def __call__(self, items: Batch, run: Run) -> Objects:
        routes, outputs = self._learned(self.routes_), np.empty(len(items), object)
        codes, categories = encode(likeliest(run.ask(self.category, items)))
        chosen = [*(routes.get(str(category), self.members[0]) for category in categories), self.members[0]]
        # Categories that share a member go to it together, so that it can treat neighbours as one stretch.
        for route in {id(member): member for member in chosen}.values():
            routed = np.array([member is route for member in chosen])[codes]
            stand_ins = (member for member in self.members if member is not route)
            outputs[routed] = first_answer([route, *stand_ins], items[routed], run)
        return outputs

    def fit(self, evidence: Evidence) -> Self:
        category = evidence.fitted(self.category)
        sorting = evidence.trial(category)
        codes, categories = encode(likeliest(sorting.outputs))
        trials = [evidence.trial(member) for member in self.members]
        errors = np.array([trial.losses.errors for trial in trials])
        seconds = np.array([trial.seconds_after(sorting) for trial in trials])
        budget = (
            np.inf if self.time_limit is None else self.time_limit * len(evidence) - sorting.seconds.sum()
        )

        choices = _choose(errors, seconds, codes, evidence.groups, budget, self.min_items)
        ranking = np.lexsort((seconds.sum(axis=1), errors.sum(axis=1))).tolist()
        plain = [index for index in ranking if not isinstance(self.members[index], Pattern)][:2]
        kept = [index for index in ranking if index in {ranking[0], *choices, *plain}]
        fitted = {index: evidence.fitted(self.members[index]) for index in kept}
        routes = {str(name): fitted[choice] for name, choice in zip(categories, choices, strict=True)}
        return replace(self, members=list(fitted.values()), category=category, routes_=routes)

    @property
    def learns(self) -> bool:
        return super().learns or learns(self.category)

    @property
    def parts(self) -> Sequence[Engine]:
        return (self.category, *self.members)


def likeliest(categories: Objects) -> Objects:
    """Replace each mapping from category to probability by its likeliest category; the first of equals."""
    if not any(issubclass(kind, Mapping) for kind in set(map(type, categories))):
        return categories
    return objects(
        max(said, key=said.__getitem__, default=None) if isinstance(said, Mapping) else said
        for said in categories
    )


def _choose(
    errors: Floats, seconds: Floats, codes: Integers, groups: Integers, budget: float, min_items: int
) -> list[int]:
    """Return a member for each category, from errors and seconds of shape (members, items)."""
    inside = [codes == code for code in range(codes.max() + 1)]
    if not inside:
        return []
    judged_on = [mask if mask.sum() >= min_items else np.ones_like(mask) for mask in inside]
    charged = [mask.sum() / basis.sum() for mask, basis in zip(inside, judged_on, strict=True)]
    losses = np.array([_losses_beyond_noise(errors[:, basis], groups[basis]) for basis in judged_on])
    costs = np.array([seconds[:, basis].sum(axis=1) for basis in judged_on])
    losses, costs = losses * np.c_[charged], costs * np.c_[charged]

    # Put a rising price on time, in errors a second, until the choices fit the budget.
    for price in np.geomspace(1e-9, 1e9, 400) / max(costs.max(), 1e-12):
        choices = np.argmin(losses + price * costs, axis=1)
        spent = costs[np.arange(len(inside)), choices].sum()
        if spent <= budget:
            return [int(choice) for choice in choices]
    raise GoalError(
        f"Even the fastest engines overrun the time limit by {spent - budget:.3g} s on these cases."
    )


def _losses_beyond_noise(errors: Floats, groups: Integers) -> Floats:
    excess = errors - errors[np.argmin(errors.sum(axis=1))]
    total = excess.sum(axis=1)
    beyond: Floats = np.where([beyond_noise(row, groups) for row in excess], total, 0)
    return beyond
