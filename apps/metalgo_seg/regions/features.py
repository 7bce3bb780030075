"""What a decisioner knows about two neighbouring regions, from sums that survive merging."""

import numpy as np
from scipy.sparse import csr_array

from metalgo.arrays import Floats, Integers
from metalgo_seg.regions.graph import Graph, summed
from metalgo_seg.regions.view import View
from metalgo_seg.scene import LabelMap

_BINS = 12
_STRENGTHS = np.array([0.1, 0.25, 0.45, 0.7], np.float32)
# The columns of a region's sums, after its area.
_PLACE, _COLOUR, _ACTIVITY, _SQUARES = slice(1, 3), slice(3, 6), slice(6, 8), slice(8, 14)
_HISTOGRAMS = slice(14, 14 + 4 * _BINS)
_EMBEDDING = slice(_HISTOGRAMS.stop, _HISTOGRAMS.stop + 16)
_SEMANTICS, _EMBEDDING_SQUARE = slice(_EMBEDDING.stop, -1), -1


def described_graph(pieces: LabelMap, view: View) -> Graph:
    piece, count = pieces.ravel() - 1, int(pieces.max())
    place = np.indices(pieces.shape, np.float32).reshape(2, -1).T / np.float32(np.sqrt(pieces.size))
    lab, gradient, boundary = view.lab.reshape(-1, 3), view.gradient.ravel(), view.boundary.ravel()
    plain = np.column_stack([place, lab, gradient, boundary])
    sums: list[Floats | Integers] = [summed(piece, plain, count), summed(piece, plain[:, :6] ** 2, count)]
    for shade in (lab[:, 0] / 100, lab[:, 1] / 70 + 0.5, lab[:, 2] / 90 + 0.4, np.log1p(3 * gradient) / 4):
        bins = np.clip(shade * _BINS, 0, _BINS - 1).astype(np.int32)
        sums.append(np.bincount(piece * _BINS + bins, minlength=count * _BINS).reshape(count, _BINS))

    grid = view.descriptors
    rows, columns = (
        np.arange(size) * cells // size for size, cells in zip(pieces.shape, grid.shape, strict=False)
    )
    cell = (rows[:, None] * grid.shape[1] + columns).ravel()
    cover = csr_array((np.ones(len(cell), np.float32), (piece, cell)), (count, grid[:, :, 0].size))
    descriptors = grid.reshape(-1, grid.shape[2])
    sums += [cover @ descriptors, cover @ (descriptors[:, :16] ** 2).sum(axis=1)]

    def along(near: Integers, far: Integers) -> Floats:
        strength = np.maximum(boundary[near], boundary[far])
        return np.column_stack(
            [strength, np.maximum(gradient[near], gradient[far]), strength[:, None] > _STRENGTHS]
        )

    return Graph.of(pieces, np.column_stack(sums), along)


def border_features(graph: Graph, rows: Integers) -> Floats:
    """Describe some borders of a `described_graph`, with the smaller region first."""
    pairs = graph.pairs[rows]
    pairs = np.where(np.diff(graph.area[pairs]) < 0, pairs[:, ::-1], pairs)
    area, length = graph.area[pairs], graph.borders[rows, :1]
    means = (graph.regions[pairs] / area[:, :, None]).astype(np.float32)
    small, large = means[:, 0], means[:, 1]
    along = graph.borders[rows, 1:] / length
    perimeter, strength = (
        np.bincount(graph.pairs.ravel(), np.repeat(graph.borders[:, column], 2))[pairs] for column in (0, 1)
    )

    spread = np.sqrt(np.maximum(means[:, :, _SQUARES] - means[:, :, 1:7] ** 2, 0))
    embedding, semantics = means[:, :, _EMBEDDING], means[:, :, _SEMANTICS]
    histograms = (
        np.sqrt(small[:, _HISTOGRAMS] * large[:, _HISTOGRAMS]).reshape(len(rows), -1, _BINS).sum(axis=2)
    )
    distance = ((embedding[:, 0] - embedding[:, 1]) ** 2).sum(axis=1)
    variance = means[:, :, _EMBEDDING_SQUARE] - (embedding**2).sum(axis=2)
    size = graph.pieces.size
    return np.column_stack([
        area / size, length / np.sqrt(size), length / perimeter, perimeter / np.sqrt(area),
        along, along[:, :1] - strength / perimeter, small[:, _ACTIVITY], large[:, _ACTIVITY],
        np.abs(small[:, 1:8] - large[:, 1:8]), np.linalg.norm(small[:, _COLOUR] - large[:, _COLOUR], axis=1),
        small[:, _PLACE][:, 0], np.abs(spread[:, 0, 2:] - spread[:, 1, 2:]), spread[:, :, 2], histograms,
        distance, distance + variance.sum(axis=1), variance,
        semantics.prod(axis=1).sum(axis=1) / (np.linalg.norm(semantics, axis=2).prod(axis=1) + 1e-6),
    ])  # fmt: skip
