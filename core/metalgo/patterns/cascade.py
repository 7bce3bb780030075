"""Primary, gate and fallback."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

import numpy as np

from metalgo.arrays import Objects
from metalgo.engines import failed
from metalgo.errors import UsageError
from metalgo.patterns.base import Pattern

if TYPE_CHECKING:
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class Cascade(Pattern):
    """Accept a member's output if its confidence is at least `least`, and pass the other items to the next.

    The task's `confidence(outputs)` method says how sure an output is. The last member needs no confidence,
    and where it fails the latest answer stands.
    """

    _: KW_ONLY
    name: str = "cascade"
    least: float = 0.9

    def __call__(self, items: Batch, run: Run) -> Objects:
        if (confidence := getattr(run.task, "confidence", None)) is None:
            raise UsageError("A cascade needs a task with a confidence method; choose another pattern.")
        outputs, pending = run.ask(self.members[0], items), np.arange(len(items))
        for member in self.members[1:]:
            sure = ~failed(outputs[pending])
            sure[sure] = confidence(outputs[pending[sure]]) >= self.least
            pending = pending[~sure]
            said = run.ask(member, items[pending])
            better = ~failed(said) | failed(outputs[pending])
            outputs[pending[better]] = said[better]
        return outputs
