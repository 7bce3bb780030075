"""The pool of engines for nuclei. Those that are not used are never imported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

from metalgo import Engine, Failure, Run, engine
from metalgo.engines import attempt
from metalgo.run import Batch
from metalgo_seg.objects import network
from metalgo_seg.objects.contrast import grey
from metalgo_seg.objects.preparation import PRESETS
from metalgo_seg.scene import LabelMap, Scene

UPRIGHT = engine(network.upright, name="unet-pass")
MIRRORED = engine(network.mirrored, name="unet-mirrored-pass")


@dataclass(frozen=True)
class ObjectEngine:
    """Calls `recipe`, a "module.function" of this package, on the network's `views` or else on the image."""

    name: str
    description: str
    recipe: str
    views: Sequence[Engine] = ()
    options: dict[str, float] = field(default_factory=dict, hash=False)
    version: str = "2"

    def prepare(self) -> Callable[..., LabelMap]:
        module, name = self.recipe.split(".")
        function: Callable[..., LabelMap] = getattr(import_module(f"{__package__}.{module}"), name)
        return function

    def __call__(self, items: Batch, run: Run) -> list[LabelMap | Failure]:
        views = [run.ask(view, items) for view in self.views]
        return [attempt(self.name, self._segment, *given) for given in zip(items, *views, strict=True)]

    def _segment(self, scene: Scene, *views: Any) -> LabelMap | Failure:
        if failures := [view for view in views if isinstance(view, Failure)]:
            return Failure(self.name, str(failures[0]))
        image, diameter = network.image_of(scene), scene.diameter or network.UNIT_DIAMETER
        if not image.any():
            return np.zeros(scene.shape, np.uint8)
        if views:
            return _without_specks(self.prepare()(list(views), **self.options), 0.025 * diameter**2)
        return _without_specks(self.prepare()(grey(image), diameter), 0.08 * diameter**2)


def _without_specks(labels: LabelMap, least_area: float) -> LabelMap:
    kept = np.bincount(labels.ravel()) >= least_area
    kept[0] = False
    numbers: LabelMap = (np.cumsum(kept) * kept).astype(np.min_scalar_type(kept.sum()))
    return numbers[labels]


_BOTH = (UPRIGHT, MIRRORED)
_POOL = (
    ObjectEngine(
        "otsu-watershed", "Otsu's threshold, split at necks by watershed", "classical.otsu_watershed"
    ),
    ObjectEngine("li-peaks", "Li's threshold, split between peaks of brightness", "classical.li_peaks"),
    ObjectEngine("local-threshold", "Half the local contrast, split at necks", "classical.local_threshold"),
    ObjectEngine("laplacian-blobs", "Blobs of the Laplacian of Gaussian", "classical.laplacian_blobs"),
    ObjectEngine("edge-watershed", "Otsu's objects, moved to the steepest edge", "classical.edge_watershed"),
    ObjectEngine(
        "unet", "A small U-Net that points pixels to centres", "decoding.follow_headings", [UPRIGHT]
    ),
    ObjectEngine("unet-mirrored", "The U-Net on the mirrored image", "decoding.follow_headings", [MIRRORED]),
    ObjectEngine("unet-averaged", "The mean of the U-Net's two views", "decoding.follow_headings", _BOTH),
    ObjectEngine(
        "unet-generous",
        "Watershed from the U-Net's wide cores, which keeps faint objects and tends to merge",
        "decoding.grow_cores",
        _BOTH,
        {"depth": 0.5, "chance": 0.35},
    ),
    ObjectEngine(
        "unet-strict",
        "Watershed from the U-Net's narrow cores, which tends to split",
        "decoding.grow_cores",
        _BOTH,
        {"depth": 0.7, "chance": 0.6},
    ),
)
ENGINES: dict[str, Sequence[ObjectEngine]] = dict.fromkeys(PRESETS, _POOL)
