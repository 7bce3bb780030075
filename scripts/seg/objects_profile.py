"""Build the `nuclei` and `stained` profiles: `python -m scripts.seg.objects_profile`.

Every output that the profiles learn from comes from the fold network, on images that it never saw.
"""

from collections.abc import Sequence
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


def held_out() -> list[Case]:
    return [case for preset in PRESETS for case in cases(preset, "train") if case.held_out]


def fitted(preset: str, chosen: Sequence[Case], evidence: Evidence) -> dict[str, Engine]:
    """The votes are weighed on the preset's own images. The decisioner learns from both presets'."""
    own = evidence[np.array([case.preset == preset for case in chosen])]
    *votes, decisioner = designs(preset)
    return {vote.name: vote.fit(own) for vote in votes} | {decisioner.name: decisioner.fit(evidence)}


def main() -> None:
    chosen = held_out()
    evidence = observed(chosen, FOLD_NETWORK)
    for preset in PRESETS:
        systems = fitted(preset, chosen, evidence)
        settings = {"preset": preset, "default": systems["decisioner"]}
        Profile(systems, app="seg", settings=settings).save(SHIPPED.with_name(f"{preset}.profile"))


if __name__ == "__main__":
    main()
