"""Taking in new engines and cases, and deciding whether a new system should replace the present one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from metalgo.architect.profile import Profile
from metalgo.architect.setup import Setup
from metalgo.engines import Engine
from metalgo.evaluate.comparison import Comparison, assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.intervals import beyond_noise
from metalgo.patterns.base import Pattern, leaves

Designs = Callable[[Sequence[Engine]], Sequence[Pattern]]
"""Gives an app's unfitted patterns over its own engines and some outside ones."""


@dataclass(frozen=True)
class Redeployment:
    """A new profile, the held-out figures that led to it, and what changed, in sentences."""

    profile: Profile
    comparison: Comparison
    changes: Sequence[str]


def outdoes(challenger: Engine, incumbent: Engine, evidence: Evidence) -> bool:
    """Whether `challenger` makes fewer held-out errors than `incumbent`, by more than one standard error."""
    saved = evidence.trial(incumbent).losses.errors - evidence.trial(challenger).losses.errors
    return beyond_noise(saved, evidence.groups)


def with_newcomers(setup: Setup, designs: Designs) -> list[Pattern]:
    """Return the patterns that take in outside engines unknown to the profile, named for them."""
    known = {name for system in setup.profile.systems.values() for name in _engine_names(system)}
    new = [engine.name for engine in setup.outside if engine.name not in known]
    patterns = designs(setup.outside) if new else ()
    return [replace(p, name="+".join([p.name, *new])) for p in patterns if new[0] in _engine_names(p)]


def redeploy(setup: Setup, designs: Designs, evidence: Evidence, *, using: str | None = None) -> Redeployment:
    """Try every engine and design, and make the best the default if it outdoes the present one.

    `using` names the default instead. Patterns are refitted, except those that would need an outside engine
    that the default does without: the profile then opens without it.
    """
    present, patterns = setup.system(), designs(setup.outside)
    candidates = {system.name: system for system in (*setup.engines, *setup.outside, *patterns)}
    incumbent = replace(present, name="present") if isinstance(present, Pattern) else present
    comparison = assess(evidence, list((candidates | {incumbent.name: incumbent}).values()))
    if using is not None:
        best = replace(setup, profile=Profile({p.name: p for p in patterns})).system(using)
    else:
        best = candidates.get(comparison.best().name, incumbent)
    adopted = using is not None or outdoes(best, incumbent, evidence)
    default = evidence.fitted(best) if adopted else present

    unused = {engine.name for engine in setup.outside} - _engine_names(default)
    systems = {
        **setup.profile.systems,
        **{p.name: evidence.fitted(p) for p in patterns if adopted and not unused & _engine_names(p)},
    }
    systems = {name: system for name, system in systems.items() if not unused & _engine_names(system)}
    figures = {"refitted": adopted, "error": {name: row.error for name, row in comparison.items()}}
    profile = Profile(systems, setup.profile.app, {**setup.profile.settings, "default": default}, figures)

    before, after = comparison[incumbent.name].error, comparison[best.name].error
    change = f"The default is now {best.name}: held-out error goes from {before:.4g} to {after:.4g}."
    changes = [
        change if adopted else f"Nothing beat the present default ({present.name}) beyond noise, so it stays."
    ]
    return Redeployment(profile, comparison, [*changes, *outside_changes(setup, default)])


def outside_changes(setup: Setup, default: Engine) -> list[str]:
    used = _engine_names(default)
    return [
        f"It uses {engine.name}: supply that again with the profile."
        if engine.name in used
        else f"{engine.name} is dropped: no system with it was better beyond noise."
        for engine in setup.outside
    ]


def _engine_names(system: Engine) -> set[str]:
    return {engine.name for engine in leaves(system)}
