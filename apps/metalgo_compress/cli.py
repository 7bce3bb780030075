"""`metalgo compress`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from metalgo.errors import UsageError
from metalgo_compress import summary
from metalgo_compress.delivery import archive_path
from metalgo_compress.goal import Goal, Purpose
from metalgo_compress.intake import find_images
from metalgo_compress.packing import Destination, Packed, pack
from metalgo_compress.settings import Effort, Format, Settings, Strategy
from metalgo_kit.apps import EngineStatus, sample_folder
from metalgo_kit.exits import ExitStatus, explain
from metalgo_kit.guards import check_apart, check_outputs
from metalgo_kit.options import COMMON, Common
from metalgo_kit.report import Block, Paragraph, write_report
from metalgo_kit.streams import complain, say, say_json, warn
from metalgo_kit.terminal import show_table

app = App(name="compress", help="Fit a set of images into a storage budget.")

Budget = Annotated[str | None, Parameter(metavar="SIZE", help="The limit for the whole set, such as 5MB.")]
Each = Annotated[str | None, Parameter(metavar="SIZE", help="The limit for each image, such as 200KB.")]

_MOST_ROWS_PRINTED = 50
_DEMO_BUDGET = 120_000
_CODECS = {
    "jpeg": ("jpg", "Lossy, and opens everywhere."),
    "png": ("zlib", "Lossless or with a palette, and opens everywhere."),
    "webp": ("webp", "Lossy or lossless, with transparency and animation."),
    "avif": ("avif", "Lossy, and usually the smallest for photos."),
}


@Parameter(name="*", group="Quality")
@dataclass(frozen=True, kw_only=True)
class Quality:
    """
    Parameters
    ----------
    format
        portable is JPEG or PNG; best is whichever of AVIF, WebP and lossless scores highest.
    effort
        More takes longer and looks better. fast estimates scores instead of measuring them.
    using
        How the budget is shared among the images.
    no_resize
        Keep every image's dimensions.
    min_size
        Resize no image to fewer pixels than this on its long side.
    min_quality
        Let no image score less than this (SSIMULACRA2) at its final size.
    keep_location
        Keep GPS metadata.
    """

    format: Format = Settings.format
    effort: Effort = Settings.effort
    using: Strategy = Settings.using
    no_resize: bool = False
    min_size: Annotated[int, Parameter(metavar="PIXELS")] = Settings.min_size
    min_quality: Annotated[float, Parameter(metavar="SCORE")] = Settings.min_quality
    keep_location: bool = False

    def settings(self) -> Settings:
        options = asdict(self)
        return Settings(resize=not options.pop("no_resize"), **options)


QUALITY = Quality()


@app.command
def run(
    *inputs: Path,
    out: Annotated[Path | None, Parameter(name=["--out", "-o"], metavar="DIR")] = None,
    budget: Budget = None,
    each: Each = None,
    zip: bool = False,
    purpose: Annotated[Purpose | None, Parameter(name="--for")] = None,
    dry_run: bool = False,
    quality: Quality = QUALITY,
    common: Common = COMMON,
) -> ExitStatus:
    """Write copies of the images that fit the budget, or write nothing.

    Parameters
    ----------
    inputs
        Images, or folders to search.
    out
        The folder to write to; with --zip, that or a .zip file.
    zip
        Write one archive that itself fits.
    purpose
        email leaves room for the third that mail encoding adds.
    dry_run
        Do the work and show the plan, but write no image.
    """
    goal, settings = Goal.parse(budget, each, zip=zip, purpose=purpose), quality.settings()
    if out is None and not dry_run:
        raise UsageError("the images need a place; add -o DIR, or --dry-run to see only the plan")
    if out and not zip and archive_path(out) == out:
        raise UsageError(f"-o {out} names an archive; add --zip, or name a folder")
    intake = find_images(inputs, out=out, own=[out, common.report])
    check_outputs(common.report, inputs=intake.names, force=common.force)
    to = Destination.checked(out, intake, zip=zip, force=common.force) if out and not dry_run else None
    if to and common.report:
        check_apart([to.archive or to.folder, common.report], [])
    with pack(intake, goal, settings, jobs=common.jobs, quiet=common.quiet) as packed:
        if to:
            packed.deliver(to)
        reported = not common.report or _write_report(packed, common.report)
    _announce(packed, to, common)
    return ExitStatus.DONE if reported and not packed.plan.failures else ExitStatus.FAILED


@app.command
def compare(
    *inputs: Path,
    budget: Budget = None,
    each: Each = None,
    quality: Quality = QUALITY,
    common: Common = COMMON,
) -> ExitStatus:
    """Print the size, scores and time of each strategy and codec at one budget.

    Parameters
    ----------
    inputs
        Images, or folders to search.
    """
    from metalgo_compress.comparison import compare_files

    goal, settings, intake = Goal.parse(budget, each), quality.settings(), find_images(inputs)
    check_outputs(common.report, inputs=intake.names, force=common.force)
    comparison = compare_files(intake, goal, settings, jobs=common.jobs, quiet=common.quiet)
    _name_failures(comparison.failures)
    if common.report:
        write_report(common.report, "Compression: comparison", [comparison.table()])
    if common.json:
        say_json(comparison)
    else:
        show_table(comparison.table())
    if all(row.size is None for row in comparison.rows):
        return ExitStatus.GOAL_NOT_MET
    return ExitStatus.FAILED if comparison.failures else ExitStatus.DONE


def list_engines() -> list[EngineStatus]:
    from PIL import features

    return [
        EngineStatus(name, description, "" if features.check(feature) else "install Pillow's wheel from PyPI")
        for name, (feature, description) in _CODECS.items()
    ]


def demo(out: Path, common: Common) -> list[Block]:
    from metalgo_compress.report import report_blocks

    intake = find_images([sample_folder("compress")])
    to = Destination.checked(out, intake, zip=False, force=True)
    with pack(intake, Goal(_DEMO_BUDGET), Settings(), jobs=common.jobs, quiet=common.quiet) as packed:
        packed.deliver(to)
        _announce(packed, to, common)
        return [
            Paragraph("Three public-domain photos, a simulated chart and a badge."),
            *report_blocks(packed),
        ]


def _write_report(packed: Packed, path: Path) -> bool:
    from metalgo_compress.report import report_blocks

    try:
        write_report(path, "Compression", report_blocks(packed))
    except OSError as error:
        complain(f"cannot write the report: {explain(error)}")
        return False
    return True


def _name_failures(failures: Mapping[Path, str]) -> None:
    for path, cause in failures.items():
        complain(cause if str(path) in cause else f"{path}: {cause}")


def _announce(packed: Packed, written: Destination | None, common: Common) -> None:
    """Whatever the options, no resized image and no missing file goes unmentioned."""
    _name_failures(packed.plan.failures)
    is_terse = common.json or (common.quiet and written is not None)
    if not is_terse and (written is None or 0 < len(packed.images) <= _MOST_ROWS_PRINTED):
        show_table(summary.image_table(packed))
    else:
        for image in packed.plan.images:
            if change := summary.resizing(image):
                warn(f"{image.source}: {change}")
    if common.json:
        say_json(summary.for_programs(packed, written))
    if not is_terse:
        place = f"see {written.archive or written.folder}" if written and packed.images else "nothing written"
        say(f"{summary.outcome(packed)}; {place}\n{summary.left_out(packed)}")
    elif packed.intake.left_out or packed.plan.failures:
        warn(summary.left_out(packed))
