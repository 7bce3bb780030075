"""The names that users choose among. The command's help needs them, so nothing heavy is imported."""

from typing import Literal, get_args

PresetName = Literal["regions", "nuclei", "stained"]
PRESETS: tuple[PresetName, ...] = get_args(PresetName)
Kind = Literal["regions", "objects", "classes", "primitives"]
