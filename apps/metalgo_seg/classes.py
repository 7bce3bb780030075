"""Fusing maps whose ids mean the same in each, such as several raters' masks of one lesion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.arrays import Floats, Integers
from metalgo.combine.codes import distinct_rows, encode
from metalgo.combine.plurality import agreement_weights, plurality
from metalgo.combine.staple import staple
from metalgo.combine.weights import normalised, voting_weights
from metalgo.errors import InputError, UsageError
from metalgo_seg.scene import LabelMap
from metalgo_seg.tessellation import matching_maps, whole_numbers

Method = Literal["voting", "weighted-voting", "staple"]
METHODS: tuple[Method, ...] = get_args(Method)

_MASK_IDS = {1, 255, 65535}  # what programs write for "inside"


class Reliability(NamedTuple):
    """One rater against the result. Foreground counts as found only in the right class; 0 of 0 is 1."""

    sensitivity: float
    specificity: float
    dice: float


@dataclass(frozen=True, eq=False)
class ClassFusion:
    """The fused map, and what it says about the raters.

    Attributes
    ----------
    labels
        Each pixel's class, in the inputs' ids.
    reliability
        One for each rater.
    disagreement
        For each pixel, the share of the raters who differ from the result.
    weights
        Each rater's say, summing to 1. For STAPLE they summarise its estimate of their accuracy.
    """

    labels: LabelMap
    reliability: tuple[Reliability, ...]
    disagreement: NDArray[np.float32]
    weights: Floats


def fuse_classes(
    maps: Iterable[ArrayLike], *, method: Method = "weighted-voting", weights: ArrayLike | None = None
) -> ClassFusion:
    """Give each pixel one of the classes that the raters gave it.

    A tie goes to the foreground, then to the highest id, whatever the order of the raters. The labels do not
    depend on how much empty background surrounds the objects.

    Parameters
    ----------
    maps
        One 2-D or 3-D map for each rater; 0 is background. Masks of 1, 255 or 65535 mean the same, and the
        result uses the commonest of those.
    method
        Equal votes, weighted votes, or STAPLE, which estimates which classes each rater confuses.
    weights
        For weighted voting, one for each rater. By default they come from agreement with the others.

    Examples
    --------
    >>> fused = fuse_classes([[[0, 1, 1, 0]], [[0, 1, 1, 1]], [[0, 255, 255, 0]]])
    >>> fused.labels.tolist(), fused.reliability[1]
    ([[0, 1, 1, 0]], Reliability(sensitivity=1.0, specificity=0.5, dice=0.8))
    """
    arrays = matching_maps(maps)
    given = _checked_weights(method, weights, len(arrays))
    order: Literal["C", "F"] = "F" if arrays[0].flags.f_contiguous else "C"  # NIfTI's, to spare a copy
    runs, lengths = _runs([array.ravel(order) for array in arrays])
    classes, columns = _shared_classes(runs)
    # However large the maps, they hold few combinations of votes. Decide each once.
    votes, combination = distinct_rows(columns)
    pixels = np.bincount(combination, lengths).astype(float)
    winners, say = _decide(votes, pixels, method, given)

    def painted(values: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(values[combination], lengths).reshape(arrays[0].shape, order=order)

    return ClassFusion(
        labels=painted(np.array(classes, _fitting_type(classes, arrays))[winners]),
        reliability=tuple(_reliability(said, winners, pixels) for said in votes.T),
        disagreement=painted((votes != winners[:, None]).mean(axis=1, dtype=np.float32)),
        weights=say,
    )


def _checked_weights(method: str, weights: ArrayLike | None, raters: int) -> Floats | None:
    if method not in METHODS:
        raise UsageError(f"Unknown method {method!r}; choose from {', '.join(METHODS)}.")
    if weights is None:
        return None
    if method != "weighted-voting":
        raise UsageError(f"Method {method!r} takes no weights; leave them out or use 'weighted-voting'.")
    given = np.asarray(weights, float)
    if given.shape != (raters,) or not (np.isfinite(given).all() and given.min() >= 0 and given.any()):
        raise UsageError(
            f"Give one weight for each of the {raters} maps, none negative and not all 0; "
            f"these are {given.tolist()}."
        )
    return normalised(given)


def _runs(flats: Sequence[NDArray[Any]]) -> tuple[list[Integers], Integers]:
    """Return each map's id along the stretches where no map changes, and their lengths."""
    changes = np.zeros(len(flats[0]), bool)
    changes[0] = True
    for flat in flats:
        changes[1:] |= flat[1:] != flat[:-1]
    starts = np.flatnonzero(changes)
    return [whole_numbers(flat[starts]) for flat in flats], np.diff(starts, append=len(changes))


def _shared_classes(runs: Sequence[Integers]) -> tuple[list[int], list[Integers]]:
    """Return the class ids, background first, and each map's runs as positions among them."""
    encoded = [encode(run) for run in runs]
    used: list[list[int]] = [ids.tolist() for ids, _ in encoded]  # Python's integers hold any mix of types
    marks = [each for ids in used for each in ids if each]
    if marks and set(marks) <= _MASK_IDS and all(np.count_nonzero(ids) <= 1 for ids in used):
        inside = max(set(marks), key=lambda mark: (marks.count(mark), mark))
        return [0, inside], [(run != 0).astype(np.int32) for run in runs]
    classes = [0, *sorted(set(marks))]
    position = {each: index for index, each in enumerate(classes)}
    tables = [np.array([position[each] for each in ids]) for ids in used]
    return classes, [table[codes] for table, (_, codes) in zip(tables, encoded, strict=True)]


def _decide(votes: Integers, pixels: Floats, method: Method, given: Floats | None) -> tuple[Integers, Floats]:
    """Return each combination's class, and the raters' weights."""
    # An empty margin would make every rater look careful. Count as much of it as there are marked pixels.
    marked = pixels * votes.any(axis=1)
    padded, counts = np.vstack([votes, np.zeros_like(votes[:1])]), np.append(marked, max(marked.sum(), 1))
    if method == "staple":
        estimate = staple(padded, counts)
        return estimate.labels[:-1], voting_weights(estimate.accuracy.clip(1e-6, 1 - 1e-6))
    if method == "voting":
        weights = normalised(np.ones(votes.shape[1]))
    else:
        weights = agreement_weights(padded, counts) if given is None else given
    return plurality(votes, weights)[0], weights


def _fitting_type(classes: Sequence[int], arrays: Sequence[NDArray[Any]]) -> np.dtype[Any]:
    """Return the inputs' common integer type, or failing that the smallest that holds every class."""
    common = np.result_type(*arrays)
    if common.kind in "iu":
        return common
    low, high = min(classes), max(classes)
    if low < 0 and high >= 2**63:
        raise InputError(f"No integer type holds both the classes {low} and {high}; renumber them.")
    return np.min_scalar_type(min(low, -high - 1) if low < 0 else high)


def _reliability(said: Integers, fused: Integers, pixels: Floats) -> Reliability:
    def share(part: float, whole: float) -> float:
        return float(part / whole) if whole else 1.0

    inside, right = fused != 0, said == fused
    found = pixels @ (right & inside)
    return Reliability(
        sensitivity=share(found, pixels @ inside),
        specificity=share(pixels @ (right & ~inside), pixels @ ~inside),
        dice=share(2 * found, pixels @ inside + pixels @ (said != 0)),
    )
