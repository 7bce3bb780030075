"""A majority, or else a fallback."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Objects
from metalgo.engines import Engine, Failure
from metalgo.patterns.base import best_first, learns
from metalgo.patterns.cascade import Gated
from metalgo.patterns.confusion import WeightedConfusionMatrix
from metalgo.tasks.labels import encode

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class Majority(Gated):
    """A gate whose primary is the label that more than half of the members back, failures not counted.

    Members are asked in order, until a label has a majority or none can get one. The answer is the output of
    the first member that backs it.
    """

    def _primary(self, items: Batch, run: Run) -> Objects:
        decisions, size = self._task_method(run.task, "decisions"), len(self.members)
        outputs = np.full(len(items), Failure("quorum", "no label has a majority"), object)
        said, labels = np.empty((2, size, len(items)), object)
        pending = np.arange(len(items))
        for turn, member in enumerate(self.members):
            said[turn, pending] = run.ask(member, items[pending])
            labels[turn, pending] = decisions(said[turn, pending])
            if 2 * (turn + 1) <= size:
                continue
            codes = encode(labels[: turn + 1, pending])[0]
            backers = np.array([((codes == own) & (own >= 0)).sum(axis=0) for own in codes])
            lead, half = backers.max(axis=0), (size - (codes < 0).sum(axis=0)) / 2
            won = lead > half
            outputs[pending[won]] = said[backers.argmax(axis=0)[won], pending[won]]
            pending = pending[~won & (lead + size - turn - 1 > half)]
        return outputs


@dataclass(frozen=True, eq=False)
class MajorityOrBestEngine(Majority):
    """Return the label that more than half of the members back, or else the best member's.

    This is Simske's Majority Voting or Best Engine, as recalled, not checked. An even split is no majority.
    We stop asking once the vote is settled. Fitting puts the members best first, unless `keep_order`;
    it also runs unfitted, in the order given.

    >>> from metalgo import Run
    >>> Run(["Anna", "Straße"]).result(MajorityOrBestEngine([str.upper, str.lower, str.casefold]))
    ['anna', 'STRASSE']
    """

    _: KW_ONLY
    name: str = "majority-or-best-engine"
    keep_order: bool = False

    @property
    def fallbacks(self) -> Sequence[Engine]:
        return self.members

    def fit(self, evidence: Evidence) -> Self:
        order = self.members if self.keep_order else best_first(self.members, evidence)
        return replace(self, members=[evidence.fitted(member) for member in order], keep_order=True)

    @property
    def learns(self) -> bool:
        return not self.keep_order or any(map(learns, self.members))


@dataclass(frozen=True, eq=False)
class MajorityOrConfusionMatrix(Majority):
    """Return the label that more than half of the members back, or else weigh them all.

    This is Simske's Majority Voting or Weighted Confusion Matrix, as recalled, not checked. An even split is
    no majority, and other ties are as for `WeightedConfusionMatrix`. We ask the best members first, and stop
    once there is a majority.

    >>> from metalgo import Run, engine, fit
    >>> members = [engine(lambda n: 0, name="zero"), engine(lambda n: n % 2, name="parity")]
    >>> Run([6, 7]).result(fit(MajorityOrConfusionMatrix(members), [(n, n % 2) for n in range(10)]))
    [0, 1]
    """

    _: KW_ONLY
    name: str = "majority-or-confusion-matrix"
    fallback_: WeightedConfusionMatrix | None = None

    @property
    def fallbacks(self) -> Sequence[Engine]:
        return [self._learned(self.fallback_)]

    def fit(self, evidence: Evidence) -> Self:
        fallback = WeightedConfusionMatrix(best_first(self.members, evidence)).fit(evidence)
        return replace(self, members=fallback.members, fallback_=fallback)
