"""Any number of decision trees as plain arrays, evaluated together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.arrays import Floats, Integers, Mask
from metalgo.compiled import compiled
from metalgo.errors import InputError

_BLOCK = 2**13  # rows whose leaves are held at a time, where only their mean is wanted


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
        if self.shares.ndim != 2:
            return False
        if self.starts[:1].tolist() != [0] or self.starts[-1] != nodes or (sizes <= 0).any():
            return False
        room = np.repeat(self.starts[1:], sizes) - np.arange(nodes)
        return bool(
            ((self.steps >= 0) & (self.steps < room[:, None])).all()
            and ((self.steps[:, 0] == 0) == (self.steps[:, 1] == 0)).all()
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
        rows = np.asarray(X)
        return (rows[start : start + _BLOCK] for start in range(0, max(len(rows), 1), _BLOCK))

    def _reached(self, X: ArrayLike, labels: Integers) -> Integers:
        rows = np.asarray(X)
        if rows.ndim == 2:
            reached = np.empty((len(self), len(rows)), np.int32)
            nodes = self.feature, self.threshold, self.missing_right, self.steps
            if _descend(np.ascontiguousarray(rows.T, np.float32), self.starts, *nodes, labels, reached):
                return np.ascontiguousarray(reached.T)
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
    columns: Floats,
    starts: Integers,
    feature: Integers,
    threshold: Floats,
    missing_right: Mask,
    steps: Integers,
    labels: Integers,
    reached: Integers,
) -> bool:
    """Fill `reached`, (trees, rows), with the leaves' labels, or with no labels their indices.

    Each node splits the list of its rows by arithmetic, so the processor has no branch to guess for a row.
    Unsigned indices spare numba its test for negative ones. Fails if there are too few columns.
    """
    count = columns.shape[1]
    lists = np.empty(2 * count, np.uint32)  # a node reads one half, and writes the other
    pending = np.empty((count + 1, 3), np.int64)  # a node, and where its list starts and stops
    for tree in range(len(reached) if count else 0):
        for row in range(count):
            lists[row] = row
        pending[0, 0], pending[0, 1], pending[0, 2], waiting = starts[tree], 0, count, 1
        while waiting:
            waiting -= 1
            node, start, stop = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
            while steps[node, 0]:
                column, limit, gaps_right = np.uint32(feature[node]), threshold[node], missing_right[node]
                if column >= len(columns):
                    return False
                if stop - start == 1:  # a lone row has no list to split
                    value = columns[column, lists[start]]
                    node += steps[node, int(gaps_right if np.isnan(value) else value > limit)]
                    continue
                first = start + count if start < count else start - count
                last = first + stop - start
                low, high = first, last - 1
                for place in range(start, stop):
                    index = lists[np.uint64(place)]
                    value = columns[column, index]
                    left = value <= limit if gaps_right else not value > limit
                    lists[np.uint64(low)] = lists[np.uint64(high)] = index
                    low, high = low + left, high + left - 1
                if first < low < last:
                    pending[waiting, 0], pending[waiting, 1] = node + steps[node, 1], low
                    pending[waiting, 2], last = last, low
                    waiting += 1
                node, start, stop = node + steps[node, int(low == first)], first, last
            label = labels[node] if len(labels) else node
            for place in range(start, stop):
                reached[tree, lists[np.uint64(place)]] = label
    return True


@compiled
def _sums(leaves: Integers, shares: Floats) -> Floats:
    sums = np.zeros((len(leaves), shares.shape[1]))
    for row in range(len(leaves)):
        for leaf in leaves[row]:
            for code in range(shares.shape[1]):
                sums[row, code] += shares[leaf, code]
    return sums
