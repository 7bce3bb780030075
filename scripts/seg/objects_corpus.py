"""The labelled nuclei of the 2018 Data Science Bowl, and the slice that the fold network never sees."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scripts.public_data import BUILD, DATA

from metalgo_seg.scene import LabelMap

PRESETS = ("nuclei", "stained")
FOLD_NETWORK = BUILD / "seg" / "objects-fold.onnx"
LEFT_OUT_MICROSCOPE = (360, 360)  # the set names no microscopes, but each has its own image size


@dataclass(frozen=True, eq=False)
class Case:
    preset: str
    image: NDArray[np.uint8]
    labels: LabelMap
    held_out: bool

    @property
    def diameter(self) -> float:
        areas = np.bincount(self.labels.ravel())[1:]
        return float(2 * np.sqrt(np.median(areas[areas > 0]) / np.pi))


def cases(preset: str, part: str) -> list[Case]:
    folder, found = DATA / "seg" / preset / part, []
    for number, path in enumerate(sorted((folder / "images").iterdir())):
        labels = np.array(Image.open(folder / "truth" / f"{path.stem}.png"))
        held_out = number % 3 == 0 or labels.shape == LEFT_OUT_MICROSCOPE
        found.append(Case(preset, np.array(Image.open(path)), labels, held_out))
    return found
