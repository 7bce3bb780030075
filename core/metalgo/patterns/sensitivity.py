"""Sensitivity Analysis."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from metalgo.arrays import Objects
from metalgo.errors import UsageError
from metalgo.evaluate.intervals import beyond_noise
from metalgo.patterns.base import Pattern, first_answer, with_stand_ins
from metalgo.patterns.voting import WeightedVoting

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class SensitivityAnalysis(Pattern):
    """Drop the engines that a pattern can do without, and put a setting on a plateau.

    Simske (2015) only names this pattern; the rules are our choice. It analyses its one member, if that is a
    pattern, and otherwise a weighted vote of its members. The pattern's option `setting` gets that of the
    ordered `values` at which the worst held-out error, of itself and its neighbours, is least. Engines are
    then dropped one at a time, the least missed first, while error stays within noise of the whole pattern's.

    The findings stay with the fitted copy: `errors_` has the error at each value, `without_` the error that
    leaving out each engine adds, and `dropped_` the names of those that went. These run only where the
    reduced pattern, `members[0]`, fails.

    >>> from metalgo import fit
    >>> system = fit(SensitivityAnalysis([str.upper, str.lower]), [(c, c.upper()) for c in "abcdef"])
    >>> system.without_, system.dropped_
    ({'upper': 1.0, 'lower': 0.0}, ['lower'])
    """

    _: KW_ONLY
    name: str = "sensitivity-analysis"
    setting: str | None = None
    values: Sequence[Any] = ()
    errors_: Sequence[float] | None = None
    without_: Mapping[str, float] | None = None
    dropped_: Sequence[str] | None = None

    def __call__(self, items: Batch, run: Run) -> Objects:
        self._learned(self.dropped_)
        return first_answer(self.members, items, run)

    def fit(self, evidence: Evidence) -> Self:
        variants = self._variants()
        errors = [evidence.trial(variant).losses.rate for variant in variants]
        kept = variants[_plateau(errors)]
        whole = evidence.trial(kept).losses
        without = {name: evidence.trial(rest).losses.rate - whole.rate for name, rest in _reduced(kept)}

        dropped = []
        while options := [(name, rest, evidence.trial(rest)) for name, rest in _reduced(kept)]:
            options.reverse()  # of equals, the last goes
            name, rest, trial = min(options, key=lambda o: (o[2].losses.errors.sum(), o[2].seconds.sum()))
            if beyond_noise(trial.losses.errors - whole.errors, evidence.groups):
                break
            kept = rest
            dropped.append(name)
        members = with_stand_ins(evidence.fitted(kept), variants[0].members, evidence)
        return replace(self, members=members, errors_=errors, without_=without, dropped_=dropped)

    def _variants(self) -> list[Pattern]:
        first, *others = self.members
        subject = first if isinstance(first, Pattern) and not others else WeightedVoting(self.members)
        if self.setting is None:
            return [_unfitted(subject)]
        if self.setting not in {field.name for field in fields(subject)} or not len(self.values):
            raise UsageError(
                f"Give an option of {type(subject).__name__} and the values to try; "
                f"got {self.setting!r} and {self.values}."
            )
        return [_unfitted(subject, **{self.setting: value}) for value in self.values]


def _plateau(errors: Sequence[float]) -> int:
    """Return the place whose worst neighbour is best. Ties go to the lesser error."""
    return int(np.lexsort((errors, [max(errors[max(n - 1, 0) : n + 2]) for n in range(len(errors))]))[0])


def _reduced(pattern: Pattern) -> list[tuple[str, Pattern]]:
    """Return each member's name with the pattern that lacks it, and its weight if weights were given."""
    lists = {
        name: each for name in ("members", "weights") if (each := getattr(pattern, name, None)) is not None
    }
    return [
        (member.name, _unfitted(pattern, **{name: [*old[:n], *old[n + 1 :]] for name, old in lists.items()}))
        for n, member in enumerate(pattern.members)
        if len(pattern.members) > 1
    ]


def _unfitted(pattern: Pattern, **changes: Any) -> Pattern:
    forgotten: dict[str, Any] = {field.name: None for field in fields(pattern) if field.name.endswith("_")}
    return replace(pattern, **forgotten | changes)
