"""Comparing and fitting on pages with their true text."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from metalgo import Batch, Comparison, Engine, Profile, Run
from metalgo.architect.deployment import Redeployment, contenders, redeploy
from metalgo.architect.objective import LEAST_ERROR, Objective
from metalgo.architect.setup import Setup
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.files import StrPath
from metalgo.patterns.base import leaves
from metalgo_kit.labelled import Data, Labelled, find_labelled, observe_files
from metalgo_ocr.composition import compose
from metalgo_ocr.differences import PageReading
from metalgo_ocr.languages import parse_languages
from metalgo_ocr.outside import PageReader
from metalgo_ocr.profiles import able_engines, set_up, suitable_system
from metalgo_ocr.reading import Reading
from metalgo_ocr.sources import is_document
from metalgo_ocr.systems import designs
from metalgo_ocr.task import TextTask, by_page
from metalgo_ocr.transcripts import observe_transcribed, transcript


class Findings(NamedTuple):
    """A comparison, and each page as the best `system` in it read it."""

    comparison: Comparison
    system: str
    pages: list[PageReading]
    warning: str | None


def compare(
    data: Data,
    *,
    lang: str = "eng",
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Mapping[str, PageReader] | None = None,
    jobs: int | None = 1,
) -> Comparison:
    """Measure the word error of every engine and pattern, or only `using`, on pages with `NAME.gt.txt` beside
    them.

    Each row's `counts` hold `character_errors`, `characters` and `pages`. The options are those of `read`.
    """
    files, setup = labelled_pages(data), set_up(profile, engines)
    found = compare_files(files, parse_languages(lang), setup, using, jobs)
    _warn(found.warning)
    return found.comparison


def fit(
    data: Data,
    *,
    lang: str = "eng",
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Mapping[str, PageReader] | None = None,
    objective: Objective = LEAST_ERROR,
    jobs: int | None = 1,
) -> Profile:
    """Choose and fit the best system for these pages. The present default stays unless it is outdone."""
    files, setup = labelled_pages(data), set_up(profile, engines)
    result, warning = fit_files(files, parse_languages(lang), setup, using, jobs, objective=objective)
    _warn(warning)
    return result.profile


def labelled_pages(data: Data) -> Labelled[Path]:
    return find_labelled(data, is_document, transcript, "NAME.gt.txt beside it")


def compare_files(
    files: Labelled[Path],
    languages: tuple[str, ...],
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    quiet: bool = True,
) -> Findings:
    _, warning = suitable_system(setup, using, languages)
    able = able_engines(setup, languages)
    systems = contenders(setup, designs, using)
    systems = [system for system in systems if any(leaf.name in able for leaf in leaves(system))]
    evidence, names, left_out = _gather(files, languages, systems, jobs, quiet)
    comparison = replace(assess(evidence, systems), left_out=left_out)
    comparison = _of_able(comparison, evidence, setup, able)
    best = next(system for system in systems if system.name == comparison.best().name)
    return Findings(comparison, best.name, list(_readings(evidence, best, names)), warning)


def fit_files(
    files: Labelled[Path],
    languages: tuple[str, ...],
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    objective: Objective = LEAST_ERROR,
    quiet: bool = True,
) -> tuple[Redeployment, str | None]:
    """Return the outcome, and a warning if it had to do without Tesseract."""
    _, warning = suitable_system(setup, using, languages)
    if not (using or warning):  # what there is to outdo is what `run` uses for these languages
        setup = replace(
            setup, profile=_with(setup.profile, default=suitable_system(setup, None, languages)[0])
        )
    evidence, _, left_out = _gather(files, languages, list(setup.systems.values()), jobs, quiet)
    if objective.time_limit:  # it is given for a page, and the items are lines
        objective = replace(
            objective, time_limit=objective.time_limit * len(list(by_page(evidence.items))) / len(evidence)
        )
    result = redeploy(setup, designs, evidence, using=using, objective=objective)
    profile = result.profile
    if profile.figures["refitted"]:
        profile = _with(profile, languages=sorted(languages))
    comparison = replace(result.comparison, left_out=left_out)
    comparison = _of_able(comparison, evidence, setup, able_engines(setup, languages))
    return Redeployment(profile, comparison, result.changes), warning


def _with(profile: Profile, **settings: object) -> Profile:
    return replace(profile, settings={**profile.settings, **settings})


def _warn(warning: str | None) -> None:
    if warning:
        warnings.warn(warning, stacklevel=3)


def _of_able(comparison: Comparison, evidence: Evidence, setup: Setup, able: set[str]) -> Comparison:
    """Leave out what cannot run here, and work out the ceiling word by word."""
    unable = {
        name
        for name, system in setup.systems.items()
        if not any(leaf.name in able for leaf in leaves(system))
    }
    rows = [row for row in comparison.rows if row.kind != "ceiling" and row.name not in unable]
    engines = [setup.system(row.name) for row in rows if row.kind == "engine"]
    if len(engines) > 1:
        (ceiling,) = assess(evidence, [_Oracle(evidence, engines)]).rows
        rows.append(replace(ceiling, kind="ceiling", difference=(np.nan, np.nan), seconds=np.nan))
    failures = {
        cause: count for cause, count in comparison.failures.items() if cause.partition(":")[0] not in unable
    }
    return replace(comparison, rows=rows, failures=failures)


@dataclass(frozen=True)
class _Oracle:
    """Lets the truth choose among each slot's candidates, and the votes where it has no view."""

    evidence: Evidence
    engines: Sequence[Engine]
    name: str = "oracle"

    def __call__(self, items: Batch, run: Run) -> list[Reading]:
        task = TextTask()
        slots = task.align(items, [run.ask(engine, items) for engine in self.engines])
        right = task.targets(items, slots, self.evidence.truths[items.positions])
        support = np.nansum(slots.confidence, axis=1) / len(self.engines)
        return task.assemble(items, slots, lambda _: 0.99 * np.nan_to_num(right) + 0.01 * support)


def _readings(evidence: Evidence, system: Engine, names: Sequence[str]) -> Iterator[PageReading]:
    outputs = evidence.trial(system).outputs
    for name, (part, lines) in zip(names, by_page(evidence.items), strict=True):
        text = compose(lines[0].scan, lines, list(outputs[part])).text
        yield PageReading(name, text, evidence.truths[part.start])


def _gather(
    files: Labelled[Path],
    languages: tuple[str, ...],
    systems: Sequence[Engine],
    jobs: int | None,
    quiet: bool,
) -> tuple[Evidence, list[str], dict[str, str]]:
    """Return the evidence, the name of each page in it, and why inputs were left out."""
    observations, left_out = observe_files(
        partial(observe_transcribed, languages, systems), files, jobs=jobs, quiet=quiet
    )
    names = [str(page.groups[0]) for page in observations]
    return Evidence.gather(observations, TextTask(), folds=3), names, left_out
