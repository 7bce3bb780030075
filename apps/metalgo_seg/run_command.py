"""`metalgo seg run`."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from metalgo import UsageError
from metalgo.architect.setup import Setup
from metalgo_kit.batch import Batch, Job, Result
from metalgo_kit.exits import ExitStatus
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import Choice, Common
from metalgo_kit.outside import Outside
from metalgo_kit.run import run_batch
from metalgo_kit.tables import Cell, Table, write_csv
from metalgo_seg.io import Geometry, find_maps, is_image, write_map
from metalgo_seg.options import Expert, Images
from metalgo_seg.outside import Segmenter, Source
from metalgo_seg.pictures import write_overlay
from metalgo_seg.presets import Preset, preset_named, set_up
from metalgo_seg.region_table import region_table
from metalgo_seg.report import segmentation_blocks
from metalgo_seg.rules import Rule
from metalgo_seg.segmentation import Reading, Segmentation, segment_source


def run(
    inputs: Sequence[Path],
    out: Path,
    images: Images,
    expert: Expert,
    choice: Choice,
    outside: Outside,
    common: Common,
) -> ExitStatus:
    found = find_inputs(inputs, is_image, out=out)
    return run_batch(
        batch_of([source.path for source in found], images, expert, choice, outside), found, out, common
    )


def segmenters_for(paths: Iterable[Path], outside: Outside) -> dict[str, Segmenter]:
    return {
        **outside.functions,
        **{name: find_maps(folder, list(paths)) for name, folder in outside.folders.items()},
    }


def checked_set_up(segmenters: dict[str, Segmenter], images: Images, choice: Choice) -> tuple[Preset, Setup]:
    preset, setup = set_up(images.preset, choice.profile, segmenters)
    choice.check_using(setup.systems)
    if images.reading.diameter and not preset.finds_objects:
        raise UsageError("--diameter is for objects; add --preset nuclei or --preset stained")
    return preset, setup


def batch_of(
    paths: Sequence[Path], images: Images, expert: Expert, choice: Choice, outside: Outside
) -> Batch:
    segmenters = segmenters_for(paths, outside)
    preset, setup = checked_set_up(segmenters, images, choice)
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
