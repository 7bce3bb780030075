"""A profile together with the engines that it can call."""

from collections.abc import Sequence
from dataclasses import dataclass

from metalgo.architect.profile import Profile
from metalgo.engines import Engine
from metalgo.errors import UsageError

_RESERVED = ("oracle", "present", "tiers", "quality", "conditioning")  # rows and steps that apps add


@dataclass(frozen=True)
class Setup:
    """An app's own `engines`, a user's `outside` ones, and a profile whose settings name a `default`."""

    profile: Profile
    engines: Sequence[Engine]
    outside: Sequence[Engine] = ()

    def __post_init__(self) -> None:
        taken = {*(engine.name for engine in self.engines), *self.profile.systems, *_RESERVED}
        for engine in self.outside:
            if engine.name in taken:
                raise UsageError(f"Each engine needs a name of its own, and {engine.name} is taken.")

    @property
    def systems(self) -> dict[str, Engine]:
        """Every engine and pattern, by name."""
        return {**{engine.name: engine for engine in (*self.engines, *self.outside)}, **self.profile.systems}

    def system(self, using: str | None = None) -> Engine:
        if using is None:
            default: Engine | None = self.profile.settings.get("default")
            if not callable(default):
                raise UsageError("The profile is damaged: it names no default system; fit it again.")
            return default
        if using not in self.systems:
            raise UsageError(
                f"There is no engine or pattern {using!r}; choose from {', '.join(self.systems)}."
            )
        return self.systems[using]
