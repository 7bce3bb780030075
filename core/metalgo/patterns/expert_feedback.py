"""Expert Feedback."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from metalgo.architect.ground_truth import GroundTruth
from metalgo.arrays import Floats, Mask, Objects
from metalgo.combine.votes import vote_share
from metalgo.engines import Engine, as_engine, failed
from metalgo.errors import UsageError
from metalgo.patterns.base import Pattern
from metalgo.patterns.voting import Voting

if TYPE_CHECKING:
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class ExpertFeedback(Pattern):
    """Let the members vote, and put the most doubtful items to an `expert`, at most `budget` in a run.

    The definition is recalled from Simske's books, unchecked. The expert is an engine or a function of an
    item: a person's prompt, or a rule set. It is asked first where there is no output or where
    `rule(item, output)` is false, then where confidence is under `least`, the least sure first. Confidence is
    the members' agreement or, for a lone member, what the task says. Where the expert fails, the vote stands.

    >>> from metalgo import Run
    >>> system, run = ExpertFeedback([str.lower, str.upper], expert=str.title, budget=1), Run(["7", "ab"])
    >>> run.result(system), [case.item for case in system.corrections(run).cases]
    (['7', 'Ab'], ['ab'])
    """

    _: KW_ONLY
    expert: Engine  # not among the `parts`, which are run on every labelled case
    name: str = "expert-feedback"
    budget: int = 10
    least: float = 0.9
    rule: Callable[[Any, Any], bool] | None = None
    trust: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "expert", as_engine(self.expert))
        if self.budget < 0:
            raise UsageError(f"A budget is a number of queries, 0 or more; got {self.budget}.")

    def __call__(self, items: Batch, run: Run) -> Objects:
        outputs = run.ask(Voting(self.members) if self.members[1:] else self.members[0], items)
        sound = ~failed(outputs)
        if self.rule:
            sound[sound] = [self.rule(*pair) for pair in zip(items[sound], outputs[sound], strict=True)]
        confidence = np.full(len(items), -np.inf)
        if sound.any():
            confidence[sound] = self._confidence(items[sound], run, outputs[sound])

        asked = self._asked(run)
        doubtful = np.argsort(confidence, kind="stable")[: (confidence < self.least).sum()]
        is_new = ~asked[items.positions[doubtful]]
        queries = np.sort(doubtful[~is_new | (np.cumsum(is_new) <= self.budget - asked.sum())])
        said = run.ask(self.expert, items[queries])
        outputs[queries[~failed(said)]] = said[~failed(said)]
        return outputs

    def corrections(self, run: Run, *, date: datetime.date | None = None) -> GroundTruth:
        """Collect what the expert answered in `run`, without asking again."""
        items = run.items[self._asked(run)]
        said = run.ask(self.expert, items)
        cases = zip(items[~failed(said)], said[~failed(said)], strict=True)
        return GroundTruth().adding(cases, trust=self.trust, date=date)

    def _asked(self, run: Run) -> Mask:
        record = run.trace.get(self.expert.name)
        return np.zeros(len(run.items), bool) if record is None else record.ran

    def _confidence(self, items: Batch, run: Run, outputs: Objects) -> Floats:
        if not self.members[1:] and hasattr(run.task, "confidence"):
            stated: Floats = run.task.confidence(outputs)
            return stated
        slots = run.task.align(items, [run.ask(member, items) for member in self.members])
        share, agreement = vote_share(slots.votes, np.ones(len(self.members))), np.ones(len(items))
        np.minimum.at(agreement, slots.item, np.maximum(share, 1 - share))  # for or against
        return agreement
