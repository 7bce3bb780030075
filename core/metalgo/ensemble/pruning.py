"""An ensemble cut down to the members that earn their place."""

from typing import Any, Self

import numpy as np

from metalgo.arrays import Floats, Integers, Mask
from metalgo.ensemble.base import ClassifiesByScores, PoolEstimator
from metalgo.ensemble.held_out import Training
from metalgo.ensemble.leaks import warn_of_leaks
from metalgo.ensemble.members import all_fitted, fitted, in_bag, is_single, repeated_rows, rows_of
from metalgo.ensemble.pool import Pool
from metalgo.ensemble.selections import LEARNED, SELECTIONS, generator, member_count, select
from metalgo.ensemble.splits import splits
from metalgo.errors import UsageError


class Pruned(ClassifiesByScores, PoolEstimator):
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit what is unfitted, and choose. Rows that share one of `groups` are held out together.

        Members learn with the weights, and a judged row is repeated in proportion to its weight.
        """
        if self.method not in SELECTIONS:
            raise UsageError(f"method is one of {', '.join(SELECTIONS)}; got {self.method!r}.")
        member_count(self.size, 1)
        X, y, weights = self._check_training(X, y, sample_weight)
        pool, votes = self._judged(Training(self._pool(), X, y, weights, groups))
        rows = slice(None) if weights is None else repeated_rows(weights)
        size, rng = member_count(self.size, len(pool)), generator(self.random_state)
        picks = select(self.method, votes[rows], pool.codes(y[rows]), size, rng)
        self.kept_, self.weights_ = np.unique(picks, return_counts=True)
        self.pool_, self.classes_ = pool[self.kept_], pool.classes
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the vote, (rows, classes)."""
        X = self._check_rows(X)
        return self.pool_.vote_shares(X, self.weights_)

    def _judged(self, training: Training) -> tuple[Pool, Integers]:
        """Return the whole pool and its votes, which are `LEARNED` where they are no evidence."""
        source, X, y = training.pool, training.X, training.y
        if all_fitted(source):
            pool = training.whole
            warn_of_leaks(source, X, y)
            votes, bags = pool.votes(X), in_bag(source, len(y))
            if bags is not None and _is_memorised(votes == pool.codes(y)[:, None], bags):
                votes[bags] = LEARNED
        elif not is_single(source):
            said = training.held_out(self.cv, None, Pool.votes)
            pool, votes = said.pool, np.full((len(y), len(said.pool)), LEARNED)
            votes[said.rows] = said.scores
        elif getattr(source, "bootstrap", False) and self.cv is None and training.groups is None:
            pool = Pool.of(whole := fitted(source, X, y, training.weights), classes=y)
            votes = pool.votes(X)
            votes[in_bag(whole, len(y))] = LEARNED
        else:  # another fit would give other members, so these very ones must be judged
            train, test = splits(self.cv, X, y, training.groups, stratify=True)[-1]
            pool = training.fitted_on(train)
            votes = np.full((len(y), len(pool)), LEARNED)
            votes[test] = pool.votes(rows_of(X, test))
        return pool, votes


def _is_memorised(right: Mask, drawn: Mask) -> bool:
    """Whether, on the same row, the members that drew it do better than chance could explain."""
    excess = (drawn - drawn.mean(axis=1, keepdims=True)) * (right - right.mean(axis=1, keepdims=True))
    return bool(excess.sum() > 4 * np.linalg.norm(excess))
