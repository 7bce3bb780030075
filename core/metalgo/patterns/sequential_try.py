"""Sequential Try."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from metalgo.arrays import Mask, Objects
from metalgo.combine.weights import smoothed_accuracy
from metalgo.engines import Engine, Failure, as_engine
from metalgo.patterns.base import Pattern, learns

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


class Try(NamedTuple):
    engine: Engine
    output: Any


@dataclass(frozen=True)
class Exhausted(Failure):
    """No try was accepted."""

    tries: Sequence[Try] = field(compare=False)


@dataclass(frozen=True, eq=False)
class SequentialTry(Pattern):
    """Run the members in turn, and return the first output that `accept(item, output)` passes (Simske, 2015).

    Fitting puts the members in order of success rate over cost, unless `keep_order`. When they are used up,
    `propose(item, tries)` may name further engines, one at a time, until it returns None or `max_tries` is
    reached. An item that nothing satisfies gets `Exhausted`, which holds its tries.

    >>> from metalgo import Run
    >>> Run(["7", "7.5"]).result(SequentialTry([int, float]))
    [7, 7.5]
    """

    _: KW_ONLY
    name: str = "sequential-try"
    accept: Callable[[Any, Any], bool] | None = None
    propose: Callable[[Any, Sequence[Try]], Engine | None] | None = None
    max_tries: int = 100
    keep_order: bool = False

    def __call__(self, items: Batch, run: Run) -> Objects:
        outputs, pending = np.empty(len(items), object), np.arange(len(items))
        rejected: dict[int, list[Try]] = {}
        for member in self.members:
            outputs[pending] = run.ask(member, items[pending])
            pending = pending[~self._accepted(items[pending], outputs[pending])]
            for index in pending.tolist():
                rejected.setdefault(index, []).append(Try(member, outputs[index]))
        for index in pending.tolist():
            outputs[index] = self._follow_proposals(items[index : index + 1], run, rejected[index])
        return outputs

    def fit(self, evidence: Evidence) -> Self:
        def promise(member: Engine) -> float:
            trial = evidence.trial(member)
            refused = (~self._accepted(evidence.items, trial.outputs)).sum()
            return smoothed_accuracy(refused, len(evidence)) / max(float(trial.seconds.sum()), 1e-12)

        order = self.members if self.keep_order else sorted(self.members, key=promise, reverse=True)
        return replace(self, members=[evidence.fitted(member) for member in order], keep_order=True)

    @property
    def learns(self) -> bool:
        return not self.keep_order or any(map(learns, self.members))

    def _accepted(self, items: Batch, outputs: Objects) -> Mask:
        verdicts = (
            not isinstance(output, Failure) and (self.accept is None or self.accept(item, output))
            for item, output in zip(items, outputs, strict=True)
        )
        return np.fromiter(verdicts, bool, len(items))

    def _follow_proposals(self, single: Batch, run: Run, tries: list[Try]) -> Any:
        (item,) = single
        while self.propose and len(tries) < self.max_tries and (proposal := self.propose(item, tries)):
            proposal = as_engine(proposal)
            outputs = run.ask(proposal, single)
            if self._accepted(single, outputs)[0]:
                return outputs[0]
            tries.append(Try(proposal, outputs[0]))
        return Exhausted(self.name, f"none of {len(tries)} tries was accepted", tries)
