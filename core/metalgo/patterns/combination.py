"""Combination by a fixed rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from metalgo.arrays import Floats
from metalgo.combine.rules import ORDER_RULES, RULES, WEIGHTED_RULES, borda_points
from metalgo.combine.weights import checked_weights
from metalgo.errors import UsageError
from metalgo.patterns.base import Fusion

if TYPE_CHECKING:
    from metalgo.task import Slots


@dataclass(frozen=True, eq=False)
class Combination(Fusion):
    """Combine the members' scores by a `rule`: sum, product, min, max, median or borda.

    The rules are recalled from Kittler and others (1998). The first two and the last take `weights`; Borda
    ranks all of an item's candidates, so it suits labels, rankings and scores. Ties go to the greater summed
    score, then to class order. There is nothing to fit.

    >>> from metalgo import Run, Scores, engine
    >>> members = [engine(lambda _, p=p: [p, 1 - p], name=str(p)) for p in (0.6, 0.7, 0.05)]
    >>> Run([None], Scores("AB")).result(Combination(members, rule="sum"))[0].round(2).tolist()
    [0.45, 0.55]
    """

    _: KW_ONLY
    rule: str = "sum"
    name: str = ""
    weights: Sequence[float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rule not in RULES:
            raise UsageError(f"Unknown rule {self.rule!r}; choose from {', '.join(RULES)}.")
        if self.weights is not None and self.rule not in WEIGHTED_RULES:
            raise UsageError(f"The {self.rule} rule takes no weights; {', '.join(WEIGHTED_RULES)} do.")
        if not self.name:
            object.__setattr__(self, "name", "borda" if self.rule == "borda" else f"{self.rule}-rule")

    def score(self, slots: Slots) -> Floats:
        if self.rule in ORDER_RULES:
            return ORDER_RULES[self.rule](slots.confidence)
        scores = borda_points(slots.confidence, slots.item) if self.rule == "borda" else slots.confidence
        weights = None if self.weights is None else checked_weights(self.weights, len(self.members))
        return WEIGHTED_RULES[self.rule](scores, weights)
