"""The U-Net, run tile by tile."""

from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from metalgo.inference import session
from metalgo_seg.objects.contrast import Image
from metalgo_seg.scene import Scene

SHIPPED = Path(__file__).parents[1] / "models" / "objects.onnx"
UNIT_DIAMETER = 20
INSIDE, DEPTH, DOWN, RIGHT, SIZE = range(5)
Maps = NDArray[np.float16]
"""(5, rows, columns): the chance of being inside an object; depth in it, from 0 to 1; the heading to its
centre, down and right; and log2 of its diameter over `UNIT_DIAMETER`."""

_TILE, _MARGIN, _STRIDE = 768, 64, 16


def predict(image: Image, weights: Path = SHIPPED) -> Maps:
    maps = np.empty((5, *image.shape[:2]), np.float16)
    for top, left in product(*(range(0, extent, _TILE) for extent in image.shape[:2])):
        above, before = min(top, _MARGIN), min(left, _MARGIN)
        tile = image[top - above : top + _TILE + _MARGIN, left - before : left + _TILE + _MARGIN]
        said = _predict_tile(tile, weights)[:, above : above + _TILE, before : before + _TILE]
        maps[:, top : top + _TILE, left : left + _TILE] = said
    return maps


def upright(scene: Scene) -> Maps:
    if "upright" not in scene.notes:
        scene.notes["upright"] = predict(image_of(scene), scene.notes.get("weights", SHIPPED))
    maps: Maps = scene.notes["upright"]
    return maps


def mirrored(scene: Scene) -> Maps:
    """A second opinion: the network's view of the image mirrored in its rising diagonal, put back."""
    if "mirrored" not in scene.notes:
        said = predict(image_of(scene)[::-1, ::-1].swapaxes(0, 1), scene.notes.get("weights", SHIPPED))
        said[[DOWN, RIGHT]] = -said[[RIGHT, DOWN]]
        scene.notes["mirrored"] = np.ascontiguousarray(said.swapaxes(1, 2)[:, ::-1, ::-1])
    maps: Maps = scene.notes["mirrored"]
    return maps


def mean_plane(views: list[Maps], plane: int) -> Image:
    mean: Image = np.mean([view[plane] for view in views], axis=0, dtype=np.float32)
    return mean


def image_of(scene: Scene) -> Image:
    if scene.image is None:
        raise ValueError("this engine needs the image")
    return scene.image


def _predict_tile(tile: Image, weights: Path) -> Image:
    rows, columns = tile.shape[:2]
    padded = np.zeros((1, 3, rows + -rows % _STRIDE, columns + -columns % _STRIDE), np.float32)
    padded[0, :, :rows, :columns] = tile.transpose(2, 0, 1)
    said: Image = session(weights).run(None, {"image": padded})[0][0, :, :rows, :columns]
    said[INSIDE] = 0.5 + 0.5 * np.tanh(said[INSIDE] / 2)  # the logistic function, without overflow
    return said
