"""Segmenters from outside metalgo."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo import Batch, Engine, EngineError, Failure, Run
from metalgo.engines import attempt
from metalgo_seg.io import Geometry, read_image, read_maps
from metalgo_seg.resampling import resize_labels
from metalgo_seg.scene import LabelMap, Scene
from metalgo_seg.tessellation import whole_numbers

Segmenter = Callable[[NDArray[Any]], ArrayLike] | Mapping[Path, Path]
"""A function from an image to its label map, or the file of each image's map."""


class Source(NamedTuple):
    """An image: its pixels ([planes,] rows, columns, channels) as stored, and their file if there is one."""

    pixels: NDArray[Any]
    path: Path | None = None
    geometry: Geometry | None = None

    @classmethod
    def read(cls, path: Path) -> "Source":
        image = read_image(path)
        return cls(image.pixels, path, image.geometry)


@dataclass(frozen=True, eq=False)
class OutsideEngine:
    name: str
    segmenter: Segmenter

    def __call__(self, items: Batch, run: Run) -> Iterator[LabelMap | Failure]:
        return (attempt(self.name, self._labels, scene) for scene in items)

    def _labels(self, scene: Scene) -> LabelMap:
        source, plane = scene.notes["source"]
        pixels = source.pixels if plane is None else source.pixels[plane]
        if callable(self.segmenter):
            labels = np.asarray(
                self.segmenter(pixels[:, :, 0].copy() if pixels.shape[2] == 1 else pixels.copy())
            )
        elif source.path in self.segmenter:
            (stored,) = read_maps(
                [self.segmenter[source.path]], shape=source.pixels.shape[:-1], like=source.geometry
            )
            labels = stored.labels if plane is None else stored.labels[plane]
        else:
            raise EngineError("it has no file with this image's name")
        if labels.shape != pixels.shape[:2]:
            raise EngineError(f"its map has the shape {labels.shape}, and the image {pixels.shape[:2]}")
        original = whole_numbers(labels)
        resampled = resize_labels(original, scene.shape)
        if resampled is not original:
            scene.originals.append((resampled, original))
        return resampled


def outside_engines(segmenters: Mapping[str, Segmenter]) -> list[Engine]:
    return [OutsideEngine(name, segmenter) for name, segmenter in segmenters.items()]
