"""Partitioning members into the stages of a cascade, for least cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Integers, Mask
from metalgo.combine.rules import sum_rule

_BISECTIONS = 20
_SWEEPS = 3


class Stage(NamedTuple):
    """The numbers of the members whose mean scores answer, if the top one is at least `least`."""

    team: tuple[int, ...]
    least: float


@dataclass(frozen=True, eq=False)
class _Team:
    members: tuple[int, ...]
    cost: float
    error: float
    wrong: Mask
    levels: Floats  # the distinct confidences, rising
    level: Integers  # that of each case


def least_cost_stages(
    scores: Floats, truths: Integers, weights: Floats, costs: Floats, tolerance: float
) -> list[Stage]:
    """Return the cheapest cascade found whose error is within `tolerance` of the best team's.

    `scores` is (cases, members, classes), `truths` numbers each case's class, and `costs` has each member's
    cost a case, which is paid once however many stages it is in. The teams tried are each member alone, the
    k cheapest and the k best. A gate is charged for the cases that it spoils, and gets no credit for those
    that it saves by luck, which new data would not repeat.

    >>> cheap, dear = [[0.9, 0.1], [0.6, 0.4]], [[1.0, 0.0], [0.0, 1.0]]
    >>> least_cost_stages(np.stack([cheap, dear], 1), np.array([0, 1]), np.ones(2), np.array([1, 10]), 0)
    [Stage(team=(0,), least=0.75), Stage(team=(1,), least=0.0)]
    """
    weights = weights / weights.sum()
    teams = _efficient_teams(scores, truths, weights, costs)
    allowed = teams[-1].error + tolerance + 1e-12
    plans = [
        _Gates(teams[: last + 1], weights, costs).cheapest(allowed - team.error)
        for last, team in enumerate(teams)
        if team.error <= allowed
    ]
    return min(plans, key=lambda plan: plan[0])[1]


def _efficient_teams(scores: Floats, truths: Integers, weights: Floats, costs: Floats) -> list[_Team]:
    """The teams that no cheaper one equals in error, cheapest first."""

    def team(members: Sequence[int]) -> _Team:
        mean = sum_rule(np.moveaxis(scores[:, members], 1, -1))
        wrong, levels = (
            mean.argmax(axis=1) != truths,
            np.unique(mean.max(axis=1).round(6), return_inverse=True),
        )
        return _Team(tuple(sorted(members)), float(costs[members].sum()), weights @ wrong, wrong, *levels)

    teams = [team([member]) for member in range(len(costs))]
    errors = np.array([single.error for single in teams])
    for order in (np.lexsort((errors, costs)).tolist(), np.lexsort((costs, errors)).tolist()):
        teams += [team(order[:size]) for size in range(2, len(order) + 1)]
    kept: list[_Team] = []
    for candidate in sorted(teams, key=lambda team: (team.cost, round(team.error, 12))):
        if not kept or candidate.error < kept[-1].error - 1e-12:
            kept.append(candidate)
    return kept


@dataclass(frozen=True, eq=False)
class _Gates:
    """Finds the lowest level that each team's gate passes. The last passes all; None leaves a team out."""

    teams: Sequence[_Team]
    weights: Floats
    costs: Floats

    def cheapest(self, slack: float) -> tuple[float, list[Stage]]:
        """Put a price on a spoiled case, and bisect for the lowest that spoils at most the share `slack`."""
        best, best_cost = self._closed(), self.teams[-1].cost
        low, high = 1e-2, 1e3 * len(self.weights)
        for _ in range(_BISECTIONS):
            price = np.sqrt(low * high)
            gates = self._at_price(price * self.teams[-1].cost)
            cost, spoiled = (float(self.weights @ each) for each in self._outcome(gates))
            low, high = (low, price) if spoiled <= slack else (price, high)
            if spoiled <= slack and cost < best_cost:
                best, best_cost = gates, cost
        return best_cost, [
            Stage(team.members, float(team.levels[gate - 1 : gate + 1].mean()) if gate else 0.0)
            for team, gate in zip(self.teams, best, strict=True)
            if gate is not None
        ]

    def _closed(self) -> list[int | None]:
        return [*[None] * (len(self.teams) - 1), 0]

    def _at_price(self, price: float) -> list[int | None]:
        """Give each gate in turn its best level, while the others stay as they are."""
        gates = self._closed()
        for _ in range(_SWEEPS):
            before = list(gates)
            for index, team in reversed(list(enumerate(self.teams[:-1]))):
                charges = []
                for gate in (None, 0, len(team.levels)):
                    cost, spoiled = self._outcome([*gates[:index], gate, *gates[index + 1 :]])
                    charges.append(self.weights * (cost + price * spoiled))
                absent, passed, turned_back = charges
                changes = np.bincount(team.level, turned_back - passed)
                totals = passed.sum() + np.cumsum(changes) - changes
                gates[index] = int(totals.argmin()) if totals.min() < absent.sum() * (1 - 1e-9) else None
            if gates == before:
                break
        return gates

    def _outcome(self, gates: Sequence[int | None]) -> tuple[Floats, Mask]:
        """Each case's cost, and whether a gate let through an error that the last team would not make."""
        cost, wrong, pending = (
            np.zeros(len(self.weights)),
            self.teams[-1].wrong,
            np.ones(len(self.weights), bool),
        )
        paid: set[int] = set()
        for team, gate in zip(self.teams, gates, strict=True):
            if gate is not None:
                cost += pending * self.costs[sorted(set(team.members) - paid)].sum()
                wrong = np.where(pending, team.wrong, wrong)
                pending &= team.level < gate
                paid.update(team.members)
        return cost, wrong & ~self.teams[-1].wrong
