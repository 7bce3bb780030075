"""`metalgo seg`. Each command imports its work when it is called, so that help is quick."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from metalgo_kit.apps import EngineStatus
from metalgo_kit.exits import ExitStatus
from metalgo_kit.options import AIM, CHOICE, COMMON, Aim, Choice, Common, OutputFile, OutputFolder
from metalgo_kit.outside import OUTSIDE, Outside
from metalgo_seg.choices import PRESETS, Kind
from metalgo_seg.options import EXPERT, IMAGES, Expert, Images

if TYPE_CHECKING:
    from metalgo_kit.report import Block

app = App(name="seg", help="Segment images, or fuse label maps.")


@app.command
def run(
    *inputs: Path,
    out: OutputFolder,
    images: Images = IMAGES,
    expert: Expert = EXPERT,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Write each image's label map, an overlay and a table of its regions.

    Parameters
    ----------
    inputs
        Images, or folders to search: PNG, JPEG, TIFF, NumPy or NIfTI.
    """
    from metalgo_seg import run_command

    return run_command.run(inputs, out, images, expert, choice, outside, common)


@app.command
def compare(
    *data: Path,
    images: Images = IMAGES,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Print the error and time of each engine and pattern.

    Parameters
    ----------
    data
        Folders with images/NAME.ext, and truth/NAME.png or truth/NAME.K.png for rater K.
    """
    from metalgo_seg import labelled_commands

    return labelled_commands.compare(data, images, choice, outside, common)


@app.command
def fit(
    *data: Path,
    out: OutputFile,
    images: Images = IMAGES,
    aim: Aim = AIM,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Choose and fit the best system for your labelled images, and write a profile.

    Parameters
    ----------
    data
        Folders with images/NAME.ext, and truth/NAME.png or truth/NAME.K.png for rater K.
    """
    from metalgo_seg import labelled_commands

    return labelled_commands.fit(data, out, images, aim, choice, outside, common)


@app.command
def fuse(
    *outputs: Path,
    out: Annotated[Path, Parameter(name=["--out", "-o"], metavar="FILE|DIR")],
    kind: Kind,
    image: Annotated[Path | None, Parameter(metavar="FILE|DIR")] = None,
    using: Annotated[str | None, Parameter(metavar="NAME")] = None,
    weight: Annotated[Sequence[float], Parameter(metavar="W", show_default=False)] = (),
    threshold: Annotated[float | None, Parameter(metavar="0..1")] = None,
    disagreement: Annotated[Path | None, Parameter(metavar="FILE|DIR")] = None,
    expert: Expert = EXPERT,
    common: Common = COMMON,
) -> ExitStatus:
    """Combine label maps that other tools or people made.

    Parameters
    ----------
    outputs
        The maps of one image, or one folder for each tool.
    out
        The fused map, in the format of its extension; for folders, a folder.
    kind
        Regions fill the image. Objects lie on a background of 0. Class ids mean the same in every map.
    image
        The image that the maps are of, which improves 2-D regions and nuclei, and gives outlines their size.
    using
        voting, weighted-voting, decisioner (for regions, with --image) or staple (for classes).
    weight
        Repeat it to give each map's vote a weight, in order.
    threshold
        The score over which regions join or an object is kept. For a vote the default is a half.
    disagreement
        Also write how much the maps differ from the result, from 0 to 1.
    """
    from metalgo_seg import fuse_command

    method = fuse_command.Method(
        kind, using, weight or None, expert.rule, threshold, common.report is not None
    )
    return fuse_command.fuse(outputs, out, image, disagreement, method, common)


def list_engines() -> list[EngineStatus]:
    from metalgo_seg.presets import preset_named

    engines = {engine.name: engine for name in PRESETS for engine in preset_named(name).engines}
    return [EngineStatus(name, getattr(engine, "description", "")) for name, engine in engines.items()]


def demo(out: Path, common: Common) -> "list[Block]":
    from metalgo_seg import labelled_commands

    return labelled_commands.demo(out, common)
