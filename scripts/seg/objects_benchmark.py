"""Measure the `nuclei` and `stained` presets on `val`: `python -m scripts.seg.objects_benchmark`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from time import process_time

import cv2
import numpy as np
from scripts.seg.objects_corpus import FOLD_NETWORK, LEFT_OUT_MICROSCOPE, PRESETS, Case, cases
from scripts.seg.objects_profile import fitted, observed, training_cases

from metalgo import Engine, Profile, Run
from metalgo_seg.objects import ENGINES, ObjectTask, prepare
from metalgo_seg.objects.network import SHIPPED


def report(title: str, chosen: Sequence[Case], patterns: Iterable[Engine], weights: Path = SHIPPED) -> None:
    evidence = observed(chosen, weights)
    print(f"\n{title}: {len(chosen)} images\n{'':18}F1     AP     AJI    Dice   s an image, once prepared")
    for system in (*ENGINES[chosen[0].preset], *patterns):
        trial = evidence.trial(system)
        figures = [*trial.losses.counts.values(), trial.seconds]
        print(f"{system.name:16}", *(f"{values.mean():.3f}" for values in figures), sep="  ", flush=True)


def enlarged(case: Case) -> Case:
    """The truth stays as it is, since enlarging it would only add steps to its outlines."""
    return replace(
        case, image=np.asarray(cv2.resize(case.image, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC))
    )


def seconds_an_image(chosen: Sequence[Case], system: Engine) -> float:
    started = process_time()
    for case in chosen:
        Run([prepare(case.image, case.preset)], ObjectTask()).result(system)
    return (process_time() - started) / len(chosen)


def main() -> None:
    cv2.setNumThreads(1)
    for preset in PRESETS:
        profile, chosen = (
            Profile.load(SHIPPED.with_name(f"{preset}.profile"), ENGINES[preset]),
            cases(preset, "val"),
        )
        report(preset, chosen, profile.systems.values())
        (network,) = (engine for engine in ENGINES[preset] if engine.name == "unet-averaged")
        for system in (network, profile.settings["default"]):
            print(f"{system.name}: {seconds_an_image(chosen[::3], system):.3f} CPU s in all")
        report(f"{preset}, enlarged 4x", list(map(enlarged, chosen)), profile.systems.values())

    others = [case for case in training_cases() if case.labels.shape != LEFT_OUT_MICROSCOPE]
    systems = fitted("nuclei", others, observed(others, FOLD_NETWORK))
    unseen = [case for case in cases("nuclei", "val") if case.labels.shape == LEFT_OUT_MICROSCOPE]
    report("a microscope that neither network nor patterns saw", unseen, systems.values(), FOLD_NETWORK)


if __name__ == "__main__":
    main()
