"""Asking many members of one kind at once, without a call for each."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from metalgo.arrays import Floats, Integers
from metalgo.compiled import compiled
from metalgo.ensemble.members import Unpacked
from metalgo.ensemble.trees import Trees

_LARGEST = float(np.finfo(np.float32).max)
_DENSE = 2**22  # the most cells that a sparse table is expanded to
_MARGINS = 2**16  # held at a time, so that they stay in the processor's cache

Part = tuple[Any, Integers | None, Integers]  # a bare estimator, its columns, and the codes of its classes


class Shortcut(ABC):
    """The members at `places` in a pool, which are of one kind and were fitted on the same columns."""

    gives_scores = True
    takes_missing = False

    def __init__(self, places: list[int], width: int, names: tuple[str, ...]) -> None:
        self.places, self.width, self.names = places, width, names

    def rows(self, X: Any) -> Floats | None:
        """Return `X` as plain numbers, or None to leave it to the members to convert or to refuse."""
        if self.names and hasattr(X, "columns") and tuple(X.columns) != self.names:
            return None
        if not isinstance(X, np.ndarray) and sparse.issparse(X):
            if X.shape[0] * self.width > _DENSE:
                return None
            X = X.toarray()
        rows = np.asarray(X)
        if rows.dtype.kind not in "fiub" or rows.shape[1:] != (self.width,):
            return None
        rows = np.ascontiguousarray(rows, np.float64)
        return rows if _in_range(rows, self.takes_missing) else None

    @abstractmethod
    def votes(self, rows: Floats) -> Integers: ...

    @abstractmethod
    def scores(self, rows: Floats) -> Floats: ...


class _TreeShortcut(Shortcut):
    takes_missing = True

    def __init__(self, parts: Sequence[Part], classes: int, *layout: Any) -> None:
        super().__init__(*layout)
        trees, columns, codes = zip(*parts, strict=True)
        self.trees = Trees.of(trees, columns, codes=codes, classes=np.arange(classes))

    def votes(self, rows: Floats) -> Integers:
        return self.trees.votes(rows)

    def scores(self, rows: Floats) -> Floats:
        return self.trees.scores(rows)


class _LinearShortcut(Shortcut):
    def __init__(self, parts: Sequence[Part], classes: int, *layout: Any) -> None:
        super().__init__(*layout)
        self.classes = classes
        self.gives_scores = not any(hasattr(model, "predict_proba") for model, _, _ in parts)
        # A member's first class needs no plane if it has only two: the margin to beat is then 0.
        self.two_class = all(len(codes) == 2 for _, _, codes in parts)
        depth = max(len(codes) for _, _, codes in parts)
        slopes, offsets = np.zeros((self.width, depth, len(parts))), np.full((depth, len(parts)), -np.inf)
        self.codes = np.zeros((depth, len(parts)), np.int32)
        for member, (model, columns, codes) in enumerate(parts):
            planes = np.atleast_2d(model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_)
            own = slice(len(codes) - len(planes), len(codes))
            np.add.at(slopes[:, own, member], np.arange(self.width) if columns is None else columns, planes.T)
            offsets[0, member], offsets[own, member] = 0, model.intercept_
            self.codes[: len(codes), member] = codes
        self.slopes = slopes[:, int(self.two_class) :].reshape(self.width, -1).copy()
        self.offsets = offsets

    def votes(self, rows: Floats) -> Integers:
        votes = np.empty((len(rows), len(self.places)), np.int32)
        for block in self._blocks(len(rows)):
            _widest_margin(rows[block] @ self.slopes, self.offsets, self.codes, votes[block])
        return votes

    def scores(self, rows: Floats) -> Floats:
        return np.eye(self.classes).take(self.votes(rows), axis=0)

    def _blocks(self, count: int) -> list[slice]:
        size = max(_MARGINS // self.slopes.shape[1], 64)
        return [slice(start, start + size) for start in range(0, count, size)]


class _SoftmaxShortcut(_LinearShortcut):
    def __init__(self, parts: Sequence[Part], classes: int, *layout: Any) -> None:
        super().__init__(parts, classes, *layout)
        self.gives_scores = True

    def scores(self, rows: Floats) -> Floats:
        scores = np.zeros((len(rows), len(self.places), self.classes))
        for block in self._blocks(len(rows)):
            products = rows[block] @ self.slopes
            odds = np.tile(self.offsets, (len(products), 1, 1))
            odds[:, int(self.two_class) :] += products.reshape(len(products), -1, len(self.places))
            odds -= odds.max(axis=1, keepdims=True)
            np.exp(odds, out=odds)
            odds /= odds.sum(axis=1, keepdims=True)
            _scatter(odds, self.codes, scores[block])
        return scores


_KINDS: dict[type, Callable[..., Shortcut]] = {
    DecisionTreeClassifier: _TreeShortcut,
    ExtraTreeClassifier: _TreeShortcut,
    LinearDiscriminantAnalysis: _SoftmaxShortcut,
    linear_model.LogisticRegression: _SoftmaxShortcut,
    linear_model.Perceptron: _LinearShortcut,
    linear_model.RidgeClassifier: _LinearShortcut,
    linear_model.SGDClassifier: _LinearShortcut,
    LinearSVC: _LinearShortcut,
}


def shortcuts(members: Sequence[Any], codes_of: Callable[[Any], Integers], classes: int) -> list[Shortcut]:
    """Group the members that have a shortcut. A subclass has none, as it may predict in its own way."""
    groups: dict[tuple[Any, ...], dict[int, Part]] = defaultdict(dict)
    for place, member in enumerate(members):
        model = member.estimator if isinstance(member, Unpacked | FrozenEstimator) else member
        kind = _KINDS.get(type(model))
        if kind and hasattr(member, "n_features_in_") and len(model.classes_) > 1:
            layout = member.n_features_in_, tuple(getattr(member, "feature_names_in_", ()))
            columns = member.columns if isinstance(member, Unpacked) else None
            groups[kind, *layout][place] = model, columns, codes_of(member.classes_)
    return [kind([*parts.values()], classes, [*parts], *layout) for (kind, *layout), parts in groups.items()]


@compiled
def _in_range(rows: Floats, takes_missing: bool) -> bool:
    faults = 0
    for value in rows.ravel():
        faults += (abs(value) > _LARGEST) | (np.isnan(value) & (not takes_missing))
    return faults == 0


@compiled
def _widest_margin(products: Floats, offsets: Floats, codes: Integers, votes: Integers) -> None:
    depth, members = codes.shape
    skipped = depth - products.shape[1] // members
    best = np.empty(members)
    for row in range(len(products)):
        winners = votes[row]
        for member in range(members):
            best[member] = 0.0 if skipped else products[row, member] + offsets[0, member]
            winners[member] = codes[0, member]
        for level in range(1, depth):
            own = products[row, (level - skipped) * members :]
            for member in range(members):
                margin, code, winner = (
                    own[member] + offsets[level, member],
                    codes[level, member],
                    winners[member],
                )
                winners[member] = code if margin > best[member] else winner
                best[member] = max(margin, best[member])


@compiled
def _scatter(shares: Floats, codes: Integers, scores: Floats) -> None:
    for row in range(len(shares)):
        for level in range(len(codes)):
            for member in range(codes.shape[1]):
                scores[row, member, np.uint32(codes[level, member])] += shares[row, level, member]
