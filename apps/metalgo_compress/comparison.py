"""The strategies and the codecs, side by side at one budget."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import get_args

from metalgo.errors import InputError
from metalgo_compress.fidelity import fresh_score
from metalgo_compress.goal import Goal
from metalgo_compress.intake import Intake, Sources, as_files, find_images
from metalgo_compress.packing import pack
from metalgo_compress.search import BudgetError
from metalgo_compress.settings import Effort, Format, Settings, Strategy
from metalgo_compress.sizes import Size, format_size
from metalgo_kit.parallel import parallel_map
from metalgo_kit.tables import Table

_COLUMNS = {
    "strategy": "",
    "format": "",
    "bytes": ",",
    "% of budget": ".1f",
    "mean score": ".1f",
    "worst score": ".1f",
    "encodes an image": ".1f",
    "seconds": ".1f",
    "note": "",
}


@dataclass(frozen=True)
class Row:
    """One strategy in one format. If it cannot meet the budget, it has only the `smallest` that it can.

    `share` is the part of the budget used. `mean` and `worst` are SSIMULACRA2 at the originals' sizes.
    `encodes` counts full encodes an image. `seconds` is wall time, without the measuring.
    """

    using: Strategy
    format: Format
    size: int | None = None
    share: float | None = None
    mean: float | None = None
    worst: float | None = None
    encodes: float | None = None
    seconds: float | None = None
    smallest: int | None = None
    refused: int = 0

    @property
    def note(self) -> str:
        if self.smallest is not None:
            return f"needs {format_size(self.smallest, round_up=True)}"
        return f"without {self.refused} that it cannot hold" if self.refused else ""


@dataclass(frozen=True)
class Comparison:
    """`failures` has the cause for each input that failed in every format."""

    budget: int
    rows: Sequence[Row]
    failures: Mapping[Path, str]

    def table(self) -> Table:
        rows = [
            (
                r.using,
                r.format,
                r.size,
                r.share and 100 * r.share,
                r.mean,
                r.worst,
                r.encodes,
                r.seconds,
                r.note,
            )
            for r in self.rows
        ]
        title = f"SSIMULACRA2 at the originals' sizes, within {format_size(self.budget)}"
        return Table(list(_COLUMNS), rows, title, _COLUMNS)


def compare(
    images: Sources,
    *,
    budget: Size | None = None,
    each: Size | None = None,
    format: Format = Settings.format,
    effort: Effort = Settings.effort,
    using: Strategy = Settings.using,
    resize: bool = Settings.resize,
    min_size: int = Settings.min_size,
    min_quality: float = Settings.min_quality,
    jobs: int | None = 1,
) -> Comparison:
    """Fit `images` by every strategy in `format`, then in every other format by `using`. Nothing is written.

    The parameters are those of `compress`.
    """
    goal = Goal.parse(budget, each)
    settings = Settings(
        format=format, effort=effort, using=using, resize=resize, min_size=min_size, min_quality=min_quality
    )
    with as_files(images) as paths:
        return compare_files(find_images(paths), goal, settings, jobs=jobs, quiet=True)


def compare_files(
    intake: Intake, goal: Goal, settings: Settings, *, jobs: int | None, quiet: bool
) -> Comparison:
    strategies = [settings.using] if goal.each else get_args(Strategy)  # `each` leaves nothing to share out
    variants = dict.fromkeys(
        [replace(settings, using=using) for using in strategies]
        + [replace(settings, format=format) for format in get_args(Format)]
    )
    outcomes = [_measure(intake, goal, variant, jobs, quiet) for variant in variants]
    failures = min((failed for row, failed in outcomes if row.smallest is None), key=len, default={})
    if len(failures) == len(intake.names):
        raise InputError("; ".join(failures.values()))
    rows = [replace(row, refused=len(failed.keys() - failures.keys())) for row, failed in outcomes]
    return Comparison(goal.limit, rows, failures)


def _measure(
    intake: Intake, goal: Goal, settings: Settings, jobs: int | None, quiet: bool
) -> tuple[Row, dict[Path, str]]:
    row, start = Row(settings.using, settings.format), time.perf_counter()
    try:
        with pack(intake, goal, settings, jobs=jobs, quiet=quiet) as packed:
            seconds, plan = time.perf_counter() - start, packed.plan
            scores = parallel_map(fresh_score, plan.images, jobs=jobs, label="Measuring", quiet=quiet)
    except BudgetError as error:
        return replace(row, smallest=error.smallest), {}
    if scores:
        row = replace(
            row,
            size=plan.size,
            share=plan.size / (goal.limit * (len(scores) if goal.each else 1)),
            mean=fmean(scores),
            worst=min(scores),
            encodes=fmean(sum(tried.step != "original" for tried in image.attempts) for image in plan.images),
            seconds=seconds,
        )
    return row, plan.failures
