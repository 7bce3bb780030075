"""Rhythm profiles. Their settings hold the `default`, the engines' `models` and the `ventricular` trees."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from metalgo import Profile, UsageError
from metalgo.architect.setup import Setup
from metalgo.files import StrPath
from metalgo_ecg.networks import SHIPPED
from metalgo_ecg.outside import StoredBeats
from metalgo_ecg.rhythm.engines import ENGINES, FunctionClassifier

APP = "ecg-rhythm"
SHIPPED_PROFILE = SHIPPED / "rhythm.profile"


def set_up(profile: Profile | StrPath | None = None, engines: Mapping[str, Any] | None = None) -> Setup:
    """`engines` are a user's functions by name, as `FunctionClassifier` describes them."""
    if any(isinstance(source, StoredBeats) for source in (engines or {}).values()):
        raise UsageError("--outputs takes files of beats, not rhythms; give a function with --engine")
    outside = [FunctionClassifier(name, function) for name, function in (engines or {}).items()]
    if profile is not None and not isinstance(profile, Profile):
        profile = Profile.load(profile, [*ENGINES, *outside], app=APP)
    return Setup(profile or shipped_profile(), ENGINES, outside)


def load_profile(path: StrPath) -> Profile:
    return Profile.load(path, ENGINES, app=APP)


@cache
def shipped_profile() -> Profile:
    return load_profile(SHIPPED_PROFILE)
