"""Segmenting an image."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo import InputError, Profile, Run, Trace, UsageError
from metalgo.architect.setup import Setup
from metalgo.arrays import Floats
from metalgo.combine.codes import encode
from metalgo.engines import failed
from metalgo.files import StrPath
from metalgo_seg.agreement import agreement
from metalgo_seg.outside import Segmenter, Source
from metalgo_seg.presets import Preset, PresetName, set_up
from metalgo_seg.resampling import resize_labels
from metalgo_seg.rules import Rule
from metalgo_seg.scene import LabelMap, Scene

_MOST_CHANNELS = 8


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How images become scenes."""

    diameter: float | None = None
    channel: int | None = None

    def __post_init__(self) -> None:
        if self.diameter is not None and not 2 <= self.diameter < np.inf:
            raise UsageError(f"The diameter is in pixels, 2 or more; got {self.diameter}.")

    def chosen(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """The channel that is segmented, or all of them."""
        if self.channel is None:
            return pixels
        if not 0 <= self.channel < (count := pixels.shape[-1]):
            choices = f"choose from 0 to {count - 1}" if count > 1 else "the image has only channel 0"
            raise InputError(f"there is no channel {self.channel}; {choices}")
        return pixels[..., self.channel, None]

    def scenes(self, preset: Preset, source: Source) -> Iterator[Scene]:
        """Yield a scene for each plane. Outside engines, too, see only the chosen channel."""
        pixels = self.chosen(source.pixels)
        planes = enumerate(pixels) if pixels.ndim == 4 else [(None, pixels)]
        for number, plane in planes:
            scene = preset.prepare(plane, self.diameter)
            scene.notes["source"] = source._replace(pixels=pixels), number
            yield scene


@dataclass(frozen=True, eq=False)
class Plane:
    """One plane's result and the engines' maps, at the size at which they worked."""

    labels: LabelMap
    maps: dict[str, LabelMap]
    count: int
    diameter: float | None  # in the image's pixels


@dataclass(frozen=True, eq=False)
class Segmentation:
    """`labels` has the image's shape, and numbers the segments from 1. Among objects, 0 is the background.

    A stack is segmented plane by plane, and no label is used in two planes. `trace` says which engines ran.
    """

    labels: LabelMap = field(repr=False)
    preset: str
    using: str
    count: int
    planes: Sequence[Plane] = field(repr=False)
    trace: Trace = field(repr=False)

    @property
    def diameter(self) -> float | None:
        """That of a typical object in pixels, as given or estimated."""
        known = [plane.diameter for plane in self.planes if plane.diameter]
        return float(np.median(known)) if known else None

    @cached_property
    def agreement(self) -> Floats:
        """Indexed by label: the segment's best overlap (IoU) in an engine's map, averaged over engines."""
        parts = [np.full(1, np.nan)]
        for plane in self.planes:
            agreed = agreement(
                plane.labels, list(plane.maps.values()) or [plane.labels], background=self.preset != "regions"
            )
            by_label = np.zeros(plane.count + 1)  # a speck can vanish at the size at which engines work
            by_label[agreed.ids] = agreed.by_label
            parts.append(by_label[1:])
        return np.concatenate(parts)


def segment(
    image: ArrayLike | StrPath,
    *,
    preset: PresetName | None = None,
    diameter: float | None = None,
    channel: int | None = None,
    rule: Rule | None = None,
    using: str | None = None,
    profile: Profile | StrPath | None = None,
    engines: Mapping[str, Segmenter] | None = None,
) -> Segmentation:
    """Segment an image with a pool of engines, and recombine their maps.

    Args:
        image: a file, or an array ([planes,] rows, columns[, channels]) of any type and range.
        preset: "regions" (photographs; the default), "nuclei" (fluorescence) or "stained" (H&E).
        diameter: that of a typical object in pixels. By default it is estimated.
        channel: the one channel to use, from 0.
        rule: recombine by this expert rule and the engines' votes, instead of the learned decisioner.
        using: the name of one engine or pattern.
        profile: the result of `fit`, or its file.
        engines: your own segmenters by name, each a function from an image to a label map.

    >>> rows, columns = np.ogrid[:64, :64]
    >>> spots = (np.hypot(rows % 32 - 16, columns % 32 - 16) < 9) * 1.0
    >>> segment(spots, preset="nuclei").count
    4
    """
    source = as_source(image)
    reading = Reading(diameter=diameter, channel=channel)
    return segment_source(source, reading, *set_up(preset, profile, engines), using=using, rule=rule)


def as_source(image: ArrayLike | StrPath) -> Source:
    if isinstance(image, str | os.PathLike):
        return Source.read(Path(image))
    return Source(_as_pixels(np.asarray(image)))


def _as_pixels(array: NDArray[Any]) -> NDArray[Any]:
    """Give an array its channel axis. A last axis longer than 8 is taken for columns."""
    if array.dtype.kind not in "biuf" or not 2 <= array.ndim <= 4 or not array.size:
        raise InputError(f"An image is numbers with 2 to 4 axes; got {array.dtype} of shape {array.shape}.")
    has_channels = array.ndim == 4 or (array.ndim == 3 and array.shape[2] <= _MOST_CHANNELS)
    return array if has_channels else array[..., None]


def segment_source(
    source: Source,
    reading: Reading,
    preset: Preset,
    setup: Setup,
    *,
    using: str | None,
    rule: Rule | None,
) -> Segmentation:
    if rule and using:
        raise UsageError(f"A rule takes the place of the engine or pattern; give it or {using}, not both.")
    pixels, system, pool = source.pixels, setup.system(using), [*setup.engines, *setup.outside]
    shape, background = pixels.shape[-3:-1], preset.finds_objects
    labels = np.empty((len(pixels) if pixels.ndim == 4 else 1, *shape), np.int32)
    planes, traces, count = [], [], 0
    for whole, scene in zip(labels, reading.scenes(preset, source), strict=True):
        run, pixel_size = Run([scene], preset.task), float(np.sqrt(whole.size / np.prod(scene.shape)))
        system = rule.pattern(pool, scene, pixel_size) if rule else system
        result = resize_labels(scene.restored(run.result(system)[0]), shape)
        found = _numbered(
            rule.enforce(result, background=background) if rule else result, background=background
        )
        np.add(found, count, out=whole)
        whole[found == 0] = 0
        count += (own := int(found.max()))
        said = {engine.name: run.trace[engine.name].outputs for engine in pool if engine.name in run.trace}
        maps = {name: outputs[0] for name, outputs in said.items() if not failed(outputs)[0]}
        planes.append(
            Plane(
                resize_labels(found, scene.shape), maps, own, scene.diameter and scene.diameter * pixel_size
            )
        )
        traces.append(run.trace)
    return Segmentation(
        labels.reshape(pixels.shape[:-1]),
        preset.name,
        system.name,
        count,
        planes,
        Trace.join(traces, [1] * len(traces)),
    )


def _numbered(labels: LabelMap, *, background: bool) -> LabelMap:
    """Renumber from 1 without gaps."""
    ids, codes = encode(labels.ravel())
    kept = (ids != 0) | (not background)
    numbers: LabelMap = (np.cumsum(kept) * kept).astype(np.int32)
    return numbers[codes].reshape(labels.shape)
