"""Build the `nuclei` and `stained` profiles: `python -m scripts.seg.objects_profile`.

The profiles learn from the fold network's outputs. The votes are weighed on images that it never saw. The
decisioner learns from the others too, which that briefly trained network has not learned by heart.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scripts.seg.objects_corpus import FOLD_NETWORK, PRESETS, Case, cases

from metalgo import Engine, Profile, Run
from metalgo.arrays import objects
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.observation import Observation
from metalgo_seg.objects import ENGINES, ObjectTask, designs, prepare
from metalgo_seg.objects.network import SHIPPED
from metalgo_seg.scene import Truth


def observed(chosen: Sequence[Case], weights: Path) -> Evidence:
    """Evidence that bypasses the disk cache, which knows nothing of retraining."""
    run = Run([prepare(case.image, case.preset, weights=weights) for case in chosen])
    for engine in ENGINES[chosen[0].preset]:
        run.ask(engine)
    truths = objects([Truth([case.labels]) for case in chosen])
    return Evidence.gather(
        [Observation(run.items.source, truths, range(len(chosen)), run.records)], ObjectTask()
    )


def training_cases() -> list[Case]:
    return [case for preset in PRESETS for case in cases(preset, "train")]


def fitted(preset: str, chosen: Sequence[Case], evidence: Evidence) -> dict[str, Engine]:
    """The votes are weighed on the preset's own images. The decisioner learns from both presets'.

    It is given the network's engines only: trees learn when to trust a threshold on the microscopes that they
    are shown, and that does not carry over to others. `fit`, which is for one microscope, gives it them all.
    """
    own = evidence[np.array([case.held_out and case.preset == preset for case in chosen])]
    *votes, decisioner = designs(preset)
    decisioner = replace(decisioner, members=[engine for engine in ENGINES[preset] if engine.views])
    return {vote.name: vote.fit(own) for vote in votes} | {decisioner.name: decisioner.fit(evidence)}


def main() -> None:
    chosen = training_cases()
    evidence = observed(chosen, FOLD_NETWORK)
    for preset in PRESETS:
        systems = fitted(preset, chosen, evidence)
        settings = {"preset": preset, "default": systems["decisioner"]}
        Profile(systems, app="seg", settings=settings).save(SHIPPED.with_name(f"{preset}.profile"))


if __name__ == "__main__":
    main()
