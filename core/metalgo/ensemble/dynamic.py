"""Dynamic selection: each row is decided by the members that did well on rows like it."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier

from metalgo.arrays import Floats, Integers, Mask
from metalgo.combine.tally import class_shares
from metalgo.ensemble.base import ClassifiesByScores, PoolEstimator
from metalgo.ensemble.competence import RULES, Numbers, frienemy_survivors, or_everyone
from metalgo.ensemble.feature_space import FeatureSpace
from metalgo.ensemble.held_out import Training
from metalgo.ensemble.leaks import warn_of_leaks
from metalgo.ensemble.members import all_fitted, repeated_rows, row_count, rows_of
from metalgo.ensemble.meta_des import MetaCompetence
from metalgo.ensemble.neighbours import Neighbours
from metalgo.ensemble.pool import Pool
from metalgo.ensemble.splits import splits
from metalgo.errors import InputError, UsageError

_CHOICES = {
    "rule": (*RULES, "meta-des"),
    "distance": ("auto", "raw", "standardised", "outputs"),
    "voting": ("hard", "soft"),
}
_SCORES = 2**23  # held at a time


class Selection(NamedTuple):
    """Who decided each row, and why."""

    names: list[str]  # of the members
    predictions: NDArray[Any]  # (rows,)
    votes: NDArray[Any]  # (rows, members) the label that each member gave
    weights: Floats  # (rows, members) each member's share of the decision; 0 if it had no say
    unanimous: Mask  # (rows,) no selection was needed, so all share equally
    neighbours: Integers  # (rows, neighbours) numbers of the rows given to `fit`; -1 where unanimous


class _Ballots(NamedTuple):
    votes: Integers
    weights: Numbers
    disputed: Integers
    neighbours: Integers  # of the disputed rows
    shares: Floats


class DynamicSelection(ClassifiesByScores, PoolEstimator):
    """Classify each row with the members that are most competent on its nearest validation rows.

    If every member is fitted, the rows given to `fit` are the validation rows, and should be new to the
    members. Otherwise `cv` holds some out, and the unfitted members learn from the rest.

    Parameters
    ----------
    pool
        List or dict of classifiers, or one scikit-learn ensemble; by default 100 extra trees.
    rule
        Who votes. If nobody qualifies, everybody does. A tied vote goes to the first of `classes_`.

        - "ola": the member right on most neighbours; of equals, the first (Woods et al., 1997).
        - "knora-e": those with the longest correct run from the nearest neighbour (Ko et al., 2008).
        - "knora-u": all, weighted by their number of correct neighbours (the same).
        - "des-p": those whose local accuracy is above 1 / classes (Woloszynski et al., 2012).
        - "meta-des": those that a meta-classifier expects to be right (Cruz et al., 2015).
    n_neighbors
        The size of the region of competence.
    frienemy_pruning
        Where the neighbours' classes differ, first drop the members that are right on only one of those
        classes (FIRE-DES; Oliveira et al., 2017).
    distance
        Euclidean, between the "raw" features, the "standardised" features, or the members' "outputs". "auto"
        is "raw" for a fitted pool on complete numbers, as in DESlib, "outputs" for documents, and otherwise
        "standardised".
    voting
        "hard" counts the chosen members' votes, and "soft" averages their probabilities.
    cv
        A number of folds, a splitter or a list of splits. Only the last split is used, so `TimeSeriesSplit`
        validates on the latest rows.
    random_state
        Seeds the default pool. Nothing else is random.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0], [1], [8], [9]], ["low", "low", "high", "high"]
    >>> pool = {label: DummyClassifier(strategy="constant", constant=label).fit(X, y) for label in y}
    >>> model = DynamicSelection(pool, n_neighbors=2).fit(X, y)
    >>> model.predict([[2], [7]]).tolist(), model.explain([[2], [7]]).weights.tolist()
    (['low', 'high'], [[1.0, 0.0], [0.0, 1.0]])
    """

    def __init__(
        self,
        pool: Any = None,
        rule: str = "knora-e",
        *,
        n_neighbors: int = 7,
        frienemy_pruning: bool = False,
        distance: str = "auto",
        voting: str = "hard",
        cv: Any = 3,
        random_state: Any = 0,
    ) -> None:
        self.pool = pool
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.frienemy_pruning = frienemy_pruning
        self.distance = distance
        self.voting = voting
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the unfitted members, and record how every member does on the validation rows.

        No group is on both sides of the split. A validation row counts as often as its weight says.
        """
        self._check_options()
        X, y, weights = self._check_training(X, y, sample_weight)
        frozen = all_fitted(self._pool())
        judged: Integers = np.arange(len(y))
        if frozen:
            self.pool_ = Pool.of(self._pool(), classes=y)
        else:
            taught, judged = splits(self.cv, X, y, groups, stratify=True)[-1]
            if weights is not None and not (weights[taught].any() and weights[judged].any()):
                raise InputError(
                    "Both sides of the split need weight, but one has none. Give cv other splits."
                )
            self.pool_ = Training(self._pool(), X, y, weights, groups).fitted_on(taught)
        warn_of_leaks(self._pool(), X, y)
        self.classes_ = self.pool_.classes
        self.validation_rows_ = judged if weights is None else judged[repeated_rows(weights[judged])]
        self._judge(rows_of(X, self.validation_rows_), y[self.validation_rows_], frozen=frozen)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the chosen members' vote, (rows, classes)."""
        return np.concatenate([ballots.shares for ballots in self._ballots(X)])

    def explain(self, X: Any) -> Selection:
        """Return which members decided each row, with what weight, and on account of which neighbours."""
        blocks = []
        for votes, weights, disputed, found, shares in self._ballots(X):
            neighbours = np.full((len(votes), found.shape[1]), -1)
            neighbours[disputed] = self.validation_rows_[found]
            said = self.classes_[shares.argmax(axis=1)], self.classes_[votes]
            unanimous = ~np.isin(np.arange(len(votes)), disputed)
            blocks.append((*said, weights / weights.sum(axis=1, keepdims=True), unanimous, neighbours))
        return Selection(self.pool_.names, *map(np.concatenate, zip(*blocks, strict=True)))

    def _default_pool(self) -> Any:
        return ExtraTreesClassifier(random_state=self.random_state)

    def _check_options(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise UsageError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")
        if not isinstance(self.n_neighbors, Integral) or self.n_neighbors < 1:
            raise UsageError(f"n_neighbors must be a whole number from 1; got {self.n_neighbors!r}.")

    def _judge(self, X: Any, y: NDArray[Any], *, frozen: bool) -> None:
        are_documents = not hasattr(self, "n_features_in_")
        standardise = (None if frozen else True) if self.distance == "auto" else self.distance != "raw"
        by_outputs = self.distance == "outputs" or are_documents
        self._space = None if by_outputs else FeatureSpace(X, standardise=standardise)
        self._truth = self.pool_.codes(y)
        votes, scores = self._outputs(X)
        self._hits = votes == self._truth[:, None]
        points, count = self._points(X, scores, np.arange(len(y))), self.n_neighbors
        if self.rule == "meta-des":
            if len(y) < 2:
                raise InputError("meta-des needs 2 validation rows or more; got 1 sample. Add rows.")
            around = Neighbours(points, count + 1).nearest(points)
            self._meta, count = MetaCompetence(scores, self._hits, self._truth, around), around.shape[1] - 1
        self._search = Neighbours(points, count)

    def _outputs(self, X: Any) -> tuple[Integers, Any]:
        """Return the members' votes, and their scores if anything needs them."""
        if self.rule == "meta-des" or self.voting == "soft" or self._space is None:
            scores = self.pool_.scores(X)
            return scores.argmax(axis=2), scores
        return self.pool_.votes(X), None

    def _points(self, X: Any, scores: Any, rows: Integers) -> Any:
        if self._space is None:
            return scores[rows].reshape(len(rows), -1)
        return self._space.points(rows_of(X, rows))

    def _ballots(self, X: Any) -> Iterator[_Ballots]:
        X = self._check_rows(X)
        count, size = row_count(X), max(_SCORES // (len(self.pool_) * len(self.classes_)), 1)
        for start in range(0, count, size):
            yield self._decide(X if count <= size else rows_of(X, slice(start, start + size)))

    def _decide(self, X: Any) -> _Ballots:
        votes, scores = self._outputs(X)
        (disputed,) = (votes != votes[:, :1]).any(axis=1).nonzero()
        weights = np.ones(votes.shape, np.min_scalar_type(self._search.count))
        neighbours = np.empty((0, self._search.count), np.intp)
        if len(disputed):
            neighbours = self._search.nearest(self._points(X, scores, disputed))
            weights[disputed] = self._weights(neighbours, scores, disputed)
        if self.voting == "soft":
            shares = np.einsum("rm,rmc->rc", weights / weights.sum(axis=1, keepdims=True), scores)
        else:
            shares = class_shares(votes, weights, len(self.classes_))
        return _Ballots(votes, weights, disputed, neighbours, shares)

    def _weights(self, neighbours: Integers, scores: Any, rows: Integers) -> Numbers:
        hits = self._hits.take(neighbours, axis=0)
        allowed = frienemy_survivors(hits, self._truth[neighbours]) if self.frienemy_pruning else True
        if self.rule == "meta-des":
            return or_everyone(self._meta.is_right(scores[rows], neighbours) & allowed)
        rule, chance = RULES[self.rule], neighbours.shape[1] / len(self.classes_)
        return or_everyone(rule.weights(rule.competence(hits) * allowed, chance))
