"""The segmenters of photographs. The classical ones work at half size, which costs them little but time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from skimage import measure, segmentation

from metalgo import Batch, Failure, Run
from metalgo.arrays import Floats, Integers
from metalgo.engines import attempt
from metalgo.inference import session
from metalgo_seg.regions.graph import Graph, absorb_small, agglomerate, summed
from metalgo_seg.regions.view import NETWORK, Pixels, View, view
from metalgo_seg.resampling import resize_labels
from metalgo_seg.scene import LabelMap, Scene


@dataclass(frozen=True)
class Classical:
    name: str
    description: str
    segment: Callable[[View], LabelMap]

    def __call__(self, items: Batch, run: Run) -> Iterator[LabelMap | Failure]:
        return (attempt(self.name, self._at_half_size, scene) for scene in items)

    def _at_half_size(self, scene: Scene) -> LabelMap:
        labels = self.segment(view(scene).half)
        return resize_labels(labels.astype(np.min_scalar_type(labels.max())), scene.shape)


@dataclass(frozen=True)
class Basins:
    """The watershed of the boundary network's map: a fine division that the coarser ones share."""

    name: str = "basins"
    description: str = "the watershed of a learned boundary map, not merged"

    def prepare(self) -> None:
        session(NETWORK)

    def __call__(self, items: Batch, run: Run) -> Iterator[LabelMap]:
        for seen in map(view, items):
            # The gradient settles the exact line, which the network knows only to two pixels.
            yield _watershed(
                seen.boundary * (1 + 0.1 * np.log1p(seen.gradient)) + 0.002 * cv2.blur(seen.gradient, (5, 5))
            )


@dataclass(frozen=True)
class Boundary:
    """Merges basins across borders whose mean strength is under `strength`."""

    name: str
    description: str
    strength: float

    def __call__(self, items: Batch, run: Run) -> Iterator[LabelMap | Failure]:
        for scene, basins in zip(items, run.ask(BASINS, items), strict=True):
            yield (
                basins
                if isinstance(basins, Failure)
                else _merge_weak(basins, view(scene).boundary, self.strength)
            )


def _watershed(height: Floats) -> LabelMap:
    lowest = height == cv2.erode(height, np.ones((7, 7), np.uint8))
    basins: LabelMap = segmentation.watershed(height, measure.label(lowest, connectivity=1))
    return basins.astype(np.min_scalar_type(basins.max()))


def _merge_weak(pieces: LabelMap, strength: Pixels, limit: float) -> LabelMap:
    flat = strength.ravel()
    graph = Graph.of(pieces, along=lambda near, far: np.maximum(flat[near], flat[far]))

    def weakness(graph: Graph, rows: Integers) -> Floats:
        length, total = graph.borders[rows].T
        return np.asarray(limit / (limit + total / length))

    return absorb_small(agglomerate(graph, weakness), weakness, pieces.size / 1000).labels()


def _merge_alike(pieces: LabelMap, features: Pixels, limit: float) -> LabelMap:
    """Ward's merging: join neighbours while the rise in variance, over the whole image, is under `limit`."""
    pieces = measure.label(pieces, background=-1, connectivity=1)
    graph = Graph.of(pieces, summed(pieces.ravel() - 1, features.reshape(pieces.size, -1), int(pieces.max())))

    def likeness(graph: Graph, rows: Integers) -> Floats:
        one, other = graph.regions[graph.pairs[rows].T]
        distance = ((one[:, 1:] / one[:, :1] - other[:, 1:] / other[:, :1]) ** 2).sum(axis=1)
        return np.asarray(limit / (limit + distance / (1 / one[:, 0] + 1 / other[:, 0]) / pieces.size))

    return agglomerate(graph, likeness, list(1 / (1 + np.geomspace(0.004, 1, 8)))).labels()


def _appearance(seen: View, lightness: float, texture: float) -> Pixels:
    activity = cv2.GaussianBlur(np.log1p(seen.gradient), (0, 0), 2)
    return np.dstack([seen.lab * np.array([lightness, 1, 1], np.float32), texture * activity])


def _felzenszwalb(scale: float, lightness: float, seen: View) -> LabelMap:
    image = _appearance(seen, lightness, 0)[:, :, :3] / 100
    labels: LabelMap = segmentation.felzenszwalb(image, scale, 0.8, max(image[:, :, 0].size // 150, 1))
    return labels


def _slic(lightness: float, texture: float, limit: float, seen: View) -> LabelMap:
    pieces = segmentation.slic(seen.lab, 300, 0.06, max_num_iter=4, convert2lab=False)
    return _merge_alike(pieces, _appearance(seen, lightness, texture), limit)


def _mean_shift(seen: View) -> LabelMap:
    colours = cv2.pyrMeanShiftFiltering(
        cv2.cvtColor(np.rint(seen.rgb * 255).astype(np.uint8), cv2.COLOR_RGB2Lab), 5, 12
    )
    flattened = View((cv2.cvtColor(colours, cv2.COLOR_Lab2RGB) / 255).astype(np.float32))
    return _merge_alike(_watershed(flattened.gradient), _appearance(flattened, 0.8, 0), 10)


def _gradient_watershed(seen: View) -> LabelMap:
    contrast = seen.gradient / (cv2.GaussianBlur(seen.gradient, (0, 0), 4) + 2)
    return _merge_weak(_watershed(seen.gradient), contrast, 1.15)


def _ward(seen: View) -> LabelMap:
    return _merge_alike(_watershed(seen.gradient), _appearance(seen, 0.3, 12), 4)


BASINS = Basins()
LEARNED = (
    Boundary("boundary", "basins merged across weak learned boundaries", 0.5),
    Boundary("boundary-fine", "the same, keeping weaker boundaries too", 0.3),
)
CLASSICAL = (
    Classical("felzenszwalb", "Felzenszwalb and Huttenlocher's graph method", partial(_felzenszwalb, 250, 1)),
    Classical("felzenszwalb-colour", "the same, discounting shading", partial(_felzenszwalb, 130, 0.3)),
    Classical("slic", "SLIC superpixels merged by colour", partial(_slic, 0.6, 0, 8)),
    Classical("slic-texture", "SLIC superpixels merged by colour and texture", partial(_slic, 0.5, 25, 12)),
    Classical("mean-shift", "mean-shift filtering, merged by colour", _mean_shift),
    Classical("watershed", "the gradient's watershed, merged across weak borders", _gradient_watershed),
    Classical("ward", "the gradient's watershed, merged by hue and texture", _ward),
)
