"""Presets: for each kind of image, its engines, its task and its fitted patterns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from metalgo import Engine, Profile, Task, UsageError
from metalgo.architect.deployment import Designs
from metalgo.architect.setup import Setup
from metalgo.files import StrPath
from metalgo_seg import objects, regions
from metalgo_seg.choices import PRESETS
from metalgo_seg.outside import Segmenter, outside_engines
from metalgo_seg.scene import Scene
from metalgo_seg.tiles import Tile


@dataclass(frozen=True)
class Preset:
    """`steps` are engines that only patterns ask."""

    name: str
    task: Task
    engines: Sequence[Engine]
    steps: Sequence[Engine]
    designs: Designs

    @property
    def finds_objects(self) -> bool:
        return self.name != "regions"

    @property
    def shipped(self) -> Path:
        return Path(__file__).with_name("models") / f"{self.name}.profile"

    def prepare(self, pixels: NDArray[Any], diameter: float | None) -> Scene:
        """Make one scene of a plane (rows, columns, channels)."""
        if self.finds_objects:
            return objects.prepare(pixels, self.name, diameter=diameter)
        if diameter is not None:
            raise UsageError(
                "A diameter is for objects; choose the preset nuclei or stained, or leave it out."
            )
        return regions.prepare(pixels)

    def prepare_tiles(self, pixels: NDArray[Any], diameter: float | None) -> Iterable[tuple[Tile, Scene]]:
        """Make scenes of a bounded size. A photograph is reduced instead, and so is one tile."""
        if self.finds_objects:
            return objects.prepare_tiles(pixels, self.name, diameter=diameter)
        return [(Tile(), self.prepare(pixels, diameter))]


@cache
def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise UsageError(f"There is no preset {name!r}; choose from {', '.join(PRESETS)}.")
    if name == "regions":
        return Preset(name, regions.RegionTask(), regions.ENGINES, regions.STEPS, regions.designs)
    return Preset(name, objects.ObjectTask(), objects.ENGINES[name], (), partial(objects.designs, name))


def set_up(
    preset: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Mapping[str, Segmenter] | None = None,
) -> tuple[Preset, Setup]:
    """Settle the preset, which a profile names if it is not given, and load what goes with it."""
    outside = outside_engines(engines or {})
    if profile is None:
        profile = _shipped_profile(preset or "regions")
    elif not isinstance(profile, Profile):
        known = [engine for each in map(preset_named, PRESETS) for engine in (*each.engines, *each.steps)]
        profile = Profile.load(profile, [*known, *outside], app="seg")
    chosen = preset_named(profile.settings["preset"])
    if preset not in (None, chosen.name):
        raise UsageError(
            f"The profile was fitted for the preset {chosen.name}, not {preset}; leave the preset out."
        )
    return chosen, Setup(profile, chosen.engines, outside)


@cache
def _shipped_profile(name: str) -> Profile:
    preset = preset_named(name)
    return Profile.load(preset.shipped, [*preset.engines, *preset.steps])
