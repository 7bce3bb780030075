"""Improving a profile from reviewed words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from metalgo import Corrected, Engine, GroundTruth, InputError, Pattern, UsageError
from metalgo.architect.deployment import Redeployment
from metalgo.architect.ground_truth import DatedCase
from metalgo.architect.objective import outdoes
from metalgo.architect.setup import Setup
from metalgo.arrays import objects
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation
from metalgo.patterns.base import leaves
from metalgo_kit.inputs import Input, files_under, find_inputs
from metalgo_kit.labelled import Labelled, observe_files
from metalgo_ocr.document import Box
from metalgo_ocr.observing import observe_scan
from metalgo_ocr.profiles import suitable_system
from metalgo_ocr.recognition import scanned
from metalgo_ocr.review import CONFIRM, SUFFIX, read_review
from metalgo_ocr.reviewed import place
from metalgo_ocr.sources import is_document, parse_pages, sheets
from metalgo_ocr.task import TextTask
from metalgo_ocr.transcripts import observe_transcribed, transcript

_CHANGES_SHOWN = 5


@dataclass(frozen=True)
class Review:
    """A review `file`, and by page its boxes, their true texts and their weights."""

    file: Path
    pages: Mapping[int, Sequence[tuple[Box, str, float]]]


def reviewed_pages(data: Sequence[Path], folder: Path) -> Labelled[Path | Review]:
    """Find each input's true text or, failing that, its filled-in review file in `folder`."""
    if not folder.is_dir():
        raise UsageError(f"corrections are a folder of NAME{SUFFIX} files, and {folder} is no folder")
    inputs = find_inputs(data, is_document)
    files = _review_files(inputs, folder)
    store = GroundTruth(
        [
            DatedCase((path, each.page, each.box), each.text, None, each.trust, each.date)
            for path, file in files.items()
            for each in read_review(file)
        ]
    )
    if not store.weights.any():
        raise UsageError(
            f"no NAME{SUFFIX} in {folder} has a correction for these inputs ({len(files)} found); "
            f"fill in the correction column with the true word or {CONFIRM}"
        )
    words: dict[Path, dict[int, list[tuple[Box, str, float]]]] = defaultdict(lambda: defaultdict(list))
    for case, weight in zip(store.cases, store.weights.tolist(), strict=True):
        path, page, box = case.item
        words[path][page].append((box, case.truth, weight))
    reviews = {path: Review(files[path], dict(pages)) for path, pages in words.items()}
    found = {source.path: transcript(source.path) or reviews.get(source.path) for source in inputs}
    return Labelled(
        {path: truth for path, truth in found.items() if truth}, [path for path in found if not found[path]]
    )


def learn(
    files: Labelled[Path | Review],
    languages: tuple[str, ...],
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    quiet: bool = True,
) -> Redeployment:
    """Teach the default, or `using`, the collection's habits, and keep that if it gains beyond noise.

    Nothing else competes: words are reviewed where this system is in doubt, which would flatter any other.
    """
    system, warning = suitable_system(setup, using, languages)
    if new := sorted({engine.name for engine in setup.outside} - {leaf.name for leaf in leaves(system)}):
        raise UsageError(
            f"corrections cannot take in a new engine; fit {new[0]} on pages with true text first"
        )
    pages, left_out = observe_files(partial(_observe, languages, system), files, jobs=jobs, quiet=quiet)
    evidence = Evidence.gather(pages, TextTask(), folds=5)
    present = replace(system, name="present") if isinstance(system, Pattern) else system
    candidate = Corrected([present])
    comparison = replace(assess(evidence, [present, candidate]), left_out=left_out)

    before, after = (comparison[each.name].error for each in (present, candidate))
    figure = f"held-out error on the words with a known truth goes from {before:.1%} to {after:.1%}"
    if not outdoes(candidate, present, evidence):
        changes = [f"The corrections gain nothing beyond noise ({figure}), so the profile is unchanged."]
        return Redeployment(setup.profile, comparison, [*filter(None, [warning]), *changes])
    fitted = Corrected([system]).fit(evidence)
    profile = replace(
        setup.profile,
        systems={**setup.profile.systems, fitted.name: fitted},
        settings={**setup.profile.settings, "default": fitted, "languages": sorted(languages)},
        figures={"refitted": True, "error": {name: row.error for name, row in comparison.items()}},
    )
    changes = [f"The default is now {system.name} with corrections: {figure}.", _learned(fitted)]
    return Redeployment(profile, comparison, [*filter(None, [warning]), *changes])


def _review_files(inputs: Sequence[Input], folder: Path) -> dict[Path, Path]:
    """A review file lies where `run` put it, or anywhere in `folder` if its name leaves no doubt."""
    by_name: dict[str, list[Path]] = defaultdict(list)
    for file in files_under(folder):
        by_name[file.name].append(file)
    stems = [source.path.stem for source in inputs]

    def places(source: Input) -> Iterator[Path]:
        for name in (source.path.name + SUFFIX, source.path.stem + SUFFIX):
            yield folder / source.place.parent / name
            if len(by_name[name]) == 1 == stems.count(source.path.stem):
                yield by_name[name][0]

    return {each.path: own for each in inputs if (own := next(filter(Path.is_file, places(each)), None))}


def _observe(
    languages: tuple[str, ...], system: Engine, path: Path, truth: Path | Review
) -> list[Observation]:
    if isinstance(truth, Path):
        return observe_transcribed(languages, [system], path, truth)
    observations = []
    for sheet in sheets(path, pages=parse_pages(",".join(map(str, truth.pages))), redo=True):
        scan = scanned(sheet, path, languages)
        lines = place(scan, truth.pages[sheet.number])
        if any(line.words for line in lines):
            seen = observe_scan(scan, "", [system], f"{path}, page {sheet.number}")
            observations.append(replace(seen, truths=objects(lines)))
    if not observations:
        raise InputError(f"no word of {truth.file} lies on a line of this scan; is it another's review?")
    return observations


def _learned(system: Corrected) -> str:
    rules = system.rules_ or {}
    edits = [
        (w, f"{old} → {new or 'nothing'}")
        for old, row in rules["confusions"].items()
        for new, w in row.items()
    ]
    commonest = ", ".join(edit for _, edit in sorted(edits, reverse=True)[:_CHANGES_SHOWN]) or "none"
    return f"It knows {len(rules['vocabulary'])} of your words. The commonest confusions: {commonest}."
