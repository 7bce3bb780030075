"""`metalgo ocr compare` and `fit`, and the demo."""

from collections.abc import Sequence
from pathlib import Path

from metalgo import UsageError
from metalgo_kit.apps import sample_folder
from metalgo_kit.comparisons import comparison_blocks, present, present_fit
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import AIM, CHOICE, Aim, Choice, Common
from metalgo_kit.outside import OUTSIDE, Outside
from metalgo_kit.report import Block, Paragraph, Section
from metalgo_kit.run import demo_batch
from metalgo_kit.streams import warn
from metalgo_ocr import evaluation, learning
from metalgo_ocr.differences import LAYOUT, differences
from metalgo_ocr.languages import parse_languages
from metalgo_ocr.run_command import Order, batch_of, checked_set_up
from metalgo_ocr.sources import is_document


def compare(data: Sequence[Path], lang: str, choice: Choice, outside: Outside, common: Common) -> ExitStatus:
    files = evaluation.labelled_pages(data)
    check_outputs(common.report, inputs=[*files.truths, *files.truths.values()], force=common.force)
    setup = checked_set_up(files.truths, choice, outside)
    found = evaluation.compare_files(
        files, parse_languages(lang), setup, choice.using, common.jobs, quiet=common.quiet
    )
    if found.warning:
        warn(found.warning)
    more = [differences(found.system, found.pages)] if common.report else []
    return present(
        found.comparison, LAYOUT, common, title="OCR: comparison", unlabelled=files.unlabelled, more=more
    )


def fit(
    data: Sequence[Path],
    out: Path,
    corrections: Path | None,
    lang: str,
    aim: Aim,
    choice: Choice,
    outside: Outside,
    common: Common,
) -> ExitStatus:
    objective = aim.objective(LAYOUT.scale)
    if corrections and aim != AIM:
        raise UsageError("--corrections adds to the present default; choose that first, by a fit without it")
    if corrections:
        return _learn(data, corrections, out, parse_languages(lang), choice, outside, common)
    files = evaluation.labelled_pages(data)
    check_outputs(out, common.report, inputs=[*files.truths, *files.truths.values()], force=common.force)
    setup, languages = checked_set_up(files.truths, choice, outside), parse_languages(lang)
    result, warning = evaluation.fit_files(
        files, languages, setup, choice.using, common.jobs, objective=objective, quiet=common.quiet
    )
    if warning:
        warn(warning)
    return present_fit(result, out, LAYOUT, common, title="OCR: fit", unlabelled=files.unlabelled)


def demo(out: Path, common: Common) -> list[Block]:
    folder = sample_folder("ocr")
    batch = batch_of([], Order(("eng",)), CHOICE, OUTSIDE)
    blocks = demo_batch(batch, find_inputs([folder], is_document), out, common)
    comparison = evaluation.compare(folder, jobs=common.jobs)
    return [
        Paragraph("The samples are simulated, so their errors say little about real scans."),
        *blocks,
        Section("Engines against patterns", comparison_blocks(comparison, LAYOUT)),
    ]


def _learn(
    data: Sequence[Path],
    corrections: Path,
    out: Path,
    languages: tuple[str, ...],
    choice: Choice,
    outside: Outside,
    common: Common,
) -> ExitStatus:
    files = learning.reviewed_pages(data, corrections)
    truths = [truth if isinstance(truth, Path) else truth.file for truth in files.truths.values()]
    check_outputs(out, common.report, inputs=[*files.truths, *truths], force=common.force)
    setup = checked_set_up(files.truths, choice, outside)
    result = learning.learn(files, languages, setup, choice.using, common.jobs, quiet=common.quiet)
    return present_fit(result, out, LAYOUT, common, title="OCR: fit", unlabelled=files.unlabelled)
