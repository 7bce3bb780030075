"""`metalgo ecg compare` and `fit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from metalgo import PredictiveSelection, Profile, UsageError
from metalgo.evaluate.comparison import Row
from metalgo_ecg import beat_types, evaluation, rhythm
from metalgo_ecg.options import Signal
from metalgo_ecg.profiles import Setup
from metalgo_ecg.quality import TIERS
from metalgo_ecg.run_command import outside_engines
from metalgo_kit.comparisons import Layout, present, present_fit
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.options import Aim, Choice, Common
from metalgo_kit.outside import OUTSIDE, Outside


def compare_or_fit(
    task: str,
    data: Sequence[Path],
    out: Path | None,
    signal: Signal,
    aim: Aim,
    choice: Choice,
    outside: Outside,
    common: Common,
) -> ExitStatus:
    """Compare the systems for a task or, given `out`, fit them."""
    if task != "beats" and aim.time_limit is not None:
        raise UsageError("--time-limit is for --task beats; leave it out")
    if task == "types" and outside != OUTSIDE:
        raise UsageError("outside engines are for --task beats or rhythm; leave them out")
    files: Any = rhythm.labelled_records(data) if task == "rhythm" else evaluation.labelled_records(data)
    labels = [] if task == "rhythm" else files.truths.values()
    check_outputs(out, common.report, inputs=[*files.truths, *labels], force=common.force)
    engines = outside_engines(files.truths, outside)
    module: Any
    given: tuple[Any, Any]
    if task == "beats":
        module, layout, given = evaluation, LAYOUT, (signal.reading, Setup.of(choice.profile, engines))
        choice.check_using(given[1].systems)
    elif task == "rhythm":
        module, layout, given = (
            rhythm,
            rhythm.LAYOUT,
            (signal.reading.open, rhythm.set_up(choice.profile, engines)),
        )
    else:
        profile = choice.profile and beat_types.load_profile(choice.profile)
        module, layout, given = beat_types, beat_types.LAYOUT, (signal.reading.open, profile)
    arguments = files, *given, choice.using, common.jobs
    if out is None:
        comparison = module.compare_files(*arguments, quiet=common.quiet)
        return present(
            comparison, layout, common, title=f"ECG {task}: comparison", unlabelled=files.unlabelled
        )
    result = module.fit_files(*arguments, objective=aim.objective(layout.scale), quiet=common.quiet)
    title, routes = f"ECG {task}: fit", _routes(result.profile)
    return present_fit(result, out, layout, common, title=title, unlabelled=files.unlabelled, remarks=routes)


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
