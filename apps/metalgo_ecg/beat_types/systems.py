"""The patterns over the classifiers, the profiles that hold them, and typing beats with one."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from metalgo import Combination, Engine, Profile, Run, WeightedConfusionMatrix, WeightedVoting
from metalgo.architect.setup import Setup
from metalgo.arrays import objects
from metalgo.files import StrPath
from metalgo.patterns.base import Pattern
from metalgo_ecg.beat_types.engines import shipped_engines
from metalgo_ecg.beat_types.features import describe
from metalgo_ecg.beat_types.task import TASK
from metalgo_ecg.detection import Beats
from metalgo_ecg.io import Recording
from metalgo_ecg.networks import SHIPPED

APP = "ecg-types"
SHIPPED_PROFILE = SHIPPED / "types.profile"
_BEATS_AT_ONCE = 10_000  # a run keeps every engine's scores


def classify(recording: Recording, beats: Beats, *, profile: Profile | None = None) -> NDArray[np.str_]:
    """Return each beat's AAMI class: N, S, V, F or Q. The first two live leads are used."""
    if not len(beats):
        return np.empty(0, "U1")
    table, system = describe(recording, beats), set_up(profile).system()
    parts = np.array_split(table, len(table) // _BEATS_AT_ONCE + 1)
    return np.concatenate([TASK.decisions(objects(Run(part, TASK).result(system))) for part in parts]).astype(
        "U1"
    )


def designs(outside: Sequence[Engine]) -> list[Pattern]:
    members = [*shipped_engines(), *outside]
    broad = [member for member in members if member.name not in ("timing", "morphology", "template")]
    pair = [member for member in broad if member.name != "network"]
    return [
        WeightedVoting(members),
        WeightedConfusionMatrix(members),
        Combination(members, rule="product"),
        Combination(pair, name="pair-sum"),
        Combination(pair, rule="product", name="pair-product"),
        Combination(broad, name="broad-sum"),
    ]


def set_up(profile: Profile | None) -> Setup:
    return Setup(profile or _shipped_profile(), shipped_engines())


def load_profile(path: StrPath) -> Profile:
    """Open a profile that was fitted for beat types."""
    return Profile.load(path, shipped_engines(), app=APP)


@cache
def _shipped_profile() -> Profile:
    return load_profile(SHIPPED_PROFILE)
