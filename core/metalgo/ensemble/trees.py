"""Any number of decision trees as plain arrays, evaluated together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.arrays import Floats, Integers, Mask
from metalgo.compiled import compiled
from metalgo.errors import InputError

_WALKS = 512  # pairs of a row and a tree that descend side by side
_BLOCK = 2**19  # leaves held at a time, where only their mean is wanted


@dataclass(frozen=True, eq=False)
class Trees:
    """Fitted scikit-learn classification trees, flattened. Every field is an array, so it can be stored.

    Rows are rounded to float32 and missing values are routed just as scikit-learn does it.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[0], [1], [2]], ["b", "a", "c"])
    >>> Trees.of([tree, tree]).votes([[0.2], [7]]).tolist()
    [[1, 1], [2, 2]]
    """

    starts: Integers  # (trees + 1,) where each tree's nodes begin
    feature: Integers  # (nodes,) the column that a node tests
    threshold: Floats  # (nodes,) a value above it goes right
    missing_right: Mask  # (nodes,)
    steps: Integers  # (nodes, 2) how far ahead the left and right children lie; 0 at a leaf
    shares: Floats  # (nodes, classes) a leaf's class probabilities
    winner: Integers  # (nodes,) a leaf's class code

    def __post_init__(self) -> None:
        """Compiled code checks no bounds, and the arrays may have come from a damaged file."""
        if not self._is_sound():
            raise InputError("The arrays do not describe decision trees. Fit the model again.")

    def _is_sound(self) -> bool:
        nodes, sizes = len(self.shares), np.diff(self.starts)
        flat = (self.feature, self.threshold, self.missing_right, self.winner)
        if any(array.shape != (nodes,) for array in flat) or self.steps.shape != (nodes, 2):
            return False
        if self.starts[:1].tolist() != [0] or self.starts[-1] != nodes or (sizes <= 0).any():
            return False
        room = np.repeat(self.starts[1:], sizes) - np.arange(nodes)
        return bool(
            ((self.steps >= 0) & (self.steps < room[:, None])).all()
            and (self.feature >= 0).all()
            and ((self.winner >= 0) & (self.winner < self.shares.shape[1])).all()
        )

    @classmethod
    def of(
        cls,
        trees: Sequence[Any],
        features: Sequence[ArrayLike | None] | None = None,
        *,
        codes: Sequence[ArrayLike] | None = None,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Flatten fitted `DecisionTreeClassifier`s or `ExtraTreeClassifier`s.

        `features[t]` lists the columns that tree `t` was fitted on, as Bagging's `estimators_features_`
        does. Class codes are positions in the sorted `classes`, by default the union of the trees'
        `classes_`; the trees of a forest already hold codes, so the default suits them. `codes[t]`, if
        given, overrides the code of each of tree `t`'s classes.
        """
        labels = np.unique(np.concatenate([tree.classes_ for tree in trees]) if classes is None else classes)
        if codes is None:
            codes = [np.searchsorted(labels, tree.classes_) for tree in trees]
        subsets = [None] * len(trees) if features is None else features
        parts = [_flatten(*each, len(labels)) for each in zip(trees, subsets, codes, strict=True)]
        starts = np.cumsum([0, *(tree.tree_.node_count for tree in trees)])
        return cls(starts, *map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def joined(cls, groups: Sequence["Trees"]) -> Self:
        """Return the trees of several groups, which must share their class codes, in order."""
        starts = np.cumsum(np.concatenate([[0], *(np.diff(group.starts) for group in groups)]))
        return cls(starts, *map(np.concatenate, zip(*(group._by_node() for group in groups), strict=True)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, indices: Any) -> Self:
        chosen = np.atleast_1d(np.arange(len(self))[indices])
        sizes = np.diff(self.starts)[chosen]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        nodes = np.arange(starts[-1]) + np.repeat(self.starts[chosen] - starts[:-1], sizes)
        return type(self)(starts, *(array[nodes] for array in self._by_node()))

    def votes(self, X: ArrayLike) -> Integers:
        """Return each tree's class code, (rows, trees)."""
        return self._reached(X, self.winner)

    def scores(self, X: ArrayLike) -> Floats:
        """Return each tree's class probabilities, (rows, trees, classes)."""
        return self.shares.take(self._reached(X, self.winner[:0]), axis=0)

    def mean_scores(self, X: ArrayLike) -> Floats:
        """Return the mean of the trees' class probabilities, (rows, classes), as a forest does."""
        sums = [_sums(self._reached(rows, self.winner[:0]), self.shares) for rows in self._blocks(X)]
        mean: Floats = np.concatenate(sums) / len(self)
        return mean

    def _blocks(self, X: ArrayLike) -> Iterator[Floats]:
        rows, size = np.asarray(X), max(_WALKS, _BLOCK // max(len(self), 1))
        return (rows[start : start + size] for start in range(0, max(len(rows), 1), size))

    def _reached(self, X: ArrayLike, labels: Integers) -> Integers:
        rows = np.ascontiguousarray(X, dtype=np.float32)
        if rows.ndim == 2:
            reached = np.empty((len(rows), len(self)), np.int32)
            if _descend(
                rows,
                self.starts,
                self.feature,
                self.threshold,
                self.missing_right,
                self.steps,
                labels,
                reached,
            ):
                return reached
        raise InputError(
            f"The trees need a table of at least {self.feature.max(initial=0) + 1} columns, "
            f"but its shape is {rows.shape}. Pass the columns that they were fitted on."
        )

    def _by_node(self) -> tuple[NDArray[Any], ...]:
        return self.feature, self.threshold, self.missing_right, self.steps, self.shares, self.winner


def _flatten(tree: Any, columns: ArrayLike | None, codes: ArrayLike, classes: int) -> tuple[Any, ...]:
    nodes, codes = tree.tree_, np.asarray(codes, np.int32)
    leaf = nodes.children_left < 0
    feature = np.where(leaf, 0, nodes.feature)
    if columns is not None:
        feature = np.asarray(columns)[feature]
    threshold = nodes.threshold.astype(np.float32)  # rounded down, it splits float32 values identically
    threshold = np.where(threshold > nodes.threshold, np.nextafter(threshold, np.float32(-np.inf)), threshold)
    steps = np.stack([nodes.children_left, nodes.children_right], axis=1) - np.arange(len(leaf))[:, None]
    steps[leaf] = 0
    values = nodes.value[:, 0] * leaf[:, None]
    shares = np.zeros((len(leaf), classes))
    shares[:, codes] = values
    missing_right = nodes.missing_go_to_left == 0
    winner = codes[values.argmax(axis=1)]
    return feature.astype(np.int32), threshold, missing_right, steps.astype(np.int32), shares, winner


@compiled
def _descend(
    rows: Floats,
    starts: Integers,
    feature: Integers,
    threshold: Floats,
    missing_right: Mask,
    steps: Integers,
    labels: Integers,
    reached: Integers,
) -> bool:
    """Fill `reached` with the leaves' labels, or with no labels their indices. Fail on too few columns.

    Many walks take one step each in turn, and finished ones drop out by arithmetic, so the processor never
    guesses a branch or waits for one load. Unsigned indices spare numba its test for negative ones.
    """
    count, width, trees = len(rows), np.uint32(rows.shape[1]), len(starts) - 1
    row_of, node_of = np.empty(_WALKS, np.uint32), np.empty(_WALKS, np.uint32)
    walk_of, end_of = np.empty(_WALKS, np.uint32), np.empty(_WALKS, np.uint32)
    for top in range(0, count, _WALKS):
        height = min(_WALKS, count - top)
        for first in range(0, trees, _WALKS // height):
            last, active = min(first + _WALKS // height, trees), 0
            for tree in range(first, last):
                for row in range(top, top + height):
                    row_of[active], node_of[active], walk_of[active] = row, starts[tree], active
                    active += 1
            while active:
                kept = np.uint64(0)
                for place in range(active):
                    walk, node = walk_of[place], node_of[place]
                    column = np.uint32(feature[node])
                    if column >= width:
                        return False
                    value = rows[row_of[walk], column]
                    right = missing_right[node] if np.isnan(value) else value > threshold[node]
                    step = np.uint32(steps[node, np.uint8(right)])
                    end_of[walk], walk_of[kept], node_of[kept] = node, walk, node + step
                    kept += np.uint64(step != 0)
                active = int(np.int64(kept))
            for tree in range(first, last):
                for row in range(height):
                    leaf = end_of[(tree - first) * height + row]
                    reached[top + row, tree] = labels[leaf] if len(labels) else leaf
    return True


@compiled
def _sums(leaves: Integers, shares: Floats) -> Floats:
    sums = np.zeros((len(leaves), shares.shape[1]))
    for row in range(len(leaves)):
        for leaf in leaves[row]:
            for code in range(shares.shape[1]):
                sums[row, code] += shares[leaf, code]
    return sums
