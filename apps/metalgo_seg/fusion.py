"""Fusing label maps that other tools or people made."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo import InputError, Run, UsageError, Voting, WeightedVoting
from metalgo.arrays import Floats
from metalgo.combine.weights import smoothed_accuracy, voting_weights
from metalgo.engines import reciting
from metalgo.files import StrPath
from metalgo.patterns.base import Fusion
from metalgo_seg import regions
from metalgo_seg.agreement import agreement
from metalgo_seg.choices import Kind
from metalgo_seg.classes import METHODS, Method, Reliability, fuse_classes
from metalgo_seg.io import read_maps
from metalgo_seg.outside import Source
from metalgo_seg.presets import preset_named, set_up
from metalgo_seg.referee import REFEREE_WEIGHT, referee
from metalgo_seg.rules import Rule
from metalgo_seg.scene import LabelMap, Scene
from metalgo_seg.segmentation import as_source
from metalgo_seg.tessellation import matching_maps, tessellate, whole_numbers

_VOTES = ("voting", "weighted-voting")


@dataclass(frozen=True, eq=False)
class Fused:
    """The fused `labels`, and for each pixel the inputs' `disagreement` with them, from 0 to 1.

    `reliability` has an entry for each rater of classes, and is empty for the other kinds.
    """

    labels: LabelMap = field(repr=False)
    using: str
    _disagreement: Callable[[], Floats] = field(repr=False)
    reliability: Sequence[Reliability] = ()

    @property
    def disagreement(self) -> Floats:
        """For classes, the share of raters who differ. Otherwise 1 less the mean overlap of the segments."""
        return self._disagreement()


def fuse(
    maps: Iterable[ArrayLike | StrPath],
    *,
    kind: Kind,
    image: ArrayLike | StrPath | None = None,
    using: str | None = None,
    weights: Sequence[float] | None = None,
    rule: Rule | None = None,
    threshold: float | None = None,
) -> Fused:
    """Combine 2-D or 3-D label maps of one shape, whose ids need not correspond.

    Parameters
    ----------
    maps
        Arrays, or files.
    kind
        "regions" divide the whole image. "objects" lie on a background of 0. In "classes" an id means the
        same in every map. "primitives" are the pieces that no map splits.
    image
        What the maps are of. It gives outlines their size, and lets a decisioner fuse 2-D regions. In a 2-D
        image of nuclei, our own segmentation breaks ties among objects, unless `using` is given.
    using
        "voting", "weighted-voting", for regions "decisioner", or for classes "staple".
    weights
        One for each map.
    rule
        An expert rule for regions or objects.
    threshold
        The score over which regions join or an object is kept; for a vote, a half by default.

    Examples
    --------
    >>> fuse([[[1, 1, 2, 2]], [[5, 5, 3, 3]], [[1, 2, 2, 2]]], kind="regions").labels.tolist()
    [[1, 1, 2, 2]]
    """
    check_options(kind, using, weights, rule, threshold)
    source = None if image is None else as_source(image)
    arrays = _arrays(list(maps), source)
    pixels = None if source is None else _pixels(source.pixels, arrays[0].shape)
    if kind == "classes":
        method = cast(Method, using or "weighted-voting")
        classes = fuse_classes(arrays, method=method, weights=weights)
        return Fused(classes.labels, method, lambda: classes.disagreement, classes.reliability)
    labels: LabelMap
    if kind == "primitives":
        labels, name = tessellate(arrays).labels, "tessellation"
    else:
        labels, name = _recombine(arrays, kind, pixels, using, weights, rule, threshold)
        labels = rule.enforce(labels, background=kind == "objects") if rule else labels
    return Fused(labels, name, lambda: agreement(labels, arrays, background=kind == "objects").disagreement())


def check_options(
    kind: str, using: str | None, weights: Sequence[float] | None, rule: Rule | None, threshold: float | None
) -> None:
    choices = {"regions": (*_VOTES, "decisioner"), "objects": _VOTES, "classes": METHODS, "primitives": ()}
    if kind not in choices:
        raise UsageError(f"There is no kind {kind!r}; choose from {', '.join(get_args(Kind))}.")
    if using not in (None, *choices[kind]):
        raise UsageError(
            f"{kind} are not fused by {using!r}; choose from: {', '.join(choices[kind]) or 'nothing'}."
        )
    if weights is not None and (kind == "primitives" or rule or using not in (None, "weighted-voting")):
        raise UsageError("Weights are for weighted voting; leave them out, or the other choice.")
    if weights is not None and not (all(0 <= weight < np.inf for weight in weights) and any(weights)):
        raise UsageError(f"Weights are 0 or more, and not all 0; got {list(weights)}.")
    if threshold is not None and not (0 < threshold < 1 and kind in ("regions", "objects")):
        raise UsageError(
            f"A threshold is for regions and objects, between 0 and 1; got {threshold} for {kind}."
        )
    if rule and (using or kind not in ("regions", "objects")):
        raise UsageError("A rule is for regions and objects, in place of a pattern; leave one of them out.")


def _arrays(given: Sequence[Any], image: Source | None) -> list[LabelMap]:
    """Read the files among the maps, on the grid of an image file or of the arrays."""
    files = {n: Path(each) for n, each in enumerate(given) if isinstance(each, str | os.PathLike)}
    shapes = [np.shape(each) for n, each in enumerate(given) if n not in files]
    if image and (image.path or image.pixels.ndim == 3):
        shapes.append(image.pixels.shape[:-1])
    read = read_maps(files.values(), shape=next(iter(shapes), None), like=image.geometry if image else None)
    stored = {n: each.labels for n, each in zip(files, read, strict=True)}
    return [
        whole_numbers(each) for each in matching_maps(stored.get(n, each) for n, each in enumerate(given))
    ]


def _pixels(pixels: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any] | None:
    """The image of 2-D maps; that of a volume is checked, but not used."""
    if shape not in (pixels.shape[:-1], pixels.shape):
        raise InputError(
            f"the image has the shape {pixels.shape[:-1]}, and the maps {shape}; they must match"
        )
    return pixels if len(shape) == 2 else None


def _recombine(
    maps: Sequence[LabelMap],
    kind: Kind,
    pixels: NDArray[Any] | None,
    using: str | None,
    weights: Sequence[float] | None,
    rule: Rule | None,
    threshold: float | None,
) -> tuple[LabelMap, str]:
    members = [reciting(f"map {number}", [labels]) for number, labels in enumerate(maps, 1)]
    preset = "regions" if kind == "regions" else "nuclei"
    scene = Scene(maps[0].shape)
    if rule:
        pattern: Fusion = rule.pattern(members, scene)
    elif weights is not None or using == "weighted-voting":
        pattern = WeightedVoting(
            members, weights=_agreement_weights(maps, kind) if weights is None else weights
        )
    elif using != "voting" and kind == "regions" and pixels is not None:
        pattern = replace(set_up(preset)[1].profile.settings["fusion"], members=members)
        scene = regions.prepare(pixels, shape=scene.shape)
    elif using == "decisioner":
        raise UsageError("The decisioner needs 2-D maps and their image; give that, or choose voting.")
    else:
        pattern = Voting(members)
    pattern = replace(pattern, threshold=threshold or pattern.threshold)
    run = Run([scene], preset_named(preset).task)
    (labels,) = run.result(pattern)
    is_open = kind == "objects" and not (rule or using) and weights is None
    if is_open and pixels is not None and (ours := referee(pixels, maps, labels)) is not None:
        pattern = WeightedVoting(
            [*members, reciting("referee", [ours])],
            name="refereed-voting",
            weights=[*[1] * len(maps), REFEREE_WEIGHT],
            threshold=pattern.threshold,
        )
        (labels,) = run.result(pattern)
    return labels, pattern.name


def _agreement_weights(maps: Sequence[LabelMap], kind: Kind) -> list[float]:
    """Without a truth, a map's accuracy is taken to be its overlap with the others."""
    accuracy = []
    for number, labels in enumerate(maps):
        others = [*maps[:number], *maps[number + 1 :]] or [labels]
        agreed = agreement(labels, others, background=kind == "objects")
        counted = agreed.pieces.sizes * (agreed.pieces.foreground | (kind == "regions"))
        accuracy.append(smoothed_accuracy(float(counted @ (1 - agreed.by_piece)), counted.sum()))
    return list(voting_weights(np.array(accuracy), "accuracy"))
