"""Segmenters from outside metalgo."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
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
from metalgo_seg.tiles import WHOLE, Window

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
class Plane:
    """A `source`, or the plane of a stack that has this `number`.

    Outside engines keep in `stored` the files that they read for all the planes, and in `maps` their answers
    for all of this plane's tiles.
    """

    source: Source
    number: int | None
    stored: dict[str, LabelMap]
    maps: dict[str, LabelMap | Failure] = field(default_factory=dict)

    @property
    def pixels(self) -> NDArray[Any]:
        return self.of(self.source.pixels)

    def of(self, array: NDArray[Any]) -> NDArray[Any]:
        """This plane of an array that lies over the source."""
        return array if self.number is None else np.asarray(array[self.number])

    def shown_in(self, scene: Scene, window: Window = WHOLE) -> Scene:
        """Tell outside engines which part of the plane a scene is."""
        scene.notes["origin"] = self, window
        return scene


@dataclass(frozen=True, eq=False)
class OutsideEngine:
    name: str
    segmenter: Segmenter

    def __call__(self, items: Batch, run: Run) -> Iterator[LabelMap | Failure]:
        return map(self._resampled, items)

    def _resampled(self, scene: Scene) -> LabelMap | Failure:
        plane, window = scene.notes["origin"]
        if self.name not in plane.maps:
            plane.maps[self.name] = attempt(self.name, self._labels, plane)
        if isinstance(whole := plane.maps[self.name], Failure):
            return whole
        original = whole[window]
        resampled = resize_labels(original, scene.shape)
        if resampled is not original:
            scene.originals.append((resampled, original))
        return resampled

    def _labels(self, plane: Plane) -> LabelMap:
        source, pixels = plane.source, plane.pixels
        if callable(self.segmenter):
            labels = np.asarray(
                self.segmenter(pixels[:, :, 0].copy() if pixels.shape[2] == 1 else pixels.copy())
            )
        elif source.path and source.path in self.segmenter:
            if self.name not in plane.stored:
                file, shape = self.segmenter[source.path], source.pixels.shape[:-1]
                plane.stored[self.name] = read_maps([file], shape=shape, like=source.geometry)[0].labels
            labels = plane.of(plane.stored[self.name])
        else:
            raise EngineError("it has no file with this image's name")
        if labels.shape != pixels.shape[:2]:
            raise EngineError(f"its map has the shape {labels.shape}, and the image {pixels.shape[:2]}")
        return whole_numbers(labels)


def outside_engines(segmenters: Mapping[str, Segmenter]) -> list[Engine]:
    return [OutsideEngine(name, segmenter) for name, segmenter in segmenters.items()]
