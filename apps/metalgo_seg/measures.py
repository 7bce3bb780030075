"""How well a label map matches the truth, as regions or as objects."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from metalgo.arrays import Floats, Integers, Mask
from metalgo.combine.codes import encode
from metalgo.errors import InputError
from metalgo_seg.scene import LabelMap, Truth
from metalgo_seg.tessellation import matching_maps, whole_numbers

_THRESHOLDS = np.arange(50, 100, 5) / 100


class _Table(NamedTuple):
    """A sparse contingency table: the segments `found[i]` and `true[i]` share `shared[i]` pixels."""

    found: Integers
    true: Integers
    shared: Floats
    found_sizes: Floats  # without the ignored pixels
    true_sizes: Floats
    found_objects: Mask  # which segments are neither background nor mostly ignored
    true_objects: Mask

    @property
    def unions(self) -> Floats:
        return self.found_sizes[self.found] + self.true_sizes[self.true] - self.shared


def region_scores(labels: LabelMap, truth: Truth) -> dict[str, float]:
    """Score a partition, in which 0 is a region like any other, leaving out the ignored pixels.

    Returns
    -------
    dict
        The mean over raters of `vi`, the variation of information in bits (0 is best); `covering`, the IoU
        of each true region with its best match, weighted by area; and `pri`, the share of pixel pairs that
        both maps join or both part. `raters` is their number, for pooling over image–rater pairs.

    Examples
    --------
    >>> region_scores(np.array([[1, 1, 1, 1]]), Truth([np.array([[1, 1, 2, 2]])]))
    {'vi': 1.0, 'covering': 0.5, 'pri': 0.33333333333333337, 'raters': 1}
    """
    return _mean_over_raters(_score_regions, labels, truth) | {"raters": len(truth.maps)}


def object_scores(labels: LabelMap, truth: Truth) -> dict[str, float]:
    """Score objects on a background of 0, leaving out ignored pixels and objects more than half ignored.

    Returns
    -------
    dict
        The mean over raters of `f1` at IoU > 0.5; `ap`, the mean of TP / (TP + FP + FN) over IoU > 0.50,
        0.55 … 0.95; `aji`, the aggregated Jaccard index; and `dice` of the foreground. Where neither map has
        an object, each is 1.

    Examples
    --------
    >>> object_scores(np.array([[5, 5, 0, 0]]), Truth([np.array([[1, 1, 0, 2]])]))
    {'f1': 0.6666666666666666, 'ap': 0.5, 'aji': 0.6666666666666666, 'dice': 0.8}
    """
    return _mean_over_raters(_score_objects, labels, truth)


def _mean_over_raters(
    score: Callable[[_Table], dict[str, float]], labels: LabelMap, truth: Truth
) -> dict[str, float]:
    scores = [score(table) for table in _tables(labels, truth)]
    if not scores:
        raise InputError("The truth has no label map; give one for each rater.")
    return {name: float(sum(each[name] for each in scores) / len(scores)) for name in scores[0]}


def _tables(labels: LabelMap, truth: Truth) -> Iterator[_Table]:
    """Yield a table for each rater. It counts runs of pixels, of which there are few, not pixels."""
    ignore = np.zeros(np.shape(labels), bool) if truth.ignore is None else np.asarray(truth.ignore, bool)
    ours, ignored, *raters = (array.ravel() for array in matching_maps([labels, ignore, *truth.maps]))
    changes = (ours[1:] != ours[:-1]) | (ignored[1:] != ignored[:-1])
    for theirs in raters:
        starts = np.flatnonzero(np.concatenate([[True], changes | (theirs[1:] != theirs[:-1])]))
        lengths = np.diff(starts, append=len(ours))
        counted = lengths * ~ignored[starts]
        found, found_sizes, found_objects = _segments(ours[starts], lengths, counted)
        true, true_sizes, true_objects = _segments(theirs[starts], lengths, counted)
        cells, cell_of_run = encode(found * np.int64(len(true_sizes)) + true)
        shared = np.bincount(cell_of_run, counted).astype(float)
        rows, columns = np.divmod(cells[shared > 0], len(true_sizes))
        yield _Table(rows, columns, shared[shared > 0], found_sizes, true_sizes, found_objects, true_objects)


def _segments(run_ids: Integers, lengths: Integers, counted: Integers) -> tuple[Integers, Floats, Mask]:
    """Return each run's segment, and each segment's counted pixels and whether it is an object."""
    ids, codes = encode(whole_numbers(run_ids))
    sizes = np.bincount(codes, counted).astype(float)
    return codes, sizes, (ids != 0) & (2 * sizes >= np.bincount(codes, lengths))


def _score_regions(table: _Table) -> dict[str, float]:
    shared, pixels = table.shared, table.shared.sum()
    if pixels < 2:
        return {"vi": 0.0, "covering": 1.0, "pri": 1.0}
    surprise = np.log2(table.found_sizes[table.found] / shared * table.true_sizes[table.true] / shared)
    best = np.zeros(len(table.true_sizes))
    np.maximum.at(best, table.true, shared / table.unions)
    disputed = (table.found_sizes**2).sum() + (table.true_sizes**2).sum() - 2 * (shared**2).sum()
    return {
        "vi": float(shared @ surprise / pixels),
        "covering": float(best @ table.true_sizes / pixels),
        "pri": float(1 - disputed / (pixels * (pixels - 1))),
    }


def _score_objects(table: _Table) -> dict[str, float]:
    objects = table.found_objects.sum() + table.true_objects.sum()
    if not objects:
        return dict.fromkeys(("f1", "ap", "aji", "dice"), 1.0)
    both = table.found_objects[table.found] & table.true_objects[table.true]
    found, true, shared = table.found[both], table.true[both], table.shared[both]
    iou = shared / table.unions[both]
    hits = (iou > _THRESHOLDS[:, None]).sum(axis=1)  # above a half, an object can have only one match

    # AJI pairs each true object with its best overlap, however poor. The larger wins a tie.
    order = np.lexsort((-shared, -iou, true))
    best = order[np.diff(true[order], prepend=-1) > 0]
    unpaired = table.found_objects.copy()
    unpaired[found[best]] = False
    true_area = table.true_sizes[table.true_objects].sum()
    excess = (table.found_sizes[found[best]] - shared[best]).sum() + table.found_sizes[unpaired].sum()
    return {
        "f1": 2 * hits[0] / objects,
        "ap": np.mean(hits / (objects - hits)),
        "aji": shared[best].sum() / (true_area + excess),
        "dice": 2 * shared.sum() / (true_area + table.found_sizes[table.found_objects].sum()),
    }
