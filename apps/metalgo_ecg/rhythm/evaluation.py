"""Comparing and fitting on records whose rhythm is labelled."""

import csv
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from metalgo import Comparison, InputError, UsageError
from metalgo.architect.deployment import Redeployment, contenders, redeploy
from metalgo.architect.objective import LEAST_ERROR, Objective
from metalgo.architect.setup import Setup
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation, observe
from metalgo.evaluate.results import Row
from metalgo_ecg import profiles as beat_profiles
from metalgo_ecg.detection import find_beats
from metalgo_ecg.io import Recording
from metalgo_ecg.rhythm.engines import CLASSES, NAMES, cases
from metalgo_ecg.rhythm.task import TASK, designs, f1
from metalgo_ecg.rhythm.windows import record_edges, record_features
from metalgo_kit.comparisons import Layout
from metalgo_kit.labelled import Data, Labelled, as_paths, observe_files

Opener = Callable[[Path], Recording]


def _f1(name: str, row: Row) -> float:
    return f1(row.counts, name)


LAYOUT = Layout(
    "rhythm error %",
    "ms a record",
    lambda row: row.out_of / 1000,
    columns={f"F1 {name[0].upper()}": partial(_f1, name) for name in CLASSES[:3]},
)


def labelled_records(data: Data) -> Labelled[str]:
    """Read each folder's `labels.csv`: a header, then a record's name or file and its rhythm on each line."""
    truths, unlabelled = {}, []
    for folder in as_paths(data):
        table = folder if folder.is_file() else folder / "labels.csv"
        try:
            rows = [row for row in csv.reader(table.read_text("utf-8-sig").splitlines()) if row]
        except (OSError, UnicodeError, csv.Error) as error:
            raise UsageError(f"cannot read {table}; it should have the columns record,rhythm") from error
        for number, (name, *rest) in enumerate(rows):
            if label := NAMES.get("".join(rest[:1]).strip().lower()):
                path = table.parent / name.strip()
                truths[path if path.is_file() else Path(f"{path}.hea")] = label
            elif number:
                raise InputError(
                    f"{table}: a rhythm is N, A, O, ~ or {', '.join(CLASSES)}; {name} has {rest}"
                )
        unlabelled += [path for path in sorted(table.parent.glob("*.hea")) if path not in truths]
    if not truths:
        raise UsageError("labels.csv names no records; give a line such as A00001,N for each")
    return Labelled(truths, unlabelled)


def compare_files(
    files: Labelled[str],
    open_recording: Opener,
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    quiet: bool = True,
) -> Comparison:
    """Measure every engine and pattern, or only `using`. Each window of a long record takes its label."""
    systems = contenders(setup, designs, using)
    evidence, left_out = _gather(files, open_recording, setup, jobs, quiet)
    return replace(assess(evidence, systems), left_out=left_out)


def fit_files(
    files: Labelled[str],
    open_recording: Opener,
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    objective: Objective = LEAST_ERROR,
    quiet: bool = True,
) -> Redeployment:
    """Choose and fit the pattern that suits these records. The engines themselves stay as they are."""
    setup.system(using)
    evidence, left_out = _gather(files, open_recording, setup, jobs, quiet)
    result = redeploy(setup, designs, evidence, using=using, objective=objective)
    return result.with_left_out(left_out)


def _gather(
    files: Labelled[str], open_recording: Opener, setup: Setup, jobs: int | None, quiet: bool
) -> tuple[Evidence, dict[str, str]]:
    job = partial(_observe, open_recording, setup)
    observations, left_out = observe_files(job, files, jobs=jobs, quiet=quiet)
    return Evidence.gather(observations, TASK), left_out


def _observe(open_recording: Opener, setup: Setup, path: Path, label: str) -> list[Observation]:
    recording = open_recording(path)
    table = record_features(recording, find_beats(recording, beat_profiles.Setup.of(), None))
    items = cases(table, setup.profile.settings["models"], recording, record_edges(recording.duration_s))
    seen = observe([*setup.engines, *setup.outside], items, [label] * len(table), [path] * len(table))
    return [replace(seen, items=np.full(len(table), None))]  # or each worker would send the models back
