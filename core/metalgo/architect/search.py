"""Searching the architectures for the one that suits an objective."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from metalgo.architect.catalogue import NO_GAIN, applicable, shortcuts, unfitness
from metalgo.architect.objective import Objective
from metalgo.arrays import Mask, Objects
from metalgo.engines import Engine
from metalgo.errors import UsageError
from metalgo.evaluate.evidence import Evidence
from metalgo.patterns.base import Pattern, first_answer, leaves, with_stand_ins
from metalgo.patterns.decisioner import Decisioner
from metalgo.patterns.selection import PredictiveSelection, likeliest
from metalgo.run import Batch, Run
from metalgo.tasks.labels import encode

_MOST_CASES = 12_000  # more would tell architectures apart no better than their refitting varies
_TEAMS = (3, 5)


class Findings(NamedTuple):
    """The unfitted `winner`, all that was `tried` on which `evidence`, and why each unused engine is
    `dropped`.
    """

    winner: Engine
    tried: list[Engine]
    evidence: Evidence
    dropped: dict[str, str]


def search(
    engines: Sequence[Engine],
    evidence: Evidence,
    objective: Objective,
    *,
    category: Engine | None = None,
    incumbent: Engine | None = None,
    depth: int = 2,
) -> Findings:
    """Cross-validate the engines, patterns of the best of them, and patterns of the best of those."""
    evidence = evidence[some_groups(evidence, _MOST_CASES / len(evidence))]
    unfit = {engine.name: reason for engine in engines if (reason := unfitness(engine, evidence))}
    usable = _best_first([engine for engine in engines if engine.name not in unfit] or engines, evidence)
    patterns: list[Engine] = [*applicable(usable, evidence)]
    for size in (size for size in _TEAMS if size < len(usable)):
        team = (
            pattern for pattern in applicable(usable[:size], evidence) if not isinstance(pattern, Decisioner)
        )
        patterns += [replace(pattern, name=f"{pattern.name} of the best {size}") for pattern in team]
    leaders = _best_first([*usable, *patterns], evidence)[:2] if depth > 1 else usable[:1]
    tried = [*usable, *patterns, *shortcuts(usable, leaders[0], evidence)]
    if category:
        members = list({id(system): system for system in (*usable, *leaders)}.values())
        tried.append(PredictiveSelection(members, category=category))
    if incumbent and not any(system is incumbent for system in tried):
        tried.append(incumbent)

    groups = encode(likeliest(evidence.trial(category).outputs))[0] + 1 if category else evidence.groups
    if objective.robust and len(np.unique(groups)) == len(groups):
        raise UsageError("Robustness is the error in the worst group; give the cases groups, or a category.")
    winner = objective.choose(tried, evidence, incumbent=incumbent, groups=groups)
    used = {engine.name for engine in leaves(winner)}
    return Findings(
        winner, tried, evidence, {e.name: unfit.get(e.name, NO_GAIN) for e in engines if e.name not in used}
    )


def some_groups(evidence: Evidence, share: float) -> Mask:
    """Mark about a `share` of the cases, always the same, in whole groups unless there is only one."""
    _, unit = np.unique(evidence.groups, return_inverse=True)
    if not unit.any():
        return np.arange(len(unit)) < share * len(unit)
    count = int(unit.max()) + 1
    kept = count if share >= 1 else np.clip(round(share * count), 1, count - 1)
    chosen: Mask = (np.random.default_rng(1).permutation(count) < kept)[unit]
    return chosen


def _best_first(systems: Sequence[Engine], evidence: Evidence) -> list[Engine]:
    return sorted(systems, key=lambda system: evidence.trial(system).losses.errors.sum())


@dataclass(frozen=True, eq=False)
class GeneralizedHybridization(Pattern):
    """Search patterns and nestings of patterns over the members, to `depth` 1 or 2, and become the best.

    The definition is recalled from Simske (2013), not checked. `time_limit`, `tolerance` and `robust` are
    those of an `Objective`. A simpler system wins unless the gain is beyond noise. The fitted copy runs the
    winner, `chosen_`, and the members that it left out only where that fails.
    """

    _: KW_ONLY
    name: str = "generalized-hybridization"
    depth: int = 2
    time_limit: float | None = None
    tolerance: float | None = None
    robust: bool = False
    chosen_: Engine | None = None

    def __call__(self, items: Batch, run: Run) -> Objects:
        return first_answer([self._learned(self.chosen_), *self.members[1:]], items, run)

    def fit(self, evidence: Evidence) -> Self:
        objective = Objective(time_limit=self.time_limit, tolerance=self.tolerance, robust=self.robust)
        chosen = evidence.fitted(search(self.members, evidence, objective, depth=self.depth).winner)
        return replace(self, members=with_stand_ins(chosen, self.members, evidence), chosen_=chosen)
