"""Taking in new engines and cases, and deciding whether a new system should replace the present one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from metalgo.architect.catalogue import NO_GAIN, unfitness
from metalgo.architect.objective import LEAST_ERROR, Objective, depth, frontier
from metalgo.architect.profile import Profile
from metalgo.architect.setup import Setup
from metalgo.engines import Engine
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.results import Comparison
from metalgo.patterns.base import Pattern, leaves

Designs = Callable[[Sequence[Engine]], Sequence[Pattern]]
"""Gives an app's unfitted patterns over its own engines and some outside ones."""


@dataclass(frozen=True)
class Redeployment:
    """A new profile, the held-out figures that led to it, and what changed, in sentences."""

    profile: Profile
    comparison: Comparison
    changes: Sequence[str]

    def with_left_out(self, left_out: dict[str, str]) -> "Redeployment":
        """Record the cause for each input that could not be read."""
        return replace(self, comparison=replace(self.comparison, left_out=left_out))


def contenders(setup: Setup, designs: Designs, using: str | None) -> list[Engine]:
    """Return what an app compares: only `using`, or else every system and the patterns for new engines."""
    return [setup.system(using)] if using else [*setup.systems.values(), *with_newcomers(setup, designs)]


def with_newcomers(setup: Setup, designs: Designs) -> list[Pattern]:
    """Return the patterns that take in outside engines unknown to the profile, named for them."""
    known = {name for system in setup.profile.systems.values() for name in _engine_names(system)}
    new = [engine.name for engine in setup.outside if engine.name not in known]
    patterns = designs(setup.outside) if new else ()
    return [replace(p, name="+".join([p.name, *new])) for p in patterns if new[0] in _engine_names(p)]


def redeploy(
    setup: Setup,
    designs: Designs,
    evidence: Evidence,
    *,
    using: str | None = None,
    objective: Objective = LEAST_ERROR,
) -> Redeployment:
    """Try every engine and design, and make the one that suits the `objective` the default.

    The present default stays, and an outside engine is left out, unless the gain is beyond noise. `using`
    names the default instead. Patterns are refitted, except those that would need an outside engine that the
    default does without: the profile then opens without it.
    """
    present, outside = setup.system(), {engine.name for engine in setup.outside}
    incumbent = replace(present, name="present") if isinstance(present, Pattern) else present
    patterns = {pattern.name: pattern for pattern in designs(())}
    joined = {pattern.name: pattern for pattern in designs(setup.outside) if outside & _engine_names(pattern)}
    newcomers = [
        replace(pattern, name="+".join([name, *sorted(outside)])) for name, pattern in joined.items()
    ]
    candidates = {
        system.name: system
        for system in (*setup.engines, *setup.outside, *patterns.values(), *newcomers, incumbent)
    }
    systems = list(candidates.values())
    comparison = assess(evidence, systems)

    def complexity(system: Engine) -> tuple[int, int]:
        return len(outside & _engine_names(system)), depth(system)

    if using is None:
        best = objective.choose(systems, evidence, incumbent=incumbent, complexity=complexity)
    else:
        named = patterns | dict(zip(joined, newcomers, strict=True))
        best = replace(setup, profile=Profile(named)).system(using)
    adopted = using is not None or best is not incumbent
    default = evidence.fitted(best) if adopted else present

    unused = outside - _engine_names(default)
    refitted = {
        pattern.name: evidence.fitted(pattern)
        for pattern in (*patterns.values(), *([] if unused else newcomers))
        if adopted
    }
    kept = {
        name: system
        for name, system in {**setup.profile.systems, **refitted}.items()
        if not unused & _engine_names(system)
    }
    figures = {"refitted": adopted, "error": {name: row.error for name, row in comparison.items()}}
    profile = Profile(kept, setup.profile.app, {**setup.profile.settings, "default": default}, figures)

    before, after = comparison[incumbent.name], comparison[best.name]
    change = (
        f"The default is now {best.name}: held-out error goes from {before.error:.4g} to {after.error:.4g}, "
        f"in {after.seconds / max(before.seconds, 1e-12):.2g} times the time."
    )
    unbeaten = [point.name for point in frontier(systems, evidence)]
    changes = [
        change
        if adopted
        else f"Nothing beat the present default ({present.name}) beyond noise, so it stays.",
        *outside_changes(setup, default, evidence),
        f"The error-time frontier, fastest first: {', '.join(unbeaten)}.",
    ]
    return Redeployment(profile, comparison, changes)


def outside_changes(setup: Setup, default: Engine, evidence: Evidence | None = None) -> list[str]:
    used = _engine_names(default)
    return [
        f"It uses {engine.name}: supply that again with the profile."
        if engine.name in used
        else f"{engine.name} is dropped: {(evidence and unfitness(engine, evidence)) or NO_GAIN}."
        for engine in setup.outside
    ]


def _engine_names(system: Engine) -> set[str]:
    return {engine.name for engine in leaves(system)}
