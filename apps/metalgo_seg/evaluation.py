"""Comparing and fitting on labelled images."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import joblib

from metalgo import Comparison, Engine, Profile
from metalgo.architect.deployment import Redeployment, contenders, redeploy
from metalgo.architect.objective import LEAST_ERROR, Objective
from metalgo.architect.setup import Setup
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation, observe
from metalgo.files import StrPath
from metalgo_kit.labelled import Data, Labelled, find_labelled, observe_files
from metalgo_seg.choices import PresetName
from metalgo_seg.io import find_truth, is_image, read_truth
from metalgo_seg.outside import Segmenter, Source
from metalgo_seg.presets import Preset, preset_named, set_up
from metalgo_seg.scene import Truth
from metalgo_seg.segmentation import Reading

LabelledImages = Labelled[list[Path]]


def compare(
    data: Data,
    *,
    preset: PresetName | None = None,
    diameter: float | None = None,
    channel: int | None = None,
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Mapping[str, Segmenter] | None = None,
    jobs: int | None = 1,
) -> Comparison:
    """Measure every engine and pattern, or only `using`, on a folder with `images/` and `truth/`.

    The error is the variation of information for regions, and 1 - AP for objects. The other measures are in
    each row's `counts`, summed over images. The options are those of `segment`.
    """
    reading = Reading(diameter=diameter, channel=channel)
    return compare_files(labelled_images(data), reading, *set_up(preset, profile, engines), using, jobs)


def fit(
    data: Data,
    *,
    preset: PresetName | None = None,
    diameter: float | None = None,
    channel: int | None = None,
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Mapping[str, Segmenter] | None = None,
    objective: Objective = LEAST_ERROR,
    jobs: int | None = 1,
) -> Profile:
    """Choose and fit the best system for these images. The present default stays unless it is outdone."""
    reading = Reading(diameter=diameter, channel=channel)
    return fit_files(
        labelled_images(data), reading, *set_up(preset, profile, engines), using, jobs, objective=objective
    ).profile


def labelled_images(data: Data) -> LabelledImages:
    def accept(path: Path) -> bool:
        return is_image(path) and path.parent.name.lower() != "truth"

    return find_labelled(data, accept, find_truth, "to lie in images/, with truth/NAME.png beside that")


def compare_files(
    files: LabelledImages,
    reading: Reading,
    preset: Preset,
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    quiet: bool = True,
) -> Comparison:
    systems = contenders(setup, preset.designs, using)
    evidence, left_out = _gather(files, reading, preset, systems, jobs, quiet)
    return replace(assess(evidence, systems), left_out=left_out)


def fit_files(
    files: LabelledImages,
    reading: Reading,
    preset: Preset,
    setup: Setup,
    using: str | None,
    jobs: int | None,
    *,
    objective: Objective = LEAST_ERROR,
    quiet: bool = True,
) -> Redeployment:
    setup.system(using)
    evidence, left_out = _gather(files, reading, preset, list(setup.systems.values()), jobs, quiet)
    result = redeploy(setup, preset.designs, evidence, using=using, objective=objective)
    return result.with_left_out(left_out)


def _gather(
    files: LabelledImages,
    reading: Reading,
    preset: Preset,
    systems: Sequence[Engine],
    jobs: int | None,
    quiet: bool,
) -> tuple[Evidence, dict[str, str]]:
    observations, left_out = observe_files(
        partial(_observe, reading, preset.name, systems), files, jobs=jobs, quiet=quiet
    )
    return Evidence.gather(observations, preset.task, folds=3), left_out


def _observe(
    reading: Reading, preset: str, systems: Sequence[Engine], path: Path, truths: list[Path]
) -> list[Observation]:
    pixels, _, geometry = source = Source.read(path)
    truth, observations = read_truth(truths, pixels.shape[:-1], like=geometry), []
    for plane in reading.planes(source):
        scene = plane.shown_in(preset_named(preset).prepare(plane.pixels, reading.diameter))
        ignore = None if truth.ignore is None else plane.of(truth.ignore)
        own = Truth([plane.of(rater) for rater in truth.maps], ignore)
        fingerprint = joblib.hash((version("metalgo"), preset, scene.image, scene.diameter))
        observations.append(observe(systems, [scene], [own], [str(path)], fingerprint=fingerprint))
    return observations
