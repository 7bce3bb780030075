"""Build the shipped profile for photographs: `python -m scripts.seg.regions_profile`."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scripts.public_data import BUILD, DATA

from metalgo import Decisioner, Engine, Failure, Profile
from metalgo.engines import reciting
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import observe
from metalgo_seg import regions
from metalgo_seg.io import find_truth, read_image, read_truth
from metalgo_seg.regions.view import NETWORK
from metalgo_seg.scene import Scene, Truth

NETWORKS = BUILD / "seg" / "regions"
MOST_MAPS = 5


def case(path: Path) -> tuple[Scene, Truth]:
    scene = regions.prepare(read_image(path).pixels)
    return scene, read_truth(find_truth(path) or [], scene.shape)


def held_out_evidence() -> Evidence:
    """The training images, each seen by the network that did not learn from it."""
    scenes, truths = zip(
        *map(case, sorted((DATA / "seg" / "bsds" / "train" / "images").glob("*.jpg"))), strict=True
    )
    for number, scene in enumerate(scenes):
        scene.notes["network"] = NETWORKS / f"fold{number % 2}.onnx"
    observation = observe([*regions.STEPS, *regions.ENGINES], scenes, truths, range(len(scenes)))
    return Evidence.gather([observation], regions.RegionTask())


def fusion_decisioner(evidence: Evidence) -> Decisioner:
    """For other tools' maps: it learns from handfuls of engines' maps, and of people's against the rest."""
    rng, handfuls, truths = np.random.default_rng(0), [], []
    machines = np.array([evidence.trial(member).outputs for member in regions.ENGINES]).T
    for made, truth in zip(machines, evidence.truths, strict=True):
        handfuls.append(list(rng.choice(made, rng.integers(2, MOST_MAPS + 1), replace=False)))
        raters = [truth.maps[index] for index in rng.permutation(len(truth.maps))]
        handfuls.append(raters[: rng.integers(2, len(raters))])
        truths += [truth, Truth(raters[len(handfuls[-1]) :])]
    scenes = [replace(scene) for scene in evidence.items for _ in range(2)]
    members = [_member(number, handfuls) for number in range(MOST_MAPS)]
    lessons = Evidence.gather([observe(members, scenes, truths, range(len(scenes)))], regions.RegionTask())
    fitted = Decisioner(members, trees=100, anonymous=True, threshold=0.45).fit(lessons)
    return replace(fitted, members=regions.ENGINES[:1])  # a stand-in for the maps to come


def _member(number: int, handfuls: Sequence[Sequence[object]]) -> Engine:
    outputs = [maps[number] if number < len(maps) else Failure(str(number), "absent") for maps in handfuls]
    return reciting(str(number), outputs)


def main() -> None:
    cv2.setNumThreads(1)
    shutil.copy(NETWORKS / "final.onnx", NETWORK)
    evidence = held_out_evidence()
    systems = {pattern.name: evidence.fitted(pattern) for pattern in regions.designs()}
    settings = {"preset": "regions", "default": systems["decisioner"], "fusion": fusion_decisioner(evidence)}
    Profile(systems, "seg", settings).save(NETWORK.with_suffix(".profile"))


if __name__ == "__main__":
    main()
