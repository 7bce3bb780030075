"""Each codec alone beside the Sequential Try and its ways of sharing, at one budget."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np

from metalgo.errors import InputError
from metalgo.evaluate.comparison import Entry, tabulate
from metalgo.evaluate.results import Comparison
from metalgo.task import Losses
from metalgo_compress.fidelity import fresh_score
from metalgo_compress.goal import Goal
from metalgo_compress.intake import Intake, Sources, as_files, find_images
from metalgo_compress.packing import pack
from metalgo_compress.search import BudgetError
from metalgo_compress.settings import Effort, Format, Settings, Strategy
from metalgo_compress.sizes import Size, format_size
from metalgo_kit.comparisons import Layout
from metalgo_kit.parallel import parallel_map

_ENGINES: tuple[Format, ...] = ("jpeg", "webp", "avif")
_MIXTURES: tuple[Format, ...] = ("portable", "best")

LAYOUT = Layout(
    "points lost",
    "s an image",
    per=lambda row: row.out_of,
    scale=1,
    digits=1,
    columns={
        "mean score": lambda row: 100 - row.error,
        "worst score": lambda row: row.counts["worst"],
        "% of budget": lambda row: 100 * row.counts["share"],
        "encodes an image": lambda row: row.counts["encodes"] / row.out_of,
    },
)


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
    """Fit `images` in several ways, and measure each. The parameters are those of `compress`.

    The engines are JPEG, WebP and AVIF, each at one quality for all. The patterns are every strategy in
    `format`, and `portable` and `best` by `using`. A row's `error` is 100 less the mean SSIMULACRA2 at the
    originals' sizes, in which an image that its format cannot hold scores 0. Its `counts` have `bytes`, the
    `share` of the budget, full `encodes` and the `worst` score. A way that cannot meet the budget has no
    row, but is named in `warnings`; if none can, `BudgetError` is raised. Nothing is written.

    >>> from skimage.data import astronaut
    >>> comparison = compare(astronaut()[:128, 160:288], each="3KB", effort="fast")
    >>> list(comparison)
    ['jpeg', 'webp', 'avif', 'portable balanced', 'best balanced']
    >>> comparison["best balanced"].error < comparison["jpeg"].error
    True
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
    outcomes, unmet = {}, {}
    for name, system in _systems(settings, goal).items():
        try:
            outcomes[name] = _measure(intake, goal, system, jobs, quiet)
        except BudgetError as error:
            unmet[name] = error
    read = [path for path in intake.names if any(path in each.figures for each in outcomes.values())]
    if unmet and not read:
        raise min(unmet.values(), key=lambda error: error.smallest)
    causes = {path: cause for each in outcomes.values() for path, cause in each.failures.items()}
    if not read:
        raise InputError("; ".join(causes.values()))
    entries = [outcome.entry(name, read, goal) for name, outcome in outcomes.items()]
    return Comparison(
        tabulate(entries, groups=np.arange(len(read))),
        failures={
            f"{entry.name}: cannot hold some images, which score 0": int(entry.failed.sum())
            for entry in entries
            if entry.failed.any()
        },
        left_out={str(path): causes[path] for path in sorted(causes.keys() - read)},
        percent=False,
        warnings=[
            f"{name} needs {format_size(error.smallest, round_up=True)}, and is left out."
            for name, error in unmet.items()
        ],
    )


@dataclass(frozen=True)
class _Outcome:
    """`figures` has each image's score, bytes and full encodes. `seconds` leave out the scoring."""

    figures: dict[Path, tuple[float, int, int]]
    failures: dict[Path, str]
    seconds: float

    def entry(self, name: str, paths: list[Path], goal: Goal) -> Entry:
        scores, sizes, encodes = np.array([self.figures.get(path, (0, 0, 0)) for path in paths], float).T
        counts = {
            "bytes": sizes,
            "share": sizes / (goal.limit * (len(paths) if goal.each else 1)),
            "encodes": encodes,
            "worst": np.where(np.arange(len(paths)) == scores.argmin(), scores, 0),  # counts are summed
        }
        return Entry(
            name,
            "engine" if name in _ENGINES else "pattern",
            Losses(100 - scores, np.ones(len(paths)), counts),
            np.full(len(paths), self.seconds / len(paths)),
            failed=sizes == 0,
        )


def _systems(settings: Settings, goal: Goal) -> dict[str, Settings]:
    engines = {str(format): replace(settings, format=format, using="uniform") for format in _ENGINES}
    strategies = [settings.using] if goal.each else get_args(Strategy)  # `each` leaves nothing to share out
    patterns = [replace(settings, using=using) for using in strategies]
    patterns += [replace(settings, format=format) for format in _MIXTURES]
    return engines | {
        f"{each.format} {each.using}": each for each in patterns if each not in engines.values()
    }


def _measure(intake: Intake, goal: Goal, settings: Settings, jobs: int | None, quiet: bool) -> _Outcome:
    start = time.perf_counter()
    with pack(intake, goal, settings, jobs=jobs, quiet=quiet) as packed:
        seconds, plan = time.perf_counter() - start, packed.plan
        scores = parallel_map(fresh_score, plan.images, jobs=jobs, label="Measuring", quiet=quiet)
    figures = {
        image.source: (score, image.chosen.size, sum(tried.step != "original" for tried in image.attempts))
        for image, score in zip(plan.images, scores, strict=True)
    }
    return _Outcome(figures, plan.failures, seconds)
