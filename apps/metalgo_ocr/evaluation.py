"""Comparing and fitting on pages with their true text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from metalgo import Comparison, Engine, InputError, Profile
from metalgo.architect.deployment import Redeployment, redeploy, with_newcomers
from metalgo.architect.setup import Setup
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation
from metalgo.files import StrPath
from metalgo_kit.labelled import Labelled, find_labelled, observe_files
from metalgo_ocr.foreign import read_foreign
from metalgo_ocr.languages import parse_languages
from metalgo_ocr.observing import observe_scan
from metalgo_ocr.outside import PageReader
from metalgo_ocr.profiles import set_up, suitable_system
from metalgo_ocr.recognition import scanned
from metalgo_ocr.sources import is_document, sheets
from metalgo_ocr.systems import designs
from metalgo_ocr.task import TextTask

Data = StrPath | Iterable[StrPath]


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
    return compare_files(labelled_pages(data), parse_languages(lang), set_up(profile, engines), using, jobs)


def fit(
    data: Data,
    *,
    lang: str = "eng",
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Mapping[str, PageReader] | None = None,
    jobs: int | None = 1,
) -> Profile:
    """Choose and fit the best system for these pages. The present default stays unless it is outdone."""
    return fit_files(
        labelled_pages(data), parse_languages(lang), set_up(profile, engines), using, jobs
    ).profile


def labelled_pages(data: Data) -> Labelled[Path]:
    return find_labelled(data, is_document, _truth_file, "NAME.gt.txt beside it")


def compare_files(
    files: Labelled[Path],
    languages: tuple[str, ...],
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    quiet: bool = True,
) -> Comparison:
    suitable_system(setup, using, languages)
    systems = [setup.system(using)] if using else [*setup.systems.values(), *with_newcomers(setup, designs)]
    evidence, left_out = _gather(files, languages, systems, jobs, quiet)
    return replace(assess(evidence, systems), left_out=left_out)


def fit_files(
    files: Labelled[Path],
    languages: tuple[str, ...],
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    quiet: bool = True,
) -> Redeployment:
    suitable_system(setup, using, languages)
    evidence, left_out = _gather(files, languages, list(setup.systems.values()), jobs, quiet)
    result = redeploy(setup, designs, evidence, using=using)
    return replace(result, comparison=replace(result.comparison, left_out=left_out))


def _truth_file(path: Path) -> Path | None:
    return next(
        filter(Path.is_file, (path.with_suffix(".gt.txt"), path.with_name(f"{path.name}.gt.txt"))), None
    )


def _gather(
    files: Labelled[Path],
    languages: tuple[str, ...],
    systems: Sequence[Engine],
    jobs: int | None,
    quiet: bool,
) -> tuple[Evidence, dict[str, str]]:
    observations, left_out = observe_files(
        partial(_observe, languages, systems), files, jobs=jobs, quiet=quiet
    )
    return Evidence.gather(observations, TextTask(), folds=3), left_out


def _observe(
    languages: tuple[str, ...], systems: Sequence[Engine], path: Path, truth: Path
) -> list[Observation]:
    pages, observations = read_foreign(truth).pages, []
    for sheet in sheets(path, redo=True):
        if sheet.number > len(pages):
            raise InputError(f"{truth} has no text for page {sheet.number}; part pages by form feeds")
        scan = scanned(sheet, path, languages)
        observations.append(observe_scan(scan, pages[sheet.number - 1].text, systems, (path, sheet.number)))
    return observations
