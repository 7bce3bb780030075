"""ECG profiles, and picking a system from one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from metalgo import Engine, Profile, RiskTiers, UsageError
from metalgo.files import StrPath
from metalgo.models import Logistic
from metalgo_ecg.engines import ENGINES, QUALITY, Detector
from metalgo_ecg.networks import SHIPPED
from metalgo_ecg.outside import BeatFunction, FunctionDetector

SHIPPED_PROFILE = SHIPPED / "default.profile"
Outside = Mapping[str, BeatFunction | Detector]


@dataclass(frozen=True)
class Setup:
    """A profile with the engines that it can call: everything that `using` can name."""

    profile: Profile
    outside: Sequence[Detector]

    @classmethod
    def of(cls, profile: Profile | StrPath | None = None, engines: Outside | None = None) -> "Setup":
        outside = [
            source if isinstance(source, Detector) else FunctionDetector(name, source)
            for name, source in (engines or {}).items()
        ]
        if profile is None:
            profile = shipped_profile()
        elif not isinstance(profile, Profile):
            profile = Profile.load(profile, [*ENGINES.values(), QUALITY, *outside], app="ecg")
        for engine in outside:
            if engine.name in {
                *ENGINES,
                *profile.systems,
                QUALITY.name,
                "tiers",
                "conditioning",
                "oracle",
                "present",
            }:
                raise UsageError(f"Each engine needs a name of its own, and {engine.name} is taken.")
        return cls(profile, outside)

    @property
    def systems(self) -> dict[str, Engine]:
        return {**ENGINES, **{engine.name: engine for engine in self.outside}, **self.profile.systems}

    @property
    def tiers(self) -> RiskTiers:
        tiers: RiskTiers = self.profile.settings["tiers"]
        return tiers

    def system(self, using: str | None) -> Engine:
        if using is None:
            default: Engine = self.profile.settings["default"]
            return default
        if using not in self.systems:
            raise UsageError(
                f"There is no engine or pattern {using!r}; choose from {', '.join(self.systems)}."
            )
        return self.systems[using]

    def calibration(self, name: str) -> Logistic:
        """An engine that the profile has never seen is trusted as far as XQRS."""
        models: dict[str, Logistic] = self.profile.settings["calibration"]
        return models.get(name) or models["xqrs"]


@cache
def shipped_profile() -> Profile:
    return Profile.load(SHIPPED_PROFILE, [*ENGINES.values(), QUALITY])
