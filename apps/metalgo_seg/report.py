"""Segmentation's part of the HTML reports."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from metalgo.evaluate.results import Row
from metalgo_kit.comparisons import Layout
from metalgo_kit.report import Block, Paragraph
from metalgo_seg.pictures import gallery
from metalgo_seg.resampling import resize_labels
from metalgo_seg.scene import LabelMap
from metalgo_seg.segmentation import Segmentation
from metalgo_seg.tessellation import tessellate
from metalgo_seg.tiles import WHOLE


def _mean(name: str, over: str | None = None) -> Any:
    return lambda row: row.counts[name] / (row.counts[over] if over else row.out_of)


def _images(row: Row) -> float:
    return row.out_of


REGION_LAYOUT = Layout(
    "VI",
    "s/image",
    _images,
    1,
    3,
    {"covering": _mean("covering", "raters"), "PRI": _mean("pri")},
    meaning="VI is the variation of information: 0 for a map that equals the truth. Covering and PRI, the "
    "probabilistic Rand index, are 1 for such a map.",
)
OBJECT_LAYOUT = Layout(
    "1 - AP",
    "s/image",
    _images,
    1,
    3,
    {"F1": _mean("f1"), "AP": _mean("ap"), "AJI": _mean("aji"), "Dice": _mean("dice")},
    meaning="AP is the average precision over overlaps from loose to tight, and AJI the aggregated Jaccard "
    "index. Like F1 and Dice, they are 1 where every object is right.",
)


def segmentation_blocks(pixels: NDArray[Any], result: Segmentation) -> list[Block]:
    """The result, its primitives and the map of each engine that ran, where the result has its sample."""
    plane, window, maps = result.sample
    place = window if plane is None else (plane, *window)
    labels = result.labels[place]
    resized = {name: resize_labels(each, labels.shape) for name, each in maps.items()}
    blocks = recombination_blocks(
        pixels[place], {f"result: {result.using}": labels}, resized, background=result.preset != "regions"
    )
    where = [] if plane is None else [f"plane {plane}"]
    if window != WHOLE:
        where += [f"{axis} {span.start} to {span.stop - 1}" for axis, span in zip("yx", window, strict=True)]
    return [Paragraph(f"The busiest part: {', '.join(where)}."), *blocks] if where else blocks


def recombination_blocks(
    image: NDArray[Any] | None,
    result: Mapping[str, LabelMap],
    maps: Mapping[str, LabelMap],
    *,
    background: bool,
) -> list[Block]:
    pieces = tessellate(maps.values() or result.values())
    primitives = pieces.labels * pieces.foreground[pieces.labels - 1] if background else pieces.labels
    return [gallery(image, {**result, "primitives: what no map splits": primitives, **maps})]
