"""Measure tessellation and class fusion beside peers: `python -m scripts.seg.fusion_benchmark [PART...]`.

The parts are `tessellation` and `classes`, which needs SimpleITK. Times are CPU times.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial, reduce
from importlib import import_module
from typing import Any

import nibabel
import numpy as np
from scipy.ndimage import binary_dilation
from scripts.public_data import DATA
from scripts.timing import timed
from skimage.measure import label
from skimage.segmentation import join_segmentations

from metalgo_seg.classes import METHODS, Method, fuse_classes
from metalgo_seg.measures import object_scores
from metalgo_seg.scene import LabelMap, Truth
from metalgo_seg.tessellation import tessellate

Maps = Sequence[LabelMap]

PANELS: dict[str, Callable[[Maps], Maps]] = {
    "three raters": lambda maps: maps,
    "two": lambda maps: maps[:2],
    "three and a blank": lambda maps: [*maps, np.zeros_like(maps[0])],
    "three and a bloated": lambda maps: [*maps, bloated(maps[0])],
    "three and two astray": lambda maps: [*maps, np.roll(maps[0], 6, 0), np.roll(maps[1], 6, 1)],
}


def bloated(mask: LabelMap) -> LabelMap:
    return np.asarray(binary_dilation(mask, iterations=3), mask.dtype)


def fastest(function: Callable[[Maps], Any], maps: Maps, repeats: int) -> tuple[Any, float]:
    """Return the result and the shortest CPU time."""
    return min((timed(function, maps) for _ in range(repeats)), key=lambda turn: turn[1])


def wavy_cells(shape: tuple[int, ...], width: int, random: np.random.Generator) -> LabelMap:
    """Return a map of cells about `width` pixels across, whose borders follow no row or column."""
    axes = np.indices(shape, np.float32, sparse=True)
    labels = np.zeros(shape, np.int32)
    for axis, length in enumerate(shape):
        phase, shift = random.uniform(0, width, 2).tolist()
        position = axes[axis] + shift + width / 2 * (1 + np.sin(axes[axis - 1] / width + phase))
        labels = labels * (length // width + 3) + (position / width).astype(np.int32)
    return labels + 1


def measure_tessellation() -> None:
    def peer(maps: Maps) -> Any:
        return label(reduce(join_segmentations, maps), background=-1, connectivity=1)

    random = np.random.default_rng(0)
    print("| Five maps of | Pieces | metalgo | scikit-image | Faster | Same pieces |\n" + "|---" * 6 + "|")
    for shape, width in [((321, 481), 48), ((4096, 4096), 128), ((256, 256, 256), 64)]:
        maps = [wavy_cells(shape, width, random) for _ in range(5)]
        ours, seconds = fastest(tessellate, maps, repeats=3)
        theirs, peer_seconds = fastest(peer, maps, repeats=2)
        print(
            f"| {'×'.join(map(str, shape))} | {ours.count:,} | {seconds * 1e3:.1f} ms "
            f"| {peer_seconds * 1e3:.1f} ms | {peer_seconds / seconds:.1f}× "
            f"| {np.array_equal(ours.labels, theirs)} |"
        )


def measure_classes() -> None:
    """Fuse radiologists' masks of each nodule, and score the result against a radiologist left out.

    With three careful raters every method is a majority vote. Two raters, or faulty ones, tell them apart.
    """
    itk = import_module("SimpleITK")

    def ours(method: Method, maps: Maps) -> LabelMap:
        return fuse_classes(maps, method=method).labels

    def peer(maps: Maps) -> Any:
        images = [itk.GetImageFromArray(mask.T) for mask in maps]
        return itk.GetArrayFromImage(itk.STAPLE(images, 1)).T > 0.5

    def dice(mask: LabelMap, truth: LabelMap) -> float:
        return object_scores(mask, Truth([truth]))["dice"]

    nodules = [
        [(np.asarray(nibabel.Nifti1Image.from_filename(path).dataobj) > 0).astype(np.uint8) for path in paths]
        for folder in sorted((DATA / "seg" / "lidc").iterdir())
        if (paths := sorted(folder.glob("*.nii.gz")))
    ]
    trials = [(masks[k + 1 :] + masks[:k], masks[k]) for masks in nodules for k in range(len(masks))]
    panels = [[(panel(maps), truth) for maps, truth in trials] for panel in PANELS.values()]
    fusers: dict[str, Callable[[Maps], Any]] = {method: partial(ours, method) for method in METHODS}
    fusers["SimpleITK STAPLE"] = peer

    print(f"| Dice on {len(nodules)} nodules | {' | '.join(PANELS)} | Time for three |")
    print("|---" * (len(PANELS) + 2) + "|")
    alone = [np.mean([dice(mask, truth) for maps, truth in panel for mask in maps]) for panel in panels]
    print(f"| one rater | {' | '.join(f'{score:.4f}' for score in alone)} | |")
    for name, fuse in fusers.items():
        scores = [np.mean([dice(fuse(maps), truth) for maps, truth in panel]) for panel in panels]
        seconds = np.mean([timed(fuse, maps)[1] for maps, _ in trials])
        print(f"| {name} | {' | '.join(f'{score:.4f}' for score in scores)} | {seconds * 1e3:.2f} ms |")


PARTS = {"tessellation": measure_tessellation, "classes": measure_classes}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
