"""The logarithmic opinion pool."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Integers
from metalgo.errors import UsageError
from metalgo.patterns.base import Fusion, case_weights
from metalgo.tasks.classification import Classification

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.task import Slots

_DOUBT = 0.0005  # added to each score, so that no member has a veto
_RESTRAINT = 0.1  # keeps the power of a flawless member finite
_LEAST_POWER = 1e-6  # leaves a useless member able to answer when the others fail


@dataclass(frozen=True, eq=False)
class LogPool(Fusion):
    """Multiply the members' class scores, each raised to a learned power (Genest and Zidek, 1986).

    The powers are fitted to the log-loss, which is steadier than a count of errors and makes the result
    calibrated. We first find the power that calibrates each member alone, and draw the members' shares
    towards equal by `shrinkage`, which matters less as cases grow many. A pool of one member calibrates it.
    The share of a member that fails goes to the others. Ties go to the greater summed score, then to class
    order.

    >>> from metalgo import Run, Scores, fit
    >>> def timid(n):
    ...     return {n % 2: 0.6, 1 - n % 2: 0.4}
    >>> cases = [(n, n % 2 if n < 90 else 1 - n % 2) for n in range(100)]
    >>> pool = fit(LogPool([timid]), cases, task=Scores([0, 1]))
    >>> Run([1], Scores([0, 1])).result(pool)[0].round(1).tolist()
    [0.1, 0.9]
    """

    _: KW_ONLY
    name: str = "log-pool"
    shrinkage: float = 2.0
    powers_: Floats | None = None

    def score(self, slots: Slots) -> Floats:
        powers = self._learned(self.powers_)
        heard = ~np.isnan(slots.confidence) @ powers
        evidence = _opinions(slots) @ powers * powers.sum() / np.maximum(heard, _LEAST_POWER)
        return np.exp(_log_shares(evidence, slots.item))

    def fit(self, evidence: Evidence) -> Self:
        task = evidence.run.task
        if not isinstance(task, Classification):
            raise UsageError(f"The pattern {self.name!r} needs a task of classes; choose another pattern.")
        slots = task.align(evidence.items, [evidence.trial(member).outputs for member in self.members])
        credit = task.targets(evidence.items, slots, evidence.truths) * case_weights(evidence)[slots.item]
        opinions = _opinions(slots)
        alone = np.concatenate([_powers(column[:, None], slots.item, credit, 0) for column in opinions.T])
        shares = _powers(opinions * alone, slots.item, credit, self.shrinkage)
        return replace(super().fit(evidence), powers_=np.maximum(alone * shares, _LEAST_POWER))


def _opinions(slots: Slots) -> Floats:
    """Log scores as (candidates, members). A member that abstains gives all of an item's candidates 0."""
    opinions: Floats = np.nan_to_num(np.log(slots.confidence + _DOUBT))
    return opinions


def _log_shares(evidence: Floats, item: Integers) -> Floats:
    """The log-softmax within each item."""
    top = np.full(item.max(initial=0) + 1, -np.inf)
    np.maximum.at(top, item, evidence)
    behind = evidence - top[item]
    shares: Floats = behind - np.log(np.bincount(item, np.exp(behind))[item])
    return shares


def _powers(opinions: Floats, item: Integers, credit: Floats, shrinkage: float) -> Floats:
    """The powers, none negative, of least penalised log-loss. `credit` weighs each right candidate."""
    from scipy.optimize import minimize

    count, at_stake = opinions.shape[1], np.bincount(item, credit)[item]

    def loss(powers: Floats) -> tuple[float, Floats]:
        log_shares, uneven = _log_shares(opinions @ powers, item), powers - powers.mean()
        pull = shrinkage * uneven + _RESTRAINT * powers
        slope = (at_stake * np.exp(log_shares) - credit) @ opinions
        return float(pull @ powers - credit @ log_shares), slope + 2 * pull

    start, bounds = np.full(count, 1 / count), [(0, None)] * count
    powers: Floats = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    return powers
