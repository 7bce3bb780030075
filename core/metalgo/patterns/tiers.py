"""Learned categories for Predictive Selection."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Objects, objects
from metalgo.engines import Engine
from metalgo.errors import InputError
from metalgo.models import Logistic
from metalgo.patterns.base import Pattern

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run

_MIN_CASES = 25  # of items with errors, and of items without


@dataclass(frozen=True, eq=False)
class RiskTiers(Pattern):
    """Sort items into `tiers` by the chance that the members get them wrong, without running the members.

    `features` is a cheap engine that gives each item a row of numbers, from which a logistic model predicts
    that chance. `limits` are the chances at which each later tier begins. An item whose features hold NaN
    goes to the tier `unrated`. Where the evidence has too few errors to learn from, the `prior` model stays.
    """

    _: KW_ONLY
    features: Engine
    name: str = "tiers"
    tiers: Sequence[str] = ("low", "medium", "high")
    limits: Sequence[float] = (0.02, 0.2)
    unrated: str = "unrated"
    prior: Logistic | None = None
    model_: Logistic | None = None

    def __call__(self, items: Batch, run: Run) -> Objects:
        risk = self._learned(self.model_)(self._table(items, run))
        tier = np.where(np.isnan(risk), len(self.tiers), np.searchsorted(self.limits, risk))
        names: Objects = objects([*self.tiers, self.unrated])[tier]
        return names

    def fit(self, evidence: Evidence) -> Self:
        table = self._table(evidence.items, evidence.run)
        losses = [evidence.trial(member).losses for member in self.members]
        wrong = np.mean([loss.errors > 0 for loss in losses], axis=0)
        rated = ~np.isnan(table).any(axis=1) & ((losses[0].out_of > 0) | (wrong > 0))
        table, wrong = table[rated], wrong[rated]
        if min(wrong.sum(), (1 - wrong).sum()) >= _MIN_CASES:
            return replace(super().fit(evidence), prior=None, model_=Logistic.fit(table, wrong))
        if self.prior is None:
            raise InputError(
                f"Tiers need {_MIN_CASES} items with errors and as many without; "
                f"got {wrong.sum():.0f} with errors in {len(wrong)}. Add labelled cases."
            )
        return replace(super().fit(evidence), prior=None, model_=self.prior)

    @property
    def parts(self) -> Sequence[Engine]:
        return (self.features, *self.members)

    def _table(self, items: Batch, run: Run) -> Floats:
        return np.array(run.ask(self.features, items).tolist(), float)
