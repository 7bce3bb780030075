"""Comparing and fitting on labelled recordings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

from metalgo import Comparison, Engine, Pattern, Profile, UsageError
from metalgo.architect.deployment import with_newcomers
from metalgo.architect.objective import outdoes
from metalgo.errors import GoalError
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation, observe
from metalgo.files import StrPath
from metalgo.patterns.base import leaves
from metalgo_ecg.confidence import fit_calibration
from metalgo_ecg.engines import ENGINES, NETWORKS
from metalgo_ecg.io import Annotations, Recording, find_labels, is_recording, open_recording, read_annotations
from metalgo_ecg.networks import SHIPPED
from metalgo_ecg.profiles import Outside, Setup
from metalgo_ecg.quality import TIERS
from metalgo_ecg.strips import strips
from metalgo_ecg.systems import DEFAULT, designs, noise_tiers
from metalgo_ecg.task import BeatTask
from metalgo_kit.labelled import Labelled, find_labelled, observe_files

Data = StrPath | Iterable[StrPath]


@dataclass(frozen=True)
class Reading:
    """How recordings are opened."""

    fs: float | None = None
    leads: Sequence[str | int] | None = None

    def open(self, path: Path) -> Recording:
        return open_recording(path, fs=self.fs, leads=self.leads or None)


def compare(
    data: Data,
    *,
    fs: float | None = None,
    leads: Sequence[str | int] | None = None,
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Outside | None = None,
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
    profile: Profile | StrPath | None = None,
    using: str | None = None,
    engines: Outside | None = None,
    time_limit: float | None = None,
    jobs: int | None = 1,
) -> Profile:
    """Refit tiers, weights, routes and confidence on labelled recordings, starting from `profile`.

    `time_limit` is in seconds for an hour of signal. Without one, the present default stays unless the
    refitted one, cross-validated by recording, makes fewer errors beyond noise. `using` names the default
    instead.
    """
    setup = Setup.of(profile, engines)
    return fit_files(labelled_records(data), Reading(fs, leads), setup, using, time_limit, jobs)[0]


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
    time_limit: float | None,
    jobs: int | None,
    *,
    quiet: bool = True,
) -> tuple[Profile, Comparison]:
    """Return the new profile, and the held-out figures that led to it. `using` forces its default."""
    if time_limit is not None and not time_limit > 0:
        raise UsageError(f"The time limit is in seconds for an hour of signal, above 0; got {time_limit}.")
    if time_limit is not None and using not in (None, DEFAULT):
        raise UsageError(f"A time limit steers the routes of {DEFAULT}, not {using}; give one or the other.")
    present, engines = setup.system(None), [*ENGINES.values(), *setup.outside]
    tiers = noise_tiers(prior=setup.tiers.model_)
    patterns: Sequence[Engine] = designs(
        tiers, outside=setup.outside, rivals=_rivals(setup), time_limit=time_limit
    )
    challenger = {system.name: system for system in [*engines, *patterns]}[
        setup.system(using or DEFAULT).name
    ]
    evidence, left_out = _gather(files, reading, [tiers, *engines], jobs, quiet)
    incumbent = replace(present, name="present") if isinstance(present, Pattern) else present
    shown = [*engines, *patterns, *([incumbent] if isinstance(incumbent, Pattern) else [])]
    try:
        comparison = replace(assess_by_tier(evidence, shown, setup.tiers), left_out=left_out)
    except GoalError as error:
        raise _too_slow(evidence, time_limit or 0) from error

    adopted = bool(using) or time_limit is not None or outdoes(challenger, incumbent, evidence)
    default = evidence.fitted(challenger) if adopted else present
    # An outside engine that the default has no use for is left out, so that the profile opens without it.
    if (used := [engine for engine in setup.outside if engine in leaves(default)]) != setup.outside:
        patterns = designs(tiers, outside=used, rivals=_rivals(setup), time_limit=time_limit)
    if not adopted:
        tiers, patterns = setup.tiers, [*patterns[:-1], setup.profile.systems[DEFAULT]]
    figures = {"refitted": adopted, "error": {name: row.error for name, row in comparison.items()}}
    chosen = challenger if adopted and challenger in [*engines, *patterns] else default
    return fitted_profile(
        evidence, [*ENGINES.values(), *used, *patterns], chosen, tiers, figures, setup
    ), comparison


def fitted_profile(
    evidence: Evidence,
    systems: Sequence[Engine],
    default: Engine,
    tiers: Engine,
    figures: Mapping[str, Any],
    earlier: Setup | None = None,
) -> Profile:
    """Fit the systems and their confidence, which stays as `earlier` where false beats are too few."""
    fitted_tiers = evidence.fitted(tiers)
    by_window = evidence.trial(fitted_tiers).outputs
    calibration = {
        system.name: fit_calibration(
            evidence.trial(system), by_window, earlier.calibration(system.name) if earlier else None
        )
        for system in [*systems, default]
    }
    patterns = {system.name: evidence.fitted(system) for system in systems if isinstance(system, Pattern)}
    settings = {"default": evidence.fitted(default), "tiers": fitted_tiers, "calibration": calibration}
    return Profile(patterns, "ecg", settings, figures)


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
