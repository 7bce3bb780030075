"""Segmenting an image."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo import InputError, Profile, Run, Trace, UsageError
from metalgo.architect.setup import Setup
from metalgo.arrays import Floats
from metalgo.combine.codes import encode
from metalgo.engines import failed
from metalgo.files import StrPath
from metalgo_seg.agreement import agreement
from metalgo_seg.choices import PresetName
from metalgo_seg.outside import OutsideEngine, Plane, Segmenter, Source
from metalgo_seg.presets import Preset, set_up
from metalgo_seg.resampling import resize_labels
from metalgo_seg.rules import Rule
from metalgo_seg.scene import LabelMap, Scene
from metalgo_seg.tiles import Mosaic, Tile, Window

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

    def planes(self, source: Source) -> Iterator[Plane]:
        """Outside engines, too, see only the chosen channel."""
        source = source._replace(pixels=self.chosen(source.pixels))
        numbers = range(len(source.pixels)) if source.pixels.ndim == 4 else [None]
        stored: dict[str, LabelMap] = {}
        return (Plane(source, number, stored) for number in numbers)


class Sample(NamedTuple):
    """The engines' `maps`, at the size at which they worked, of a `window` in one `plane` of a stack."""

    plane: int | None
    window: Window
    maps: dict[str, LabelMap]


@dataclass(frozen=True, eq=False)
class Segmentation:
    """`labels` has the image's shape, and numbers the segments from 1. Among objects, 0 is the background.

    A stack is segmented plane by plane, and no label is used in two planes.

    Attributes
    ----------
    diameter
        That of a typical object in pixels, as given or estimated.
    agreement
        Indexed by label, the segment's best overlap (IoU) in an engine's map, averaged over them.
    sample
        The engines' maps; of a stack or a large image, for the plane or tile with the most segments.
    trace
        Which engines ran on each plane or tile, for how long, and how they failed. It holds no maps.
    """

    labels: LabelMap = field(repr=False)
    preset: str
    using: str
    count: int
    diameter: float | None
    agreement: Floats = field(repr=False)
    sample: Sample = field(repr=False)
    trace: Trace = field(repr=False)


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

    Parameters
    ----------
    image
        A file, or an array ([planes,] rows, columns[, channels]) of any type and range.
    preset
        "regions" (photographs; the default), "nuclei" (fluorescence) or "stained" (H&E).
    diameter
        That of a typical object in pixels. By default it is estimated.
    channel
        The one channel to use, from 0.
    rule
        Recombine by this expert rule and the engines' votes, instead of the learned decisioner.
    using
        The name of one engine or pattern.
    profile
        The result of `fit`, or its file.
    engines
        Your own segmenters by name, each a function from an image to a label map.

    Examples
    --------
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
    is_ready = not rule and isinstance(setup.system(using), OutsideEngine)  # its map is taken as it comes
    labels = np.zeros(source.pixels.shape[:-1], np.int32)
    agreements, diameters, traces, count, most = [np.full(1, np.nan)], [], [], 0, -1
    for plane in reading.planes(source):
        mosaic = Mosaic(own := plane.of(labels), first=count + 1)
        scenes = (
            [(Tile(), Scene(own.shape))] if is_ready else preset.prepare_tiles(plane.pixels, reading.diameter)
        )
        for tile, scene in scenes:
            plane.shown_in(scene, tile.window)
            part = _segment_scene(scene, own[tile.window].shape, preset, setup, using, rule)
            mosaic.add(tile, part.labels, part.agreement)
            traces.append(part.trace)
            diameters += [part.diameter] if part.diameter else []
            if len(part.agreement) > most:
                most, sample = len(part.agreement), Sample(plane.number, tile.window, part.maps)
        agreements.append(mosaic.finish())
        count += len(agreements[-1])
    return Segmentation(
        labels,
        preset.name,
        part.using,
        count,
        float(np.median(diameters)) if diameters else None,
        np.concatenate(agreements),
        sample,
        Trace.join(traces, [1] * len(traces)),
    )


class _Part(NamedTuple):
    labels: LabelMap
    using: str
    diameter: float | None
    agreement: Floats
    maps: dict[str, LabelMap]
    trace: Trace


def _segment_scene(
    scene: Scene, shape: tuple[int, ...], preset: Preset, setup: Setup, using: str | None, rule: Rule | None
) -> _Part:
    """Return the labels at `shape`, that of the scene in the image."""
    pool, background = [*setup.engines, *setup.outside], preset.finds_objects
    pixel_size = float(np.sqrt(np.prod(shape) / np.prod(scene.shape)))
    system = rule.pattern(pool, scene, pixel_size) if rule else setup.system(using)
    run = Run([scene], preset.task)
    labels = resize_labels(scene.restored(run.result(system)[0]), shape)
    labels = _numbered(rule.enforce(labels, background=background) if rule else labels, background=background)

    said = {engine.name: run.trace[engine.name].outputs for engine in pool if engine.name in run.trace}
    maps = {name: outputs[0] for name, outputs in said.items() if not failed(outputs)[0]}
    reduced = resize_labels(labels, scene.shape)
    agreed = agreement(reduced, list(maps.values()) or [reduced], background=background)
    by_label = np.zeros(int(labels.max()) + 1)  # a speck can vanish at the size at which engines work
    by_label[agreed.ids] = agreed.by_label
    records = {
        name: replace(record, outputs=np.where(failed(record.outputs), record.outputs, np.array(None)))
        for name, record in run.trace.items()
    }
    diameter = scene.diameter and scene.diameter * pixel_size
    return _Part(labels, system.name, diameter, by_label, maps, Trace(records))


def _numbered(labels: LabelMap, *, background: bool) -> LabelMap:
    """Renumber from 1 without gaps."""
    ids, codes = encode(labels.ravel())
    kept = (ids != 0) | (not background)
    numbers: LabelMap = (np.cumsum(kept) * kept).astype(np.min_scalar_type(kept.sum()))
    return numbers[codes].reshape(labels.shape)
