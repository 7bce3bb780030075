"""`metalgo compress`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from metalgo.errors import UsageError
from metalgo_compress.archive import archive_path
from metalgo_compress.goal import Goal, Purpose
from metalgo_compress.settings import Effort, Format, Settings, Strategy
from metalgo_kit.apps import EngineStatus, sample_folder
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_apart, check_outputs
from metalgo_kit.options import COMMON, Common

if TYPE_CHECKING:
    from metalgo_kit.report import Block

app = App(name="compress", help="Fit a set of images into a storage budget.")

Budget = Annotated[str | None, Parameter(metavar="SIZE", help="The limit for the whole set, such as 5MB.")]
Each = Annotated[str | None, Parameter(metavar="SIZE", help="The limit for each image, such as 200KB.")]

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
    from metalgo_compress.announcement import announce, try_report
    from metalgo_compress.intake import find_images
    from metalgo_compress.packing import Destination, pack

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
        reported = not common.report or try_report(packed, common.report)
    announce(packed, to, common)
    return ExitStatus.DONE if reported and not packed.plan.failures else ExitStatus.FAILED


@app.command
def compare(
    *inputs: Path,
    budget: Budget = None,
    each: Each = None,
    quality: Quality = QUALITY,
    common: Common = COMMON,
) -> ExitStatus:
    """Print the scores, size and time of each codec alone and of each pattern, at one budget.

    Parameters
    ----------
    inputs
        Images, or folders to search.
    """
    from metalgo_compress.comparison import LAYOUT, compare_files
    from metalgo_compress.intake import find_images
    from metalgo_kit.comparisons import present

    goal, settings, intake = Goal.parse(budget, each), quality.settings(), find_images(inputs)
    check_outputs(common.report, inputs=intake.names, force=common.force)
    comparison = compare_files(intake, goal, settings, jobs=common.jobs, quiet=common.quiet)
    remarks = ["Points lost are 100 less SSIMULACRA2, at the originals' sizes.", *comparison.warnings]
    return present(comparison, LAYOUT, common, title="Compression: comparison", remarks=remarks)


def list_engines() -> list[EngineStatus]:
    from PIL import features

    return [
        EngineStatus(name, description, "" if features.check(feature) else "install Pillow's wheel from PyPI")
        for name, (feature, description) in _CODECS.items()
    ]


def demo(out: Path, common: Common) -> "list[Block]":
    from metalgo_compress.announcement import announce
    from metalgo_compress.intake import find_images
    from metalgo_compress.packing import Destination, pack
    from metalgo_compress.report import report_blocks
    from metalgo_kit.report import Paragraph

    intake = find_images([sample_folder("compress")])
    to = Destination.checked(out, intake, zip=False, force=True)
    with pack(intake, Goal(_DEMO_BUDGET), Settings(), jobs=common.jobs, quiet=common.quiet) as packed:
        packed.deliver(to)
        announce(packed, to, common)
        return [
            Paragraph("Three public-domain photos, a simulated chart and a badge."),
            *report_blocks(packed),
        ]
