"""An ensemble cut down to the members that earn their place."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state

from metalgo.arrays import Floats, Integers, Mask
from metalgo.combine.tally import class_shares
from metalgo.ensemble.base import PoolEstimator
from metalgo.ensemble.members import fitted, is_fitted, is_single, named_members, rows_of
from metalgo.ensemble.pool import Pool
from metalgo.ensemble.selections import LEARNED, SELECTIONS, member_count, select
from metalgo.ensemble.splits import splits
from metalgo.errors import UsageError


class Pruned(ClassifierMixin, PoolEstimator):  # type: ignore[misc]
    """Keep `size` members of a pool (a number, or a share), and predict by their plurality vote.

    `method` is "diversity", "accuracy", "clustering" or "lexigarden"; see `metalgo.ensemble.selections`.
    Members are judged on rows that they did not learn from:

    - an unfitted forest or Bagging (the default pool) on out-of-bag rows; with `cv` or `groups`, or without
      a bootstrap, it is fitted on the training side of the last split and judged on the test side;
    - unfitted members of a list on the folds of `cv`, and then fitted on all rows;
    - fitted members on the rows given to `fit`, which must be new to them. A fitted forest or Bagging that
      is given its own training table is recognised, and judged out of bag.

    `predict_proba` gives shares of the vote, and a tie goes to the first of `classes_`. After fitting,
    `pool_` holds the kept members, `kept_` their places in the whole pool, and `weights_` their votes.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> pruned = Pruned(size=7).fit(X, y)
    >>> len(pruned.pool_), pruned.predict(X[:1]).tolist()
    (7, [0])
    """

    def __init__(
        self,
        pool: Any = None,
        *,
        method: str = "diversity",
        size: float = 0.25,
        cv: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.pool = pool
        self.method = method
        self.size = size
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit what is unfitted, and choose. Rows that share one of `groups` are held out together."""
        if self.method not in SELECTIONS:
            raise UsageError(f"method is one of {', '.join(SELECTIONS)}; got {self.method!r}.")
        member_count(self.size, 1)
        X, y, _ = self._check_training(X, y)
        source = self._pool()
        judge = self._judge_ensemble if is_single(source) else self._judge_members
        pool, votes = judge(source, X, y, groups)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        picks = select(self.method, votes, pool.codes(y), member_count(self.size, len(pool)), rng)
        self.kept_, self.weights_ = np.unique(picks, return_counts=True)
        self.pool_, self.classes_ = pool[self.kept_], pool.classes
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the vote, (rows, classes)."""
        rows = self._check_rows(X)
        votes = self.pool_.votes(rows)
        return class_shares(votes, np.broadcast_to(self.weights_, votes.shape), len(self.classes_))

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[winners]
        return labels

    def _judge_members(self, members: Any, X: Any, y: NDArray[Any], groups: Any) -> tuple[Pool, Integers]:
        pool = Pool.of(members, X, y)
        if all(is_fitted(member) for _, member in named_members(members)):
            return pool, pool.votes(X)
        votes = np.full((len(y), len(pool)), LEARNED)
        for train, test in splits(self.cv, X, y, groups, stratify=True):
            twins = Pool.of(members, rows_of(X, train), y[train], classes=pool.classes)
            votes[test] = twins.votes(rows_of(X, test))
        return pool, votes

    def _judge_ensemble(self, ensemble: Any, X: Any, y: NDArray[Any], groups: Any) -> tuple[Pool, Integers]:
        """Another fit would give other members, so these very ones must be judged."""
        if is_fitted(ensemble):
            pool = Pool.of(ensemble, X, y)
            votes, bags = pool.votes(X), in_bag(ensemble, len(y))
            if bags is not None and _is_memorised(votes == pool.codes(y)[:, None], bags):
                votes[bags] = LEARNED
        elif getattr(ensemble, "bootstrap", False) and self.cv is None and groups is None:
            pool = Pool.of(ensemble := fitted(ensemble, X, y), X, y)
            votes = pool.votes(X)
            votes[in_bag(ensemble, len(y))] = LEARNED
        else:
            train, test = splits(self.cv, X, y, groups, stratify=True)[-1]
            pool = Pool.of(ensemble, rows_of(X, train), y[train], classes=np.unique(y))
            votes = np.full((len(y), len(pool)), LEARNED)
            votes[test] = pool.votes(rows_of(X, test))
        return pool, votes


def in_bag(ensemble: Any, rows: int) -> Mask | None:
    """Mark the (rows, members) that a forest or Bagging drew; None if it is neither, or drew further rows."""
    samples = getattr(ensemble, "estimators_samples_", None)
    if samples is None or max(sample.max() for sample in samples) >= rows:
        return None
    drawn = np.zeros((rows, len(samples)), bool)
    for member, sample in enumerate(samples):
        drawn[sample, member] = True
    return drawn


def _is_memorised(right: Mask, drawn: Mask) -> bool:
    """Whether, on the same row, the members that drew it do better than chance could explain."""
    excess = (drawn - drawn.mean(axis=1, keepdims=True)) * (right - right.mean(axis=1, keepdims=True))
    return bool(excess.sum() > 4 * np.linalg.norm(excess))
