"""Confusion Matrix with Output Space Transformation."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats
from metalgo.combine.rules import sharpened, sum_rule
from metalgo.patterns.confusion import ConfusionMatrix

if TYPE_CHECKING:
    from metalgo.task import Slots

_POWERS = (1.0, 1 / 2, 2.0, 1 / 4, 4.0, 1 / 8, 8.0)  # the mildest first, so that it wins a tie


@dataclass(frozen=True, eq=False)
class OutputSpaceTransformation(ConfusionMatrix):
    """Make the members' scores comparable, then add them as `ConfusionMatrix` does (Simske, 2015).

    Our transformation raises a member's scores to a power and scales them to sum to 1, which tempers a brash
    member and emboldens a timid one. Each power in turn, from 1/8 to 8, is fitted to the squared error of
    the combined scores, which is steadier than a count of errors. Ties are as for `ConfusionMatrix`.

    >>> from metalgo import Scores, fit
    >>> def timid(n):
    ...     return {n % 2: 0.6, 1 - n % 2: 0.4}
    >>> cases = [(n, n % 2) for n in range(10)]
    >>> fit(OutputSpaceTransformation([timid]), cases, task=Scores([0, 1])).powers_.tolist()
    [8.0]
    """

    _: KW_ONLY
    name: str = "output-space-transformation"
    powers_: Floats | None = None

    def score(self, slots: Slots) -> Floats:
        columns = zip(self.beliefs(slots).T, self._learned(self.powers_), strict=True)
        transformed = [_transformed(column, power, slots) for column, power in columns]
        return sum_rule(np.column_stack(transformed), self.member_weights)

    def _taught(self, slots: Slots, targets: Floats, counts: Floats) -> Self:
        taught = super()._taught(slots, targets, counts)
        beliefs, weights, powers = taught.beliefs(slots), taught.member_weights, []
        for member, column in enumerate(beliefs.T.copy()):
            options, errors = [_transformed(column, power, slots) for power in _POWERS], []
            for option in options:
                beliefs[:, member] = option
                errors.append(np.nansum(counts * (sum_rule(beliefs, weights) - targets) ** 2))
            best = int(np.argmin(np.round(errors, 6)))
            beliefs[:, member] = options[best]
            powers.append(_POWERS[best])
        return replace(taught, powers_=np.array(powers))


def _transformed(beliefs: Floats, power: float, slots: Slots) -> Floats:
    # Only a task with class scores promises that an item's candidates are all the rivals for one slot.
    return sharpened(beliefs, power, None if slots.scored is None else slots.item)
