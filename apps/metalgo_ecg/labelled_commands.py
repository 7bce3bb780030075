"""`metalgo ecg compare` and `fit`, and the demo."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from metalgo import Comparison, PredictiveSelection, Profile, UsageError
from metalgo.architect.deployment import Redeployment
from metalgo.evaluate.results import Row
from metalgo_ecg import beat_types, evaluation, rhythm
from metalgo_ecg.io import is_recording
from metalgo_ecg.options import SIGNAL, Signal
from metalgo_ecg.profiles import Setup
from metalgo_ecg.quality import TIERS
from metalgo_ecg.run_command import batch_of, outside_engines
from metalgo_kit.apps import sample_folder
from metalgo_kit.comparisons import Layout, comparison_blocks, present, present_fit
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import CHOICE, Aim, Choice, Common
from metalgo_kit.outside import OUTSIDE, Outside
from metalgo_kit.report import Block, Paragraph, Section
from metalgo_kit.run import demo_batch


class _Study(NamedTuple):
    """A task's `compare_files` and `fit_files`, already given the recordings and the systems."""

    compare: Callable[..., Comparison]
    fit: Callable[..., Redeployment]
    layout: Layout
    unlabelled: list[Path]


def compare(
    data: Sequence[Path], task: str, signal: Signal, choice: Choice, outside: Outside, common: Common
) -> ExitStatus:
    study = _STUDIES[task](data, None, signal, choice, outside, common)
    comparison = study.compare(choice.using, common.jobs, quiet=common.quiet)
    title = f"ECG {task}: comparison"
    return present(comparison, study.layout, common, title=title, unlabelled=study.unlabelled)


def fit(
    data: Sequence[Path],
    out: Path,
    task: str,
    signal: Signal,
    aim: Aim,
    choice: Choice,
    outside: Outside,
    common: Common,
) -> ExitStatus:
    if task != "beats" and aim.time_limit is not None:
        raise UsageError("--time-limit is for --task beats; leave it out")
    study = _STUDIES[task](data, out, signal, choice, outside, common)
    objective = aim.objective(study.layout.scale)
    result = study.fit(choice.using, common.jobs, objective=objective, quiet=common.quiet)
    title, routes = f"ECG {task}: fit", _routes(result.profile)
    return present_fit(
        result, out, study.layout, common, title=title, unlabelled=study.unlabelled, remarks=routes
    )


def demo(out: Path, common: Common) -> list[Block]:
    folder = sample_folder("ecg")
    batch = batch_of([], SIGNAL, CHOICE, OUTSIDE)
    blocks = demo_batch(batch, find_inputs([folder], is_recording), out, common)
    return [
        Paragraph("The samples are simulated, so their errors say little about real recordings."),
        *blocks,
        Section("Engines against patterns", comparison_blocks(evaluation.compare(folder), LAYOUT)),
    ]


def _beats(
    data: Sequence[Path], out: Path | None, signal: Signal, choice: Choice, outside: Outside, common: Common
) -> _Study:
    files = evaluation.labelled_records(data)
    check_outputs(out, common.report, inputs=[*files.truths, *files.truths.values()], force=common.force)
    setup = Setup.of(choice.profile, outside_engines(files.truths, outside))
    choice.check_using(setup.systems)
    given = files, signal.reading, setup
    return _Study(
        partial(evaluation.compare_files, *given),
        partial(evaluation.fit_files, *given),
        LAYOUT,
        files.unlabelled,
    )


def _types(
    data: Sequence[Path], out: Path | None, signal: Signal, choice: Choice, outside: Outside, common: Common
) -> _Study:
    if outside != OUTSIDE:
        raise UsageError("outside engines are for --task beats or rhythm; leave them out")
    files = evaluation.labelled_records(data)
    check_outputs(out, common.report, inputs=[*files.truths, *files.truths.values()], force=common.force)
    given = files, signal.reading.open, beat_types.load_profile(choice.profile) if choice.profile else None
    return _Study(
        partial(beat_types.compare_files, *given),
        partial(beat_types.fit_files, *given),
        beat_types.LAYOUT,
        files.unlabelled,
    )


def _rhythm(
    data: Sequence[Path], out: Path | None, signal: Signal, choice: Choice, outside: Outside, common: Common
) -> _Study:
    files = rhythm.labelled_records(data)
    check_outputs(out, common.report, inputs=files.truths, force=common.force)
    given = files, signal.reading.open, rhythm.set_up(choice.profile, outside_engines(files.truths, outside))
    return _Study(
        partial(rhythm.compare_files, *given),
        partial(rhythm.fit_files, *given),
        rhythm.LAYOUT,
        files.unlabelled,
    )


_STUDIES = {"beats": _beats, "types": _types, "rhythm": _rhythm}


def _routes(profile: Profile) -> list[str]:
    default = profile.settings["default"]
    if not (isinstance(default, PredictiveSelection) and default.routes_):
        return []
    routes = (f"{tier}: {default.routes_[tier].name}" for tier in TIERS if tier in default.routes_)
    return [f"Its routes are {', '.join(routes)}."]


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else np.nan


def _found(row: Row) -> float:
    return row.out_of - row.counts["missed"]


LAYOUT = Layout(
    measure="error %",
    time="s/hour",
    per=lambda row: row.counts["hours"],
    digits=3,
    columns={
        "sensitivity %": lambda row: _percent(_found(row), row.out_of),
        "precision %": lambda row: _percent(_found(row), _found(row) + row.counts["false"]),
        "50 ms error %": lambda row: _percent(row.counts["errors_50ms"], row.out_of),
    },
    category="tier",
)
