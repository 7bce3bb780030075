"""Segmentation's part of the HTML reports."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from metalgo.evaluate.comparison import Row
from metalgo_kit.comparisons import Layout
from metalgo_kit.report import Block
from metalgo_seg.pictures import gallery
from metalgo_seg.resampling import resize_labels
from metalgo_seg.scene import LabelMap
from metalgo_seg.segmentation import Segmentation
from metalgo_seg.tessellation import tessellate


def _mean(name: str, over: str | None = None) -> Any:
    return lambda row: row.counts[name] / (row.counts[over] if over else row.out_of)


def _images(row: Row) -> float:
    return row.out_of


REGION_LAYOUT = Layout(
    "VI", "s/image", _images, 1, 3, {"covering": _mean("covering", "raters"), "PRI": _mean("pri")}
)
OBJECT_LAYOUT = Layout(
    "1 - AP",
    "s/image",
    _images,
    1,
    3,
    {"F1": _mean("f1"), "AP": _mean("ap"), "AJI": _mean("aji"), "Dice": _mean("dice")},
)


def segmentation_blocks(pixels: NDArray[Any], result: Segmentation) -> list[Block]:
    """The middle plane's result, its primitives, and the map of each engine that ran."""
    middle = len(result.planes) // 2
    plane, image = result.planes[middle], pixels[middle] if pixels.ndim == 4 else pixels
    maps = {name: resize_labels(labels, image.shape[:2]) for name, labels in plane.maps.items()}
    whole = result.labels[middle] if pixels.ndim == 4 else result.labels
    return recombination_blocks(
        image, {f"result: {result.using}": whole}, maps, background=result.preset != "regions"
    )


def recombination_blocks(
    image: NDArray[Any] | None,
    result: Mapping[str, LabelMap],
    maps: Mapping[str, LabelMap],
    *,
    background: bool,
) -> list[Block]:
    pieces = tessellate(maps.values() or result.values())
    primitives = pieces.labels * pieces.foreground[pieces.labels - 1] if background else pieces.labels
    return [gallery(image, {**result, "primitives": primitives, **maps})]
