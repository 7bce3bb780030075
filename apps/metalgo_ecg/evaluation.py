"""Comparing and fitting on labelled recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

from metalgo import Comparison, Engine, Pattern, Profile, UsageError
from metalgo.architect.deployment import Redeployment, redeploy, with_newcomers
from metalgo.architect.objective import LEAST_ERROR, Objective
from metalgo.errors import GoalError
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation, observe
from metalgo.files import StrPath
from metalgo_ecg.confidence import fit_calibration
from metalgo_ecg.engines import NETWORKS
from metalgo_ecg.io import Annotations, Reading, Recording, find_labels, is_recording, read_annotations
from metalgo_ecg.networks import SHIPPED
from metalgo_ecg.profiles import Detectors, Setup
from metalgo_ecg.quality import TIERS
from metalgo_ecg.strips import WINDOW_S, strips
from metalgo_ecg.systems import DEFAULT, designs, noise_tiers
from metalgo_ecg.task import BeatTask
from metalgo_kit.labelled import Data, Labelled, find_labelled, observe_files


def compare(
    data: Data,
    *,
    fs: float | None = None,
    leads: Sequence[str | int] | None = None,
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Detectors | None = None,
    jobs: int | None = 1,
) -> Comparison:
    """Measure every engine and pattern, or only `using`, on recordings with labels beside them.

    `data` is a folder, a file, or several. The comparison's categories are the noise tiers. Its counts are
    `false` and `missed` beats, and `errors_50ms`. The profile's patterns are tried as they are; given
    `engines` that it does not know, patterns over those too are fitted and cross-validated by recording.
    """
    return compare_files(labelled_records(data), Reading(fs, leads), Setup.of(profile, engines), using, jobs)


def fit(
    data: Data,
    *,
    fs: float | None = None,
    leads: Sequence[str | int] | None = None,
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Detectors | None = None,
    objective: Objective = LEAST_ERROR,
    jobs: int | None = 1,
) -> Profile:
    """Refit tiers, weights, routes and confidence on labelled recordings, starting from `profile`.

    The present default stays unless another system, cross-validated by recording, suits the `objective`
    better beyond noise. Its time limit is in seconds for an hour of signal. `using` names the default.
    """
    setup = Setup.of(profile, engines)
    return fit_files(
        labelled_records(data), Reading(fs, leads), setup, using, jobs, objective=objective
    ).profile


def labelled_records(data: Data) -> Labelled[Path]:
    return find_labelled(data, is_recording, find_labels, "NAME.atr or NAME.truth.csv")


def compare_files(
    files: Labelled[Path],
    reading: Reading,
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    quiet: bool = True,
) -> Comparison:
    systems = [setup.system(using)] if using else list(setup.systems.values())
    evidence, left_out = _gather(files, reading, [setup.tiers, *systems], jobs, quiet)
    if not using:
        systems += with_newcomers(
            setup, lambda outside: designs(setup.tiers, outside=outside, rivals=_rivals(setup))
        )
    return replace(assess_by_tier(evidence, systems, setup.tiers), left_out=left_out)


def fit_files(
    files: Labelled[Path],
    reading: Reading,
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    objective: Objective = LEAST_ERROR,
    quiet: bool = True,
) -> Redeployment:
    """Choose the default as every app does. A new one comes with refitted tiers and confidence."""
    time_limit, tiers = objective.time_limit, noise_tiers(prior=setup.tiers.model_)
    if time_limit is not None and using not in (None, DEFAULT):
        raise UsageError(f"A time limit steers the routes of {DEFAULT}, not {using}; give one or the other.")
    setup.system(using)

    @cache
    def patterns(*, joined: bool) -> list[Pattern]:
        outside = setup.outside if joined else ()
        return designs(tiers, outside=outside, rivals=_rivals(setup), time_limit=time_limit)

    evidence, left_out = _gather(files, reading, [tiers, *setup.engines, *setup.outside], jobs, quiet)
    by_window = replace(objective, time_limit=time_limit and time_limit * WINDOW_S / 3600)
    try:
        result = redeploy(
            setup, lambda outside: patterns(joined=bool(outside)), evidence, using=using, objective=by_window
        )
    except GoalError as error:
        raise _too_slow(evidence, time_limit or 0) from error
    profile = result.profile
    if profile.figures["refitted"]:
        unfitted = {
            system.name: system for system in (*setup.engines, *setup.outside, *patterns(joined=False))
        }
        newcomers = "+".join(sorted(engine.name for engine in setup.outside))
        joined = {f"{one.name}+{newcomers}": one for one in patterns(joined=bool(setup.outside))}
        unfitted |= {name: pattern for name, pattern in joined.items() if name in profile.systems}
        profile = replace(
            profile, settings={**profile.settings, **_calibrated(evidence, unfitted, tiers, setup)}
        )
    return replace(result, profile=profile).with_left_out(left_out)


def fitted_profile(
    evidence: Evidence,
    systems: Sequence[Engine],
    default: Engine,
    tiers: Engine,
    figures: Mapping[str, Any],
) -> Profile:
    """Fit the systems and their confidence, with no earlier profile to start from."""
    by_name = {system.name: system for system in [*systems, default]}
    patterns = {system.name: evidence.fitted(system) for system in systems if isinstance(system, Pattern)}
    settings = {"default": evidence.fitted(default), **_calibrated(evidence, by_name, tiers, None)}
    return Profile(patterns, "ecg", settings, figures)


def _calibrated(
    evidence: Evidence, systems: Mapping[str, Engine], tiers: Engine, earlier: Setup | None
) -> dict[str, Any]:
    """Fit the tiers, and each system's confidence, which stays as `earlier` where false beats are too few."""
    fitted_tiers = evidence.fitted(tiers)
    by_window = evidence.trial(fitted_tiers).outputs
    calibration = {
        name: fit_calibration(
            evidence.trial(system), by_window, earlier.calibration(name) if earlier else None
        )
        for name, system in systems.items()
    }
    return {"tiers": fitted_tiers, "calibration": calibration}


def assess_by_tier(evidence: Evidence, systems: Sequence[Engine], tiers: Engine) -> Comparison:
    comparison = assess(evidence, systems, categories=evidence.trial(tiers).outputs)
    found = comparison.categories
    return replace(comparison, categories={tier: found[tier] for tier in TIERS if tier in found})


def observe_recording(
    recording: Recording, labels: Annotations, engines: Sequence[Engine], group: str, networks: Path = SHIPPED
) -> list[Observation]:
    """Run the engines on each strip of a labelled recording."""
    labels.check_within(recording.duration_s, "its labels")
    observations = []
    for strip in strips(recording, networks):
        windows = strip.windows
        fingerprint = joblib.hash((version("metalgo"), strip.best_lead, strip.unusable, strip.edges_s))
        seen = observe(
            engines, windows, [labels] * len(windows), [group] * len(windows), fingerprint=fingerprint
        )
        observations.append(seen.after("conditioning", strip.seconds))
    return observations


def _observe_file(reading: Reading, engines: Sequence[Engine], path: Path, labels: Path) -> list[Observation]:
    recording = reading.open(path)
    return observe_recording(recording, read_annotations(labels, fs=recording.fs), engines, str(path))


def _gather(
    files: Labelled[Path], reading: Reading, engines: Sequence[Engine], jobs: int | None, quiet: bool
) -> tuple[Evidence, dict[str, str]]:
    observations, left_out = observe_files(
        partial(_observe_file, reading, engines), files, jobs=jobs, quiet=quiet
    )
    return Evidence.gather(observations, BeatTask()), left_out


def _rivals(setup: Setup) -> list[Engine]:
    """The patterns that the present default routes to: they may have learned from far more data."""
    default = setup.system(DEFAULT)
    members = default.members if isinstance(default, Pattern) else []
    rivals: dict[str, Engine] = {}
    for member in members:
        if isinstance(member, Pattern):
            name = f"present-{member.name.removeprefix('present-')}"
            while name in rivals:  # a refitted default may route to both a pattern and its forerunner
                name += "'"
            rivals[name] = replace(member, name=name)
    return list(rivals.values())


def _too_slow(evidence: Evidence, time_limit: float) -> GoalError:
    fastest = min(assess(evidence, list(NETWORKS)).rows, key=lambda row: (row.kind != "engine", row.seconds))
    return GoalError(
        f"No routing fits in {time_limit:g} s for an hour of signal: {fastest.name} alone takes "
        f"{fastest.seconds / fastest.counts['hours']:.3f} s here, and sorting into tiers adds to that. "
        "Raise the time limit, or choose fewer leads."
    )
