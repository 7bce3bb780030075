"""Fitting images into a budget by Sequential Try: as they are, losslessly, with loss, then smaller."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from metalgo import (
    Batch,
    EngineError,
    Exhausted,
    Failure,
    GoalError,
    InputError,
    Run,
    SequentialTry,
    UsageError,
)
from metalgo_compress.album import Album, Choice, Steps, size_of
from metalgo_compress.encoding import Job
from metalgo_compress.original import Original
from metalgo_compress.outlook import Outlook
from metalgo_compress.plan import Plan, Planned, Stage, Step
from metalgo_compress.settings import Settings
from metalgo_compress.workbench import forget
from metalgo_kit.exits import explain
from metalgo_kit.parallel import as_completed

STEPS: Steps = ("original", "lossless", "lossy", "resized")
_WORTH_RESIZING = 45  # under this score, fewer pixels may look better
_HOPELESS = 1.25  # times the budget, by prediction


class BudgetError(GoalError):
    """`smallest` is a budget that can be met. `source` is the image that needs it, if each has its own."""

    def __init__(self, smallest: int, source: Path | None = None) -> None:
        super().__init__(smallest, source)
        self.smallest, self.source = smallest, source

    def __str__(self) -> str:
        return f"the budget cannot be met: {self.source or 'the set'} needs {self.smallest:,} bytes"


def make_plan(
    paths: Iterable[Path],
    staging: Path,
    *,
    budget: int | None = None,
    each: int | None = None,
    settings: Settings,
    jobs: int | None = None,
    quiet: bool = True,
) -> Plan:
    """Choose an encode of each image, within a `budget` for the set or one for `each`, staging them all."""
    try:
        if budget is not None and each is None:
            return _plan_set(list(paths), staging, budget, settings, jobs, quiet)
        if each is not None and budget is None:
            return _plan_each(list(paths), staging, each, settings, jobs, quiet)
    finally:
        forget()
    raise UsageError("Give a budget for the set, or one for each image, and not both.")


@dataclass(frozen=True)
class _Try:
    """The engine that allows every step up to its own. It gives no choice if that is hopeless."""

    name: Step

    def __call__(self, items: Batch, run: Run) -> list[Choice | OSError | None]:
        try:
            return [self._choice(album) for album in items]
        except OSError as error:  # a full disk is no reason to go on to the next try
            return [error]

    def _choice(self, album: Album) -> Choice | None:
        steps = STEPS[: STEPS.index(self.name) + 1]
        if self.name in ("lossless", "resized"):
            album.probe(resized=self.name == "resized")
        expected = album.choose(steps, predicted=True)
        if self.name == "lossy" and expected and album.offer_near_lossless(expected):
            expected = album.choose(steps, predicted=True)
        if expected is None:
            return None
        is_last = self.name == "resized" or (self.name == "lossy" and not _can_resize(album))
        too_poor = _worst(expected) < _WORTH_RESIZING - 8
        if not is_last and (size_of(expected) > _HOPELESS * album.budget or too_poor):
            return None
        choice = album.settle(steps)
        if self.name == "lossy" and choice and album.offer_near_lossless(choice):
            return album.settle(steps)
        return choice


def _plan_set(
    paths: Sequence[Path], staging: Path, budget: int, settings: Settings, jobs: int | None, quiet: bool
) -> Plan:
    album = Album([], budget, settings, jobs, quiet)
    for path in paths:
        try:
            album.outlooks.append(
                Outlook(Job(Original.open(path, keep_location=settings.keep_location), settings, staging))
            )
        except (InputError, OSError) as error:
            album.failures[path] = explain(error)
    run = Run([album])
    tries = [_Try(step) for step in STEPS[: None if _can_resize(album) else -1]]
    (choice,) = run.ask(SequentialTry(tries, accept=_is_good, keep_order=True))
    tried = {each.name: run.trace[each.name].outputs[0] for each in tries if each.name in run.trace}
    for outcome in tried.values():
        if isinstance(outcome, OSError):
            raise outcome
        if isinstance(outcome, Failure):
            raise EngineError(str(outcome))
    if isinstance(choice, Exhausted):
        made = [outcome for outcome in tried.values() if outcome is not None]
        if not made:
            raise GoalError(
                f"an image cannot score {settings.min_quality:g} in this format; lower the least quality"
            )
        # Among tries that fit but look poor, the last had the most freedom.
        if (choice := next((outcome for outcome in reversed(made) if album.fits(outcome)), None)) is None:
            raise BudgetError(math.ceil(1.02 * min(map(size_of, made))))
    stages = [
        Stage(step, None if outcome is None else size_of(outcome), outcome is choice)
        for step, outcome in tried.items()
    ]
    images = [
        Planned(
            outlook.job.original.path,
            outlook.job.original.size,
            outlook.job.original.dimensions,
            option.attempt,
            outlook.attempts,
        )
        for outlook, option in choice.items()
    ]
    return Plan(images, album.failures, stages)


def _plan_each(
    paths: Sequence[Path], staging: Path, each: int, settings: Settings, jobs: int | None, quiet: bool
) -> Plan:
    work = partial(_plan_one, staging, each, settings)
    results = dict(as_completed(work, paths, jobs=jobs, label="Compressing", quiet=quiet))
    if unmet := [
        (result.smallest, paths[index])
        for index, result in results.items()
        if isinstance(result, BudgetError)
    ]:
        raise BudgetError(*max(unmet))
    plans = [
        result if isinstance(result := results[index], Plan) else Plan([], {path: explain(result)}, [])
        for index, path in enumerate(paths)
    ]
    failures = {path: cause for plan in plans for path, cause in plan.failures.items()}
    return Plan(
        [image for plan in plans for image in plan.images],
        failures,
        plans[0].stages if len(plans) == 1 else [],
    )


def _plan_one(staging: Path, budget: int, settings: Settings, path: Path) -> Plan | BudgetError:
    try:
        return _plan_set([path], staging, budget, settings, 1, True)
    except BudgetError as error:
        return error


def _is_good(album: Album, choice: Choice | OSError | None) -> bool:
    if isinstance(choice, OSError):
        return True
    return choice is not None and album.fits(choice) and _worst(choice) >= _WORTH_RESIZING


def _worst(choice: Choice) -> float:
    return min((option.value for option in choice.values()), default=100)


def _can_resize(album: Album) -> bool:
    return any(len(outlook.job.scales) > 1 for outlook in album.outlooks)
