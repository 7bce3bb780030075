"""The best engine, for as long as it is confident."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from metalgo.arrays import Mask, Objects
from metalgo.engines import Engine, failed
from metalgo.patterns.base import best_first, first_answer
from metalgo.patterns.cascade import FittedGate
from metalgo.patterns.confusion import WeightedConfusionMatrix

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run
    from metalgo.task import Task


@dataclass(frozen=True, eq=False)
class DifferentialConfidence(FittedGate):
    """Accept the best member if its margin is at least `least`; otherwise the second best, if its is larger.

    This is Simske's Best Engine with Differential Confidence or Second Best Engine, as recalled, not checked.
    Equal margins go to the best member, and the others stand in where both fail. Fitting puts the members
    best first; given `least`, it also runs unfitted, in the order given.

    >>> from metalgo import Run, Scores, engine
    >>> members = [engine(lambda p: [p, 1 - p], name="best"), engine(lambda _: "B", name="second")]
    >>> Run([0.875, 0.625], Scores("AB")).result(DifferentialConfidence(members, least=0.5))
    [[0.875, 0.125], 'B']
    """

    gauge: ClassVar[str] = "margin"

    _: KW_ONLY
    name: str = "differential-confidence"

    @property
    def fallbacks(self) -> Sequence[Engine]:
        return self.members[1:2]

    def __call__(self, items: Batch, run: Run) -> Objects:
        outputs = super().__call__(items, run)
        if stand_ins := self.members[2:]:
            lost = failed(outputs)
            outputs[lost] = first_answer(stand_ins, items[lost], run)
        return outputs

    def fit(self, evidence: Evidence) -> Self:
        ranked = best_first(self.members, evidence)
        best, second = (evidence.trial(member).outputs for member in (ranked[0], ranked[:2][-1]))
        members = [evidence.fitted(member) for member in ranked]
        return replace(self, members=members, least_=self._best_least(evidence, best, second))

    def _overrules(self, held: Objects, said: Objects, task: Task) -> Mask:
        return np.asarray(self._sureness(said, task) > self._sureness(held, task) + 1e-9)


@dataclass(frozen=True, eq=False)
class AbsoluteConfidence(FittedGate):
    """Accept the best member if its top score is at least `least`; otherwise run and weigh them all.

    This is Simske's Best Engine with Absolute Confidence or Weighted Confusion Matrix, as recalled, not
    checked. Fitting puts the members best first. Ties are as for `WeightedConfusionMatrix`. Bare labels are
    all equally sure, so with them the fitted gate passes everything or nothing.

    >>> from metalgo import Run, engine, fit
    >>> members = [engine(lambda n: 0, name="zero"), engine(lambda n: n % 2, name="parity")]
    >>> run = Run([7])
    >>> run.result(fit(AbsoluteConfidence(members), [(n, n % 2) for n in range(10)])), "zero" in run.trace
    ([1], False)
    """

    _: KW_ONLY
    name: str = "absolute-confidence"
    fallback_: WeightedConfusionMatrix | None = None

    @property
    def fallbacks(self) -> Sequence[Engine]:
        return [self._learned(self.fallback_)]

    def fit(self, evidence: Evidence) -> Self:
        fallback = WeightedConfusionMatrix(best_first(self.members, evidence))
        best, fused = (evidence.trial(engine).outputs for engine in (fallback.members[0], fallback))
        fitted, least = fallback.fit(evidence), self._best_least(evidence, best, fused)
        return replace(self, members=fitted.members, fallback_=fitted, least_=least)
