"""Rhythm profiles. Their settings hold the `default`, the engines' `models` and the `ventricular` trees."""

from functools import cache

from metalgo import Profile
from metalgo.files import StrPath
from metalgo_ecg.networks import SHIPPED
from metalgo_ecg.rhythm.engines import ENGINES

APP = "ecg-rhythm"
SHIPPED_PROFILE = SHIPPED / "rhythm.profile"


def load_profile(path: StrPath) -> Profile:
    return Profile.load(path, ENGINES, app=APP)


@cache
def shipped_profile() -> Profile:
    return load_profile(SHIPPED_PROFILE)
