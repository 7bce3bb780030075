"""Sharing a budget: choosing one option for each image, from their sizes and values."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo_compress.settings import Strategy

_FLOOR_DROPS = (0, 0.3, 0.7, 1.2, 2, 3, 5, 8, 13, 20, 40)


class Menu(NamedTuple):
    """(images, options). Along a row both rise; a short row repeats its last option."""

    sizes: Floats
    values: Floats

    @classmethod
    def of(cls, sizes: Sequence[Floats], values: Sequence[Floats]) -> "Menu":
        columns = np.arange(max(map(len, sizes)))
        return cls(
            *(np.array([row.take(columns, mode="clip") for row in table]) for table in (sizes, values))
        )

    def size(self, choice: Integers) -> float:
        return float(self.sizes[np.arange(len(choice)), choice].sum())

    def worth(self, choice: Integers) -> float:
        """The worst image counts as much as the mean."""
        values = self.values[np.arange(len(choice)), choice]
        return float(values.mean() + values.min())

    def reaching(self, floor: float) -> Integers:
        """Each image's smallest option that is worth `floor`, or else its best."""
        choice: Integers = (self.values >= np.minimum(floor, self.values[:, -1:])).argmax(axis=1)
        return choice


def frontier(sizes: Floats, values: Floats) -> Integers:
    """Return, by rising size, the options that no smaller one equals."""
    order = np.lexsort((-values, sizes))
    kept: Integers = order[values[order] > np.r_[-np.inf, np.maximum.accumulate(values[order])[:-1]]]
    return kept


def allocate(menu: Menu, budget: float, strategy: Strategy, areas: Floats) -> Integers:
    """Return each image's option. If nothing fits the budget, they are the smallest."""
    if len(areas) == 1:  # there is nothing to share
        affordable = max(int((menu.sizes <= budget).sum()) - 1, 0)
        return np.array([min(affordable, int(menu.values.argmax()))])
    if strategy == "equal-bytes":
        rates = menu.sizes / areas[:, None]
        return _highest(
            lambda rate: np.maximum((rates <= rate).sum(axis=1) - 1, 0), 0, rates.max(), menu, budget
        )[1]
    floor, level = _highest(menu.reaching, menu.values.min(), menu.values.max(), menu, budget)
    if strategy != "balanced" or menu.size(level) > budget:
        return level
    choices = (_spend(menu, menu.reaching(floor - drop), budget) for drop in _FLOOR_DROPS)
    return max(choices, key=menu.worth)


def _spend(menu: Menu, least: Integers, budget: float) -> Integers:
    """From the `least` options up, put bytes where they buy the most, then hand out what is left, worst
    first.
    """
    values = np.where(np.arange(menu.sizes.shape[1]) >= least[:, None], menu.values, -np.inf)
    _, choice = _highest(
        lambda cheapness: (values - menu.sizes * np.exp(-cheapness)).argmax(axis=1), -8, 35, menu, budget
    )
    spare = budget - menu.size(choice)
    for image in np.argsort(menu.values[np.arange(len(choice)), choice]):
        sizes, before = menu.sizes[image], choice[image]
        affordable = sizes[np.searchsorted(sizes, sizes[before] + max(spare, 0), side="right") - 1]
        choice[image] = np.searchsorted(sizes, affordable)
        spare -= affordable - sizes[before]
    return choice


def _highest(
    choose: Callable[[float], Integers], low: float, high: float, menu: Menu, budget: float
) -> tuple[float, Integers]:
    """Bisect for the highest setting whose choice fits."""
    if menu.size(choice := choose(high)) <= budget:
        return high, choice
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if menu.size(choose(middle)) <= budget else (low, middle)
    return low, choose(low)
