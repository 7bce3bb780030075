"""Making a finished division into regions keep to a least and a greatest area."""

from functools import partial

import numpy as np
from scipy.ndimage import find_objects

from metalgo.arrays import Floats, Integers
from metalgo_seg.regions.graph import Graph, absorb_small
from metalgo_seg.scene import LabelMap
from metalgo_seg.tessellation import tessellate

_ROUNDS = 8  # a cut can leave a scrap, whose neighbour may then need a cut


def within_areas(labels: LabelMap, least: float, most: float) -> LabelMap:
    """Join regions under `least` to the neighbour with the longest border, and cut those over `most`.

    `most` always holds. `least` may not if the image is smaller, or the two are too close to fill it.
    """
    for _ in range(_ROUNDS):
        pieces = tessellate([labels])
        areas = np.bincount(pieces.values[:, 0], pieces.sizes)
        if min(least, labels.size) <= areas.min() and areas.max() <= most:
            break
        graph = Graph.of(pieces.labels)
        for largest in (most, np.inf):
            graph = absorb_small(graph, partial(_lengths, largest), least, largest=largest)
        labels = _cut(graph, max(np.floor(most), 1))
    return labels


def _lengths(largest: float, graph: Graph, rows: Integers) -> Floats:
    lengths: Floats = graph.borders[rows, 0] * (graph.area[graph.pairs[rows]].sum(axis=1) <= largest)
    return lengths


def _cut(graph: Graph, most: float) -> LabelMap:
    """Cut each region over `most` into equal parts, always across the longest side."""
    labels, count = graph.labels().astype(np.int32), len(graph.regions)
    boxes = find_objects(labels)
    for region in np.flatnonzero(graph.area > most):
        window = labels[boxes[region]]
        parts = [np.argwhere(window == region + 1)]
        while parts:
            pixels = parts.pop()
            if (shares := int(np.ceil(len(pixels) / most))) > 1:
                pixels = pixels[np.argsort(pixels[:, np.ptp(pixels, axis=0).argmax()], kind="stable")]
                parts += np.split(pixels, [len(pixels) * (shares // 2) // shares])
            else:
                window[tuple(pixels.T)] = count = count + 1
    return labels
