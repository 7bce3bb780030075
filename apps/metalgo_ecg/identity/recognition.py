"""Enrolling people, and identifying a recording among them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from metalgo import InputError, Profile, Run, Scores, UsageError
from metalgo.arrays import Floats
from metalgo.files import StrPath
from metalgo_ecg.identity.matchers import PARTS, UNKNOWN, Probe
from metalgo_ecg.identity.templates import Template, template_of
from metalgo_ecg.io import Recording, is_recording, open_recording
from metalgo_kit.inputs import find_inputs

APP = "ecg identity"
MODEL = Path(__file__).parents[1] / "models" / "identity.profile"
Record = StrPath | Recording
Leads = Sequence[str | int] | None


@dataclass(frozen=True)
class Identity:
    """`person` may be "unknown". `confidence` is that answer's share of the scores, not a probability."""

    record: Record
    person: str
    confidence: float


def enroll(
    people: StrPath | Mapping[str, Record | Sequence[Record]], *, fs: float | None = None, leads: Leads = None
) -> Profile:
    """Return a profile of `people`: a folder with a subfolder for each, or their records by name.

    `fs` is for files that do not state their rate. Shapes come from the first of the `leads`.
    """
    if not isinstance(people, Mapping):
        people = records_by_person(Path(people))
    if not people or UNKNOWN in people:
        raise UsageError(f'Enroll at least one person, and call nobody "{UNKNOWN}"; got {list(people)}.')
    beats = {}
    for person, given in people.items():
        records = [given] if isinstance(given, str | os.PathLike | Recording) else given
        if not records:
            raise UsageError(f"{person} has no recordings; give each person at least one.")
        beats[person] = [_template(record, fs, leads).beats.astype(np.float32) for record in records]
    model = Profile.load(MODEL, PARTS, app=APP)
    return replace(model, settings={**model.settings, "people": beats})


def identify(
    record: Record,
    profile: Profile | StrPath,
    *,
    scores: Mapping[str, float] | None = None,
    fs: float | None = None,
    leads: Leads = None,
) -> Identity:
    """Say which of the people in `profile`, the result of `enroll` or its file, a record is from.

    `scores` are another biometric's likelihoods by person; those left out score 0.
    """
    profile = enrolled(profile)
    people = profile.settings["people"]
    probe = Probe(
        outside=outside_scores(scores, list(people)) if scores else None,
        template=_template(record, fs, leads),
        gallery=[[Template(beats) for beats in records] for records in people.values()],
        metric=profile.settings["metric"],
        scales=profile.settings["scales"],
    )
    names = [*people, UNKNOWN]
    (shares,) = Run([probe], Scores(names)).result(profile.systems["default"])
    return Identity(record, names[shares.argmax()], float(shares.max() / shares.sum()))


def enrolled(profile: Profile | StrPath) -> Profile:
    if not isinstance(profile, Profile):
        profile = Profile.load(profile, PARTS)
    if profile.app != APP or "people" not in profile.settings:
        raise UsageError("This profile holds no people; make one with `ecg enroll`.")
    return profile


def records_by_person(folder: Path) -> dict[str, list[Path]]:
    folders = sorted(path for path in folder.glob("[!.]*") if path.is_dir())
    if not folders:
        raise UsageError(f"{folder} must be a folder with a subfolder of recordings for each person.")
    return {path.name: [found.path for found in find_inputs([path], is_recording)] for path in folders}


def outside_scores(scores: Mapping[str, float], people: Sequence[str]) -> Floats:
    if strangers := sorted(set(scores) - set(people)):
        raise UsageError(f"Scores are for enrolled people, and these are not: {', '.join(strangers)}.")
    row = np.array([scores.get(person, 0) for person in people], float)
    if not (np.isfinite(row).all() and row.min() >= 0 and row.any()):
        raise UsageError(f"Scores must be finite, not negative and not all 0; got {dict(scores)}.")
    return row


def _template(record: Record, fs: float | None, leads: Leads) -> Template:
    if isinstance(record, Recording):
        return template_of(record)
    try:
        return template_of(open_recording(record, fs=fs, leads=leads or None))
    except InputError as error:
        if os.fspath(record) in str(error):
            raise
        raise InputError(f"{record}: {error}") from error
