"""Learned categories for Predictive Selection."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Objects, objects
from metalgo.engines import Engine, as_engine, failed
from metalgo.errors import InputError, UsageError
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
    that chance. `limits` are the chances at which each later tier begins. An item whose features fail, or
    are not finite, goes to the tier `unrated`. With too few errors to learn from, the `prior` model stays.
    """

    _: KW_ONLY
    features: Engine
    name: str = "tiers"
    tiers: Sequence[str] = ("low", "medium", "high")
    limits: Sequence[float] = (0.02, 0.2)
    unrated: str = "unrated"
    prior: Logistic | None = None
    model_: Logistic | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "features", as_engine(self.features))
        if len(self.limits) != len(self.tiers) - 1 or (np.diff(self.limits) < 0).any():
            raise UsageError(
                f"Give {len(self.tiers) - 1} rising limits, between the tiers; got {self.limits}."
            )

    def __call__(self, items: Batch, run: Run) -> Objects:
        model, table = self._learned(self.model_), self._table(items, run)
        tier = np.full(len(items), len(self.tiers))
        if (rated := np.isfinite(table).all(axis=1)).any():
            tier[rated] = np.searchsorted(self.limits, model(table[rated]), side="right")
        names: Objects = objects([*self.tiers, self.unrated])[tier]
        return names

    def fit(self, evidence: Evidence) -> Self:
        table = self._table(evidence.items, evidence.run)
        losses = [evidence.trial(member).losses for member in self.members]
        wrong = np.mean([loss.errors > 0 for loss in losses], axis=0)
        rated = np.isfinite(table).all(axis=1) & ((losses[0].out_of > 0) | (wrong > 0))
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
        rows = run.ask(self.features, items)
        known = ~failed(rows)
        if not known.any():
            return np.full((len(items), 1), np.nan)
        values = np.array(rows[known].tolist(), float).reshape(known.sum(), -1)
        table = np.full((len(items), values.shape[1]), np.nan)
        table[known] = values
        return table
