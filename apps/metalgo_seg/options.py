"""The options that the segmentation commands share."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from metalgo_kit.outside import UserFunction
from metalgo_seg.choices import PresetName

if TYPE_CHECKING:
    from metalgo_seg.rules import Rule
    from metalgo_seg.segmentation import Reading


@Parameter(name="*", group="Images")
@dataclass(frozen=True, kw_only=True)
class Images:
    preset: Annotated[
        PresetName | None, Parameter(help="Photographs (the default), fluorescent nuclei, or nuclei in H&E.")
    ] = None
    diameter: Annotated[
        float | None, Parameter(metavar="PIXELS", help="An object's size. Default: estimated.")
    ] = None
    channel: Annotated[int | None, Parameter(metavar="N", help="Use only this channel, from 0.")] = None

    @property
    def reading(self) -> "Reading":
        from metalgo_seg.segmentation import Reading

        return Reading(diameter=self.diameter, channel=self.channel)


@Parameter(name="*", group="Expert rule")
@dataclass(frozen=True, kw_only=True)
class Expert:
    min_area: Annotated[float | None, Parameter(metavar="PIXELS", help="The smallest segment.")] = None
    max_area: Annotated[float | None, Parameter(metavar="PIXELS", help="The largest segment.")] = None
    min_solidity: Annotated[
        float | None, Parameter(metavar="0..1", help="The least area over convex area.")
    ] = None
    scorer: Annotated[
        str | None, Parameter(metavar="module:function", help="Rates a candidate from 0 to 1.")
    ] = None

    @property
    def rule(self) -> "Rule | None":
        from metalgo_seg.rules import Rule

        if self == Expert():
            return None
        return Rule(
            min_area=self.min_area or 0,
            max_area=math.inf if self.max_area is None else self.max_area,
            min_solidity=self.min_solidity or 0,
            scorer=self._function,
        )

    @property
    def settings(self) -> list[object]:
        return [self, self._function and self._function.source()]

    @property
    def _function(self) -> UserFunction | None:
        return UserFunction(self.scorer, str(Path.cwd())) if self.scorer else None


IMAGES, EXPERT = Images(), Expert()
