"""Dividing an image into regions, as a task for the core: the candidates are borders to dissolve."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects
from scipy.sparse import csr_array

from metalgo.arrays import Floats, Integers, Mask, Objects
from metalgo.engines import Failure
from metalgo.run import Batch
from metalgo.task import Losses, Scorer, Slots
from metalgo_seg.measures import region_scores
from metalgo_seg.regions.features import border_features, described_graph
from metalgo_seg.regions.graph import Graph, absorb_small, agglomerate, summed
from metalgo_seg.regions.view import view
from metalgo_seg.resampling import resize_labels
from metalgo_seg.scene import LabelMap, Scene, Truth
from metalgo_seg.tessellation import Tessellation, tessellate

_SLIVER_SHARE, _LARGEST_SLIVER = 1 / 5000, 30


@dataclass(frozen=True, eq=False)
class Shares:
    """How much of each piece lies in each label of several maps."""

    areas: csr_array  # (pieces, the labels of all maps)
    source: csr_array  # (labels, maps)

    @classmethod
    def of(cls, piece: Integers, codes: Integers, sizes: Floats | Integers, count: int) -> "Shares":
        """From parts of pieces: each one's `piece`, its label `codes` (parts, maps), and its size."""
        labels = codes.max(axis=0, initial=0).astype(np.int64) + 1
        columns, maps = codes + np.cumsum(labels) - labels, codes.shape[1]
        areas = csr_array(
            (np.repeat(sizes, maps).astype(float), (np.repeat(piece, maps), columns.ravel())),
            (count, labels.sum()),
        )
        return cls(
            areas,
            csr_array((np.ones(labels.sum()), (np.arange(labels.sum()), np.repeat(range(maps), labels)))),
        )

    def together(self, graph: Graph, rows: Integers) -> Floats:
        """For each border and map: the chance that a pixel from either side has the same label."""
        by_region = csr_array(summed(graph.owner, self.areas, len(graph.regions)))
        one, other = graph.pairs[rows].T
        known = by_region.sum(axis=1) / self.source.shape[1]
        with np.errstate(invalid="ignore"):
            chance = ((by_region[one] * by_region[other]) @ self.source).toarray() / (
                known[one] * known[other]
            )[:, None]
        return np.asarray(chance.round(9))


@dataclass(frozen=True, eq=False)
class Overlay:
    """The engines' maps of one scene, laid over each other."""

    scene: Scene
    outputs: Sequence[LabelMap | Failure]
    rated: dict[Truth, Shares] = field(default_factory=dict)

    @cached_property
    def maps(self) -> list[LabelMap]:
        return [output for output in self.outputs if not isinstance(output, Failure)]

    @cached_property
    def tessellation(self) -> Tessellation:
        return tessellate(self.maps)

    @property
    def is_unanimous(self) -> bool:
        """Whether all maps are the same but for their ids."""
        counts = {len(ids) for ids in self.tessellation.ids}
        return len(counts) == 1 and counts == {len(np.unique(self.tessellation.values, axis=0))}

    @cached_property
    def start(self) -> tuple[Graph, Shares]:
        """The primitives, less the slivers that lie between two drawings of one outline."""
        pieces = self.tessellation
        shares = Shares.of(np.arange(pieces.count), pieces.values, pieces.sizes, pieces.count)
        least = min(_SLIVER_SHARE * pieces.labels.size, _LARGEST_SLIVER)
        graph = absorb_small(
            Graph.of(pieces.labels), lambda *borders: shares.together(*borders).mean(axis=1), least
        )
        areas = csr_array(summed(graph.owner, shares.areas, len(graph.regions)))
        return replace(graph, pieces=graph.labels(), owner=np.arange(len(graph.regions))), Shares(
            areas, shares.source
        )

    @cached_property
    def described(self) -> Graph:
        return described_graph(self.start[0].pieces.astype(np.int32), view(self.scene))

    def raters(self, truth: Truth) -> Shares:
        if truth not in self.rated:
            pieces, maps = (
                self.start[0].pieces,
                [resize_labels(rater, self.scene.shape) for rater in truth.maps],
            )
            ignore = np.zeros(pieces.shape, bool) if truth.ignore is None else truth.ignore
            parts = tessellate([pieces, resize_labels(ignore.view(np.uint8), self.scene.shape), *maps])
            sizes = parts.sizes * (parts.ids[1][parts.values[:, 1]] == 0)
            self.rated[truth] = Shares.of(parts.values[:, 0], parts.values[:, 2:], sizes, len(parts.ids[0]))
        return self.rated[truth]


class Borders(NamedTuple):
    """Some `rows` of the borders of one item's `graph`."""

    item: int
    overlay: Overlay
    graph: Graph
    rows: Integers


@dataclass(frozen=True)
class Unions:
    """The regions that dissolving each border would make."""

    parts: Sequence[Borders]

    def slots(self) -> Slots:
        confidence = []
        for _, overlay, graph, rows in self.parts:
            answered = [not isinstance(output, Failure) for output in overlay.outputs]
            confidence.append(np.full((len(rows), len(answered)), np.nan))
            confidence[-1][:, answered] = overlay.start[1].together(graph, rows)
        item = np.concatenate([np.full(len(part.rows), part.item) for part in self.parts])
        together = np.concatenate(confidence)
        return Slots(item, together, together, self, self.features)

    def features(self) -> Floats:
        described = (part.overlay.described.regrouped(part.graph.owner)[0] for part in self.parts)
        return np.concatenate(
            [border_features(graph, part.rows) for graph, part in zip(described, self.parts, strict=True)]
        )

    def areas(self) -> Floats:
        """Those of each border's two sides."""
        return np.concatenate([graph.area[graph.pairs[rows]] for _, _, graph, rows in self.parts])

    def masks(self) -> Iterator[tuple[tuple[slice, ...], Mask]]:
        for _, _, graph, rows in self.parts:
            labels = graph.labels()
            boxes = find_objects(labels)
            for pair in graph.pairs[rows]:
                sides = zip(*(boxes[region] for region in pair), strict=True)
                box = tuple(slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in sides)
                yield box, np.isin(labels[box], pair + 1)


class RegionTask:
    """An engine's vote on a border is the share of pixel pairs across it that it keeps together, which makes
    a vote average linkage on co-association. The error is the variation of information.
    """

    def align(self, items: Batch, outputs: Sequence[Objects]) -> Slots:
        overlays = [Overlay(scene, said) for scene, *said in zip(items, *outputs, strict=True)]
        graphs = [overlay.start[0] for overlay in overlays]
        return Unions(
            [Borders(n, overlays[n], graph, np.arange(len(graph.pairs))) for n, graph in enumerate(graphs)]
        ).slots()

    def assemble(self, items: Batch, slots: Slots, score: Scorer) -> Iterator[LabelMap]:
        for item, overlay, graph, _ in slots.candidates.parts:
            if overlay.is_unanimous:
                yield overlay.maps[0]
            else:
                largest = overlay.scene.notes.get("largest", np.inf)
                yield agglomerate(graph, partial(_rate, score, item, overlay), largest=largest).labels()

    def targets(self, items: Batch, slots: Slots, truths: Objects) -> Floats:
        parts: Sequence[Borders] = slots.candidates.parts
        together = (
            overlay.raters(truths[item]).together(graph, rows) for item, overlay, graph, rows in parts
        )
        return np.concatenate([chances.mean(axis=1) for chances in together])

    def loss(self, items: Batch, outputs: Objects, truths: Objects) -> Losses:
        scores = []
        for scene, output, truth in zip(items, outputs, truths, strict=True):
            shape = truth.maps[0].shape
            scores.append(
                region_scores(
                    np.ones(shape, np.uint8)
                    if isinstance(output, Failure)
                    else resize_labels(scene.restored(output), shape),
                    truth,
                )
            )
        vi, covering, pri, raters = (
            np.array([score[name] for score in scores]) for name in ("vi", "covering", "pri", "raters")
        )
        return Losses(vi, np.ones(len(vi)), {"covering": covering * raters, "raters": raters, "pri": pri})


def _rate(score: Scorer, item: int, overlay: Overlay, graph: Graph, rows: Integers) -> Floats:
    """Whatever the scorer, a border that every engine draws stays."""
    slots = Unions([Borders(item, overlay, graph, rows)]).slots()
    return np.where(np.fmax.reduce(slots.votes, axis=1) > 0, np.nan_to_num(score(slots)), 0)
