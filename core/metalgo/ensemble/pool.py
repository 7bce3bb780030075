"""The fitted members of an ensemble, asked all at once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.arrays import Floats, Integers
from metalgo.combine.tally import class_shares
from metalgo.ensemble.members import fitted, is_single, named_members, row_count
from metalgo.ensemble.shortcuts import Shortcut, shortcuts
from metalgo.errors import InputError

_SAME_LABELS = (
    "Fit the members on the same kind of label as y. To use the members of a forest or of Bagging, pass the "
    "ensemble itself."
)


class Pool:
    """Fitted classifiers, with their labels aligned by value.

    Trees are evaluated in one compiled pass and plain linear classifiers in one matrix product. Any other
    member receives `X` as it was given, be it a data frame or a list of documents.

    >>> from sklearn.linear_model import Perceptron
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> frozen = DecisionTreeClassifier().fit([[0], [9]], ["cat", "emu"])
    >>> pool = Pool.of({"old": frozen, "new": Perceptron()}, [[-1], [1]], ["cat", "dog"])
    >>> pool.classes[pool.votes([[8]])].tolist()
    [['emu', 'dog']]
    """

    def __init__(self, names: Sequence[str], members: Sequence[Any], classes: NDArray[Any]) -> None:
        self.names = list(names)
        self.members = list(members)
        self.classes = classes

    @classmethod
    def of(
        cls,
        pool: Any,
        X: Any = None,
        y: Any = None,
        sample_weight: Floats | None = None,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Gather a list, dict or list of (name, estimator), or the members of one scikit-learn ensemble.

        Fitted members are kept as they are; the others are cloned and fitted on `X` and `y`. The pool's
        `classes` are the sorted union of the members', those in `y`, and any given.
        """
        if isinstance(pool, Pool):
            pool = list(zip(pool.names, pool.members, strict=True))
        elif is_single(pool):
            pool = fitted(pool, X, y, sample_weight)
        names, members = zip(*named_members(pool), strict=True)
        members = tuple(fitted(member, X, y, sample_weight) for member in members)
        known = [y, classes, *(getattr(member, "classes_", None) for member in members)]
        label_sets = [np.asarray(labels) for labels in known if labels is not None]
        if not label_sets:
            raise InputError("The classes must be known, but no member has `classes_`. Pass y or classes.")
        return cls(names, members, label_union(label_sets, remedy=_SAME_LABELS))

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, indices: Any) -> Self:
        chosen = np.atleast_1d(np.arange(len(self))[indices])
        return type(self)([self.names[i] for i in chosen], [self.members[i] for i in chosen], self.classes)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_shortcuts"}

    def codes(self, labels: ArrayLike) -> Integers:
        """Return each label's position in `classes`."""
        labels = np.asarray(labels)
        codes = np.minimum(np.searchsorted(self.classes, labels), len(self.classes) - 1)
        if (unknown := self.classes[codes] != labels).any():
            raise InputError(
                f"A label must be one of {self.classes.tolist()}, but got {labels[unknown].tolist()[0]!r}. "
                "Fit with examples of every class."
            )
        return codes

    def votes(self, X: Any) -> Integers:
        """Return each member's prediction as a position in `classes`, (rows, members)."""
        ready = self._ready(X)
        if ready and len(ready[0][0].places) == len(self):
            return ready[0][0].votes(ready[0][1])
        votes = np.empty((row_count(X), len(self)), np.int32)
        for shortcut, rows in ready:
            votes[:, shortcut.places] = shortcut.votes(rows)
        for place in self._others(ready):
            votes[:, place] = self.codes(np.ravel(self.members[place].predict(X)))
        return votes

    def vote_shares(self, X: Any, weights: Integers | None = None) -> Floats:
        """Return each class's share of the vote, (rows, classes). `weights` has one for each member."""
        votes = self.votes(X)
        counted = np.ones(votes.shape, bool) if weights is None else np.broadcast_to(weights, votes.shape)
        return class_shares(votes, counted, len(self.classes))

    def scores(self, X: Any) -> Floats:
        """Return class probabilities, (rows, members, classes); one-hot where a member gives none."""
        ready = [(shortcut, rows) for shortcut, rows in self._ready(X) if shortcut.gives_scores]
        if ready and len(ready[0][0].places) == len(self):
            return ready[0][0].scores(ready[0][1])
        scores = np.zeros((row_count(X), len(self), len(self.classes)))
        for shortcut, rows in ready:
            scores[:, shortcut.places] = shortcut.scores(rows)
        for place in self._others(ready):
            member = self.members[place]
            if hasattr(member, "predict_proba") and hasattr(member, "classes_"):
                scores[:, place, self.codes(member.classes_)] = member.predict_proba(X)
            else:
                scores[np.arange(len(scores)), place, self.codes(np.ravel(member.predict(X)))] = 1
        return scores

    @cached_property
    def _shortcuts(self) -> list[Shortcut]:
        return shortcuts(self.members, self.codes, len(self.classes))

    def _ready(self, X: Any) -> list[tuple[Shortcut, Floats]]:
        return [(shortcut, rows) for shortcut in self._shortcuts if (rows := shortcut.rows(X)) is not None]

    def _others(self, ready: list[tuple[Shortcut, Floats]]) -> list[int]:
        return sorted(set(range(len(self))).difference(*(shortcut.places for shortcut, _ in ready)))


def label_union(label_sets: list[NDArray[Any]], *, remedy: str) -> NDArray[Any]:
    """Return the sorted labels of all the sets. A mixture of text and numbers is refused with `remedy`."""
    examples = {isinstance(labels.flat[0], str): labels.ravel()[:1].tolist()[0] for labels in label_sets}
    if len(examples) > 1:
        raise InputError(
            f"Labels must be all text or all numbers, but got both {examples[True]!r} and "
            f"{examples[False]!r}. {remedy}"
        )
    return np.unique(np.concatenate([labels.ravel() for labels in label_sets]))
