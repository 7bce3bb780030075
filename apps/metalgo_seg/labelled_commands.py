"""`metalgo seg compare` and `fit`, and the demo."""

from collections.abc import Sequence
from pathlib import Path

from metalgo.architect.setup import Setup
from metalgo_kit.apps import sample_folder
from metalgo_kit.comparisons import Layout, comparison_blocks, present, present_fit
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import CHOICE, Aim, Choice, Common
from metalgo_kit.outside import OUTSIDE, Outside
from metalgo_kit.report import Block, Paragraph, Section
from metalgo_kit.run import demo_batch
from metalgo_seg import evaluation
from metalgo_seg.choices import PRESETS
from metalgo_seg.io import is_image
from metalgo_seg.options import EXPERT, Images
from metalgo_seg.outside import Source
from metalgo_seg.presets import Preset, preset_named
from metalgo_seg.report import OBJECT_LAYOUT, REGION_LAYOUT, segmentation_blocks
from metalgo_seg.run_command import batch_of, checked_set_up, segmenters_for
from metalgo_seg.segmentation import Reading, segment_source

_EXAMPLES = 3


def compare(
    data: Sequence[Path], images: Images, choice: Choice, outside: Outside, common: Common
) -> ExitStatus:
    files = evaluation.labelled_images(data)
    check_outputs(common.report, inputs=_all_files(files), force=common.force)
    preset, setup = checked_set_up(segmenters_for(files.truths, outside), images, choice)
    comparison = evaluation.compare_files(
        files, images.reading, preset, setup, choice.using, common.jobs, quiet=common.quiet
    )
    readable = [path for path in files.truths if str(path) not in comparison.left_out]
    shown = readable[:_EXAMPLES] if common.report else []
    examples = [_example(path, images.reading, preset, setup, choice.using) for path in shown]
    return present(
        comparison,
        _layout(preset),
        common,
        title="Segmentation: comparison",
        unlabelled=files.unlabelled,
        more=examples,
    )


def fit(
    data: Sequence[Path],
    out: Path,
    images: Images,
    aim: Aim,
    choice: Choice,
    outside: Outside,
    common: Common,
) -> ExitStatus:
    files = evaluation.labelled_images(data)
    check_outputs(out, common.report, inputs=_all_files(files), force=common.force)
    preset, setup = checked_set_up(segmenters_for(files.truths, outside), images, choice)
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
    remarks = []
    if len(files.truths) == 1 and not choice.using:
        remarks.append("One image cannot tell a gain from noise: label more, or choose with --using.")
    return present_fit(
        result,
        out,
        _layout(preset),
        common,
        title="Segmentation: fit",
        unlabelled=files.unlabelled,
        remarks=remarks,
    )


def demo(out: Path, common: Common) -> list[Block]:
    blocks: list[Block] = [
        Paragraph("The samples are simulated, so their errors say little about real images.")
    ]
    for name in PRESETS:
        folder = sample_folder("seg") / name
        batch = batch_of([], Images(preset=name), EXPERT, CHOICE, OUTSIDE)
        results = demo_batch(batch, find_inputs([folder / "images"], is_image), out / name, common)
        table = comparison_blocks(evaluation.compare(folder, preset=name), _layout(preset_named(name)))
        blocks.append(Section(f"The preset {name}", [*results, *table]))
    return blocks


def _layout(preset: Preset) -> Layout:
    return OBJECT_LAYOUT if preset.finds_objects else REGION_LAYOUT


def _all_files(files: evaluation.LabelledImages) -> list[Path]:
    return [path for image, truths in files.truths.items() for path in (image, *truths)]


def _example(path: Path, reading: Reading, preset: Preset, setup: Setup, using: str | None) -> Block:
    image = Source.read(path)
    result = segment_source(image, reading, preset, setup, using=using, rule=None)
    return Section(path.name, segmentation_blocks(reading.chosen(image.pixels), result))
