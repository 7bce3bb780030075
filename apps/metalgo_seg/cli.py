"""`metalgo seg`."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from cyclopts import App

from metalgo import UsageError
from metalgo.architect.setup import Setup
from metalgo_kit.apps import EngineStatus, sample_folder
from metalgo_kit.batch import Batch, Job, Result
from metalgo_kit.comparisons import Layout, comparison_blocks, present
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import AIM, CHOICE, COMMON, Aim, Choice, Common, OutputFile, OutputFolder
from metalgo_kit.outside import OUTSIDE, Outside
from metalgo_kit.report import Block, Paragraph, Section
from metalgo_kit.run import demo_batch, run_batch
from metalgo_kit.tables import Cell, Table, write_csv
from metalgo_seg import evaluation
from metalgo_seg.fuse_command import fuse
from metalgo_seg.io import Geometry, find_maps, is_image, write_map
from metalgo_seg.options import EXPERT, IMAGES, Expert, Images
from metalgo_seg.outside import Segmenter, Source
from metalgo_seg.pictures import write_overlay
from metalgo_seg.presets import PRESETS, Preset, preset_named, set_up
from metalgo_seg.region_table import region_table
from metalgo_seg.report import OBJECT_LAYOUT, REGION_LAYOUT, segmentation_blocks
from metalgo_seg.rules import Rule
from metalgo_seg.segmentation import Reading, Segmentation, segment_source

app = App(name="seg", help="Segment images, or fuse label maps.")
app.command(fuse)

_EXAMPLES = 3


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
    found = find_inputs(inputs, is_image, out=out)
    return run_batch(
        _batch([source.path for source in found], images, expert, choice, outside), found, out, common
    )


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
    files = evaluation.labelled_images(data)
    check_outputs(common.report, inputs=_all_files(files), force=common.force)
    preset, setup = _set_up(_segmenters(files.truths, outside), images, choice)
    comparison = evaluation.compare_files(
        files, images.reading, preset, setup, choice.using, common.jobs, quiet=common.quiet
    )
    shown = [path for path in files.truths if str(path) not in comparison.left_out][
        : _EXAMPLES * bool(common.report)
    ]
    examples = [_example(path, images.reading, preset, setup, choice.using) for path in shown]
    return present(
        comparison,
        _layout(preset),
        common,
        title="Segmentation: comparison",
        unlabelled=files.unlabelled,
        more=examples,
    )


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
    files = evaluation.labelled_images(data)
    check_outputs(out, common.report, inputs=_all_files(files), force=common.force)
    preset, setup = _set_up(_segmenters(files.truths, outside), images, choice)
    result = evaluation.fit_files(
        files,
        images.reading,
        preset,
        setup,
        choice.using,
        common.jobs,
        objective=aim.objective(),
        quiet=common.quiet,
    )
    result.profile.save(out)
    remarks = [*result.changes, f"Use it with --profile {out}"]
    if len(files.truths) == 1 and not choice.using:
        remarks.insert(-1, "One image cannot tell a gain from noise: label more, or choose with --using.")
    return present(
        result.comparison,
        _layout(preset),
        common,
        title="Segmentation: fit",
        unlabelled=files.unlabelled,
        remarks=remarks,
    )


def list_engines() -> list[EngineStatus]:
    engines = {engine.name: engine for name in PRESETS for engine in preset_named(name).engines}
    return [EngineStatus(name, getattr(engine, "description", "")) for name, engine in engines.items()]


def demo(out: Path, common: Common) -> list[Block]:
    blocks: list[Block] = [
        Paragraph("The samples are simulated, so their errors say little about real images.")
    ]
    for name in PRESETS:
        folder = sample_folder("seg") / name
        batch = _batch([], Images(preset=name), EXPERT, CHOICE, OUTSIDE)
        results = demo_batch(batch, find_inputs([folder / "images"], is_image), out / name, common)
        table = comparison_blocks(evaluation.compare(folder, preset=name), _layout(preset_named(name)))
        blocks.append(Section(f"The preset {name}", [*results, *table]))
    return blocks


def _layout(preset: Preset) -> Layout:
    return OBJECT_LAYOUT if preset.finds_objects else REGION_LAYOUT


def _all_files(files: evaluation.Images) -> list[Path]:
    return [path for image, truths in files.truths.items() for path in (image, *truths)]


def _segmenters(paths: Iterable[Path], outside: Outside) -> dict[str, Segmenter]:
    return {
        **outside.functions,
        **{name: find_maps(folder, list(paths)) for name, folder in outside.folders.items()},
    }


def _set_up(segmenters: dict[str, Segmenter], images: Images, choice: Choice) -> tuple[Preset, Setup]:
    preset, setup = set_up(images.preset, choice.profile, segmenters)
    choice.check_using(setup.systems)
    if images.reading.diameter and not preset.finds_objects:
        raise UsageError("--diameter is for objects; add --preset nuclei or --preset stained")
    return preset, setup


def _batch(paths: Sequence[Path], images: Images, expert: Expert, choice: Choice, outside: Outside) -> Batch:
    segmenters = _segmenters(paths, outside)
    preset, setup = _set_up(segmenters, images, choice)
    if expert.rule and choice.using:
        raise UsageError("an expert rule takes the place of --using; give one or the other")
    stored = [files for files in segmenters.values() if not callable(files)]
    return Batch(
        title="Segmentation",
        process=partial(_process, images.reading, preset.name, setup, choice.using, expert.rule),
        suffixes=(".labels.tif", ".overlay.png", ".regions.csv"),
        settings={
            "reading": images.reading,
            "rule": expert.settings,
            "using": choice.using,
            "profile": choice.profile or preset.shipped,
            "outside": outside.settings,
        },
        companions=lambda path: [files[path] for files in stored if path in files],
    )


def _process(
    reading: Reading, preset: str, setup: Setup, using: str | None, rule: Rule | None, job: Job
) -> Result:
    image = Source.read(job.path)
    result = segment_source(image, reading, preset_named(preset), setup, using=using, rule=rule)
    write_map(job.output(".labels.tif"), result.labels, image.geometry)
    write_overlay(job.output(".overlay.png"), reading.chosen(image.pixels), result.labels)
    table = _table(image, result)
    write_csv(job.output(".regions.csv"), table.columns, table.rows)
    figures: dict[str, Cell] = {
        "preset": preset,
        "regions": result.count,
        "diameter_px": result.diameter and round(result.diameter, 1),
        "agreement": round(float(result.agreement[1:].mean()), 3) if result.count else None,
    }
    blocks = segmentation_blocks(reading.chosen(image.pixels), result) if job.wants_report else ()
    return Result(figures, blocks, [str(failure) for failure in result.trace.failures])


def _table(image: Source, result: Segmentation) -> Table:
    """A stack's segments each lie in one plane, so they have areas, and only its sides are edges."""
    measure = partial(region_table, agreement=result.agreement)
    if result.labels.ndim == 2:
        return measure(result.labels, image=image.pixels, geometry=image.geometry)
    whole = image.geometry or Geometry()
    flat = Geometry(whole.spacing and whole.spacing[1:], whole.unit)
    tables = [
        measure(labels, image=pixels, geometry=flat)
        for labels, pixels in zip(result.labels, image.pixels, strict=True)
    ]
    rows = [(*row, plane) for plane, table in enumerate(tables) for row in table.rows]
    return Table([*tables[0].columns, "plane"], rows)


def _example(path: Path, reading: Reading, preset: Preset, setup: Setup, using: str | None) -> Block:
    image = Source.read(path)
    result = segment_source(image, reading, preset, setup, using=using, rule=None)
    return Section(path.name, segmentation_blocks(reading.chosen(image.pixels), result))
