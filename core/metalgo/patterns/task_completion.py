"""Proof by Task Completion."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from metalgo.architect.ground_truth import GroundTruth
from metalgo.arrays import Objects
from metalgo.engines import attempt, failed
from metalgo.patterns.base import Pattern, first_answer
from metalgo.run import Batch, Run

if TYPE_CHECKING:
    from metalgo.task import Task


@dataclass(frozen=True, eq=False)
class ProofByTaskCompletion(Pattern):
    """Take an output that works downstream for the truth, and learn from it.

    The definition is recalled from Simske's books, unchecked. `proof(item, output)` says whether the task
    was completed: a checksum holds, a total adds up. The answer is the first member's that is proven, or
    else the first that there is. A proof that raises has failed. Since a wrong output can pass by chance, we
    give proven cases a `trust` of a half.

    >>> system = ProofByTaskCompletion([str.lower, str.upper], proof=lambda _, code: code in {"AB", "CD"})
    >>> [case.truth for case in system.proven(["ab", "xy"]).cases]
    ['AB']
    """

    _: KW_ONLY
    proof: Callable[[Any, Any], bool]
    name: str = "proof-by-task-completion"
    trust: float = 0.5

    def __call__(self, items: Batch, run: Run) -> Objects:
        proven = self._proven(items, run)
        outputs, unproven = np.empty(len(items), object), np.ones(len(items), bool)
        for index, output in proven.items():
            outputs[index], unproven[index] = output, False
        outputs[unproven] = first_answer(self.members, items[unproven], run)
        return outputs

    def proven(
        self, items: Iterable[Any], task: Task | None = None, *, date: datetime.date | None = None
    ) -> GroundTruth:
        """Label those of the `items` for which some member's output is proven."""
        run = Run(items, task)
        found = sorted(self._proven(run.items, run).items())
        cases = [(run.items.source[index], output) for index, output in found]
        return GroundTruth().adding(cases, trust=self.trust, date=date)

    def refitted(
        self, items: Iterable[Any], task: Task | None = None, *, known: GroundTruth | None = None
    ) -> Self:
        """Return a copy whose member patterns are fitted afresh on the `known` cases and the proven items."""
        truth = self.proven(items, task) if known is None else known + self.proven(items, task)
        if not truth:
            return self
        evidence = truth.evidence(self.members, task)
        return replace(self, members=[m.fit(evidence) if isinstance(m, Pattern) else m for m in self.members])

    def _proven(self, items: Batch, run: Run) -> dict[int, Any]:
        """The first proven output of each item that has one, by its index."""
        proven: dict[int, Any] = {}
        for member in self.members:
            pending = np.array([index for index in range(len(items)) if index not in proven], int)
            said = run.ask(member, items[pending])
            answered = pending[~failed(said)]
            for index, item, output in zip(answered, items[answered], said[~failed(said)], strict=True):
                if attempt(self.name, self._holds, item, output) is True:
                    proven[int(index)] = output
        return proven

    def _holds(self, item: Any, output: Any) -> bool:
        return bool(self.proof(item, output))
