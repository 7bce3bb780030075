"""Segmenters from outside metalgo."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo import Batch, Engine, EngineError, Failure, Run
from metalgo.engines import attempt
from metalgo_seg.io import read_map
from metalgo_seg.resampling import resize_labels
from metalgo_seg.scene import LabelMap, Scene
from metalgo_seg.tessellation import whole_numbers

Segmenter = Callable[[NDArray[Any]], ArrayLike] | Mapping[Path, Path]
"""A function from an image to its label map, or the file of each image's map."""


class Source(NamedTuple):
    """What a scene was made from: pixels (rows, columns, channels) as stored, their file, and their plane."""

    pixels: NDArray[Any]
    path: Path | None = None
    plane: int | None = None


@dataclass(frozen=True, eq=False)
class OutsideEngine:
    name: str
    segmenter: Segmenter

    def __call__(self, items: Batch, run: Run) -> Iterator[LabelMap | Failure]:
        return (attempt(self.name, self._labels, scene) for scene in items)

    def _labels(self, scene: Scene) -> LabelMap:
        pixels, path, plane = scene.notes["source"]
        if callable(self.segmenter):
            labels = np.asarray(
                self.segmenter(pixels[:, :, 0].copy() if pixels.shape[2] == 1 else pixels.copy())
            )
        elif path in self.segmenter:
            labels = read_map(self.segmenter[path], shape=pixels.shape[:2] if plane is None else None).labels
            labels = labels if plane is None else labels[plane]
        else:
            raise EngineError("it has no file with this image's name")
        if labels.shape != pixels.shape[:2]:
            raise EngineError(f"its map has the shape {labels.shape}, and the image {pixels.shape[:2]}")
        return resize_labels(whole_numbers(labels), scene.shape)


def outside_engines(segmenters: Mapping[str, Segmenter]) -> list[Engine]:
    return [OutsideEngine(name, segmenter) for name, segmenter in segmenters.items()]
