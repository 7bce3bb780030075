"""Evidence: labelled cases with recorded outputs, on which patterns are fitted and tried."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from metalgo.arrays import Floats, Integers, Mask, Objects, objects
from metalgo.engines import Engine
from metalgo.errors import InputError, UsageError
from metalgo.evaluate import cache
from metalgo.evaluate.observation import Observation
from metalgo.patterns.base import Pattern, learns
from metalgo.run import Batch, Run
from metalgo.task import Losses, Task
from metalgo.trace import Trace


@dataclass(frozen=True, eq=False)
class Trial:
    """How a system did on cases that it did not learn from. `costs` has each engine's seconds an item."""

    evidence: Evidence
    outputs: Objects
    costs: dict[str, Floats]
    whole: Trial | None = None  # the trial that this one is a part of

    @property
    def seconds(self) -> Floats:
        return self.seconds_after(None)

    def seconds_after(self, earlier: Trial | None) -> Floats:
        """The time an item, leaving out the engines that an `earlier` trial has already run on it."""
        paid = earlier.costs if earlier else {}
        return sum(
            (cost * (paid.get(name, 0) == 0) for name, cost in self.costs.items()),
            np.zeros(len(self.outputs)),
        )

    @cached_property
    def losses(self) -> Losses:
        if self.whole:
            return self.whole.losses[self.evidence.items.positions]
        losses = self.evidence.run.task.loss(self.evidence.items, self.outputs, self.evidence.truths)
        if (weights := self.evidence.weights) is None:
            return losses
        counts: dict[str, Floats] = {name: values * weights for name, values in losses.counts.items()}
        return Losses(losses.errors * weights, losses.out_of * weights, counts)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Cases to fit and try patterns on. `groups` numbers the patient, book or image that each belongs to.

    A group is never split between fitting and trying. If there is only one, it is cut into blocks.
    `weights` say how much each case counts, 1 being a whole case.
    """

    run: Run
    items: Batch
    truths: Objects
    groups: Integers
    fold_count: int = 5
    whole: Evidence | None = None
    weights: Floats | None = None
    # Keyed by identity; each entry holds its engine, so that the identity cannot be reused.
    _fitted: dict[int, tuple[Engine, Engine]] = field(default_factory=dict, repr=False)
    _trials: dict[int, tuple[Engine, Trial]] = field(default_factory=dict, repr=False)

    @classmethod
    def gather(
        cls,
        observations: Iterable[Observation],
        task: Task | None = None,
        *,
        folds: int = 5,
        weights: ArrayLike | None = None,
    ) -> Evidence:
        parts = list(observations)
        if not sum(len(part.truths) for part in parts):
            raise InputError("There are no labelled cases; give at least one.")
        cache.trim()
        run = Run(np.concatenate([part.items for part in parts]), task)
        run.records.update(Trace.join([part.records for part in parts], [len(part.truths) for part in parts]))
        numbers: dict[object, int] = {}
        groups = np.array(
            [numbers.setdefault(group, len(numbers)) for part in parts for group in part.groups]
        )
        if weights is not None:
            weights = np.asarray(weights, float)
            if weights.shape != groups.shape or not (np.isfinite(weights) & (weights >= 0)).all():
                raise UsageError(
                    f"Give a weight of 0 or more for each of the {len(groups)} cases; got {weights}."
                )
        truths = objects(np.concatenate([part.truths for part in parts]))
        return cls(run, run.items, truths, groups, folds, weights=weights)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, kept: Mask) -> Evidence:
        if kept.all():
            return self
        inner_folds = min(self.fold_count, 3)  # nesting multiplies the number of fits
        weights = None if self.weights is None else self.weights[kept]
        return Evidence(
            self.run,
            self.items[kept],
            self.truths[kept],
            self.groups[kept],
            inner_folds,
            self.whole or self,
            weights,
        )

    def fitted(self, engine: Engine) -> Engine:
        """Return `engine` fitted on all these cases, or as it is if it has nothing to learn."""
        if not (isinstance(engine, Pattern) and engine.learns):
            return engine
        if id(engine) not in self._fitted:
            self._fitted[id(engine)] = engine, engine.fit(self)
        return self._fitted[id(engine)][1]

    def trial(self, engine: Engine) -> Trial:
        """Try `engine` on every case. One that learns is fitted, for each fold, on the other folds."""
        if id(engine) not in self._trials:
            self._trials[id(engine)] = engine, self._try(engine)
        return self._trials[id(engine)][1]

    @cached_property
    def folds(self) -> list[tuple[Evidence, Mask]]:
        """For each fold, the evidence to fit on and the cases to try."""
        if len(self) == 1:
            return [(self, np.ones(1, bool))]
        _, unit, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        if len(sizes) == 1:
            fold = np.arange(len(self)) * min(self.fold_count, len(self)) // len(self)
        else:
            # Dealing groups out by size evens the folds; shuffling first breaks any period in their order.
            shuffled = np.random.default_rng(0).permutation(len(sizes))
            fold = np.argsort(shuffled[np.argsort(-sizes[shuffled], kind="stable")])[unit] % self.fold_count
        return [(self[fold != number], fold == number) for number in np.unique(fold)]

    def _try(self, engine: Engine) -> Trial:
        if learns(engine):
            return self._replay([(rest.fitted(engine), held_out) for rest, held_out in self.folds])
        if self.whole is None or (isinstance(engine, Pattern) and id(engine) not in self.whole._trials):
            return self._replay([(engine, np.ones(len(self), bool))])
        whole, part = self.whole.trial(engine), self.items.positions
        return Trial(
            self, whole.outputs[part], {name: cost[part] for name, cost in whole.costs.items()}, whole
        )

    def _replay(self, shares: Sequence[tuple[Engine, Mask]]) -> Trial:
        run, outputs = self.run.replay(), np.empty(len(self), object)
        for engine, share in shares:
            outputs[share] = run.ask(engine, self.items[share])
        return Trial(
            self, outputs, {name: record.seconds[self.items.positions] for name, record in run.trace.items()}
        )
