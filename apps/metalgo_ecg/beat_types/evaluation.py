"""Comparing and fitting on annotated records."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from metalgo import Comparison, Profile
from metalgo.architect.deployment import Redeployment, redeploy
from metalgo.architect.objective import LEAST_ERROR, Objective
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation, observe
from metalgo_ecg.beat_types.cases import labelled_beats
from metalgo_ecg.beat_types.engines import shipped_engines
from metalgo_ecg.beat_types.systems import designs, set_up
from metalgo_ecg.beat_types.task import TASK, f1
from metalgo_ecg.io import Recording, read_annotations
from metalgo_kit.comparisons import Layout
from metalgo_kit.labelled import Labelled, observe_files

Opener = Callable[[Path], Recording]
LAYOUT = Layout(
    "wrong type %",
    "s/1000 beats",
    lambda row: row.out_of / 1000,
    columns={f"F1 {name}": partial(f1, name) for name in "VS"},
)


def compare_files(
    files: Labelled[Path],
    open_recording: Opener,
    profile: Profile | None,
    using: str | None,
    jobs: int | None,
    *,
    quiet: bool = True,
) -> Comparison:
    """Measure every engine and pattern, or only `using`, on the app's own detections."""
    setup = set_up(profile)
    systems = [setup.system(using)] if using else list(setup.systems.values())
    evidence, left_out = _gather(files, open_recording, jobs, quiet)
    return replace(assess(evidence, systems), left_out=left_out)


def fit_files(
    files: Labelled[Path],
    open_recording: Opener,
    profile: Profile | None,
    using: str | None,
    jobs: int | None,
    *,
    objective: Objective = LEAST_ERROR,
    quiet: bool = True,
) -> Redeployment:
    """Refit the patterns, not the classifiers. The present default stays unless it is outdone."""
    setup = set_up(profile)
    setup.system(using)
    evidence, left_out = _gather(files, open_recording, jobs, quiet)
    result = redeploy(setup, designs, evidence, using=using, objective=objective)
    return result.with_left_out(left_out)


def _gather(
    files: Labelled[Path], open_recording: Opener, jobs: int | None, quiet: bool
) -> tuple[Evidence, dict[str, str]]:
    observations, left_out = observe_files(partial(_observe, open_recording), files, jobs=jobs, quiet=quiet)
    return Evidence.gather(observations, TASK, folds=3), left_out


def _observe(open_recording: Opener, path: Path, truth: Path) -> list[Observation]:
    recording = open_recording(path)
    table, classes = labelled_beats(recording, read_annotations(truth, fs=recording.fs))
    return [observe(shipped_engines(), table, classes.tolist(), [str(path)] * len(table))]
