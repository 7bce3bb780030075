"""ECG profiles, and picking a system from one."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from metalgo import Profile, RiskTiers
from metalgo.architect import setup
from metalgo.files import StrPath
from metalgo.models import Logistic
from metalgo.storage import archive
from metalgo_ecg.engines import ENGINES, QUALITY, Detector
from metalgo_ecg.networks import SHIPPED
from metalgo_ecg.outside import BeatFunction, FunctionDetector

SHIPPED_PROFILE = SHIPPED / "default.profile"
Detectors = Mapping[str, BeatFunction | Detector]


class Setup(setup.Setup):
    """An ECG profile also holds noise tiers, and each system's calibration."""

    @classmethod
    def of(cls, profile: Profile | StrPath | None = None, engines: Detectors | None = None) -> "Setup":
        outside = [
            source if isinstance(source, Detector) else FunctionDetector(name, source)
            for name, source in (engines or {}).items()
        ]
        if profile is None:
            profile = shipped_profile()
        elif not isinstance(profile, Profile):
            profile = Profile.load(profile, [*ENGINES.values(), QUALITY, *outside], app="ecg")
        return cls(profile, list(ENGINES.values()), outside)

    @property
    def tiers(self) -> RiskTiers:
        tiers: RiskTiers = self.profile.settings["tiers"]
        return tiers

    def calibration(self, name: str) -> Logistic:
        """An engine that the profile has never seen is trusted as far as XQRS."""
        models: dict[str, Logistic] = self.profile.settings["calibration"]
        return models.get(name) or models["xqrs"]


def app_of(profile: Profile | StrPath | None) -> str | None:
    """Which task a profile is for. A file that cannot tell is left for `Profile.load` to refuse."""
    if profile is None or isinstance(profile, Profile):
        return profile.app if profile else None
    with suppress(Exception):
        return str(archive.read(profile)[0]["app"])
    return None


@cache
def shipped_profile() -> Profile:
    return Profile.load(SHIPPED_PROFILE, [*ENGINES.values(), QUALITY])
