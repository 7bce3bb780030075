"""What a pool says about rows that it has not learned from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from metalgo.arrays import Floats, Integers
from metalgo.ensemble.leaks import warn_of_leaks
from metalgo.ensemble.members import all_fitted, fitted, is_fitted, is_single, named_members, rows_of
from metalgo.ensemble.pool import Pool
from metalgo.ensemble.splits import Split, group_numbers, splits
from metalgo.errors import InputError
from metalgo.evaluate.labelled import as_weights

Ask = Callable[[Pool, Any], NDArray[Any]]


class Regressors(Pool):
    """Fitted regressors. They have no classes, and a member's one score is its prediction."""

    def scores(self, X: Any) -> Floats:
        return np.stack([np.reshape(member.predict(X), (-1, 1)) for member in self.members], 1).astype(float)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A case for each time that a row was answered by members that had not seen it, in order of rows.

    Attributes
    ----------
    pool
        The members, fitted on all rows.
    rows
        Each case's row. A row that no split tests has no case, and one that several test has several.
    scores
        (cases, members, classes), in the order of `pool.classes`; regressors have one column.
    weights
        Each row's weight, shared among its cases.
    splits
        The splits that were used.
    tested_by
        The number of each case's split; -1 if none tests it, and all the members came fitted.
    """

    pool: Pool
    rows: Integers
    scores: Floats
    weights: Floats
    splits: Sequence[Split]
    tested_by: Integers

    def teach(self, learner: Any, table: Any, training: "Training") -> Pool:
        """Fit a `learner` on a `table` with a row for each case, and return it as a pool of one."""
        weights = None if (self.weights == 1).all() else self.weights
        groups = None if training.groups is None else np.asarray(training.groups)[self.rows]
        taught = Training([learner], table, training.y[self.rows], weights, groups, training.regression).whole
        return type(taught)(taught.names, taught.members, self.pool.classes)


def held_out(
    pool: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    regression: bool | None = None,
    ask: Ask | None = None,
) -> HeldOut:
    """Fit the unfitted members of `pool` on each split of `cv`, and ask them about the rows that it tests.

    Members that come fitted are only asked, so they must have learned from other rows. `cv` and `groups` are
    as for `splits`. A class that a split does not train on scores 0 there. `regression` is by default told
    from the members. `ask(pool, X)` gives the `scores`, as (rows, members, ...); `Pool.votes` is another.

    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.model_selection import TimeSeriesSplit
    >>> said = held_out([DummyRegressor()], np.zeros((4, 1)), [1, 3, 5, 7], cv=TimeSeriesSplit(2))
    >>> said.rows.tolist(), said.scores.ravel().tolist()
    ([2, 3], [2.0, 3.0])
    """
    check_consistent_length(X, y)
    if isinstance(pool, Pool):
        pool = dict(zip(pool.names, pool.members, strict=True))
    if regression is None:
        members = (member for _, member in named_members(pool))
        regression = any(hasattr(each, "__sklearn_tags__") and is_regressor(each) for each in members)
    weights = None if sample_weight is None else as_weights(sample_weight, len(y))
    return Training(seeded(pool), X, np.asarray(y), weights, groups, regression).held_out(cv, n_jobs, ask)


@dataclass(frozen=True, eq=False)
class Training:
    """A `pool` argument, and the labelled rows to fit its unfitted members on."""

    pool: Any
    X: Any
    y: NDArray[Any]
    weights: Floats | None = None
    groups: Any = None
    regression: bool = False

    @cached_property
    def whole(self) -> Pool:
        """The members, fitted on all rows."""
        return self.fitted_on(np.arange(len(self.y)))

    def held_out(self, cv: Any, n_jobs: int | None, ask: Ask | None = None) -> HeldOut:
        ask, unit = ask or type(self.whole).scores, group_numbers(self.groups, len(self.y))
        warn_of_leaks(self.pool, self.X, self.y)
        ready = all_fitted(self.pool)
        needless = ready and not unit.any()
        made = [] if needless else splits(cv, self.X, self.y, self.groups, stratify=not self.regression)
        if ready:
            rows, tested_by, scores = np.arange(len(unit)), np.full(len(unit), -1), ask(self.whole, self.X)
            for number, split in enumerate(made):
                tested_by[split.test] = number
        else:
            rows = np.concatenate([split.test for split in made])
            tested_by = np.repeat(np.arange(len(made)), [len(split.test) for split in made])
            # A copy leaves the fitted members behind, which the workers have no use for.
            parts = Parallel(n_jobs)(delayed(replace(self)._cross_fit)(split, ask) for split in made)
            if is_single(self.pool):
                # Boosting may stop early on a split: its last member then stands for the later ones.
                parts = [part.take(range(len(self.whole)), axis=1, mode="clip") for part in parts]
            scores = np.concatenate(parts)

        shares = (1 if self.weights is None else self.weights[rows]) / np.bincount(rows)[rows]
        cases = np.flatnonzero(shares)[np.argsort(rows[shares > 0], kind="stable")]
        if not len(cases):
            raise InputError("Some tested row must have a weight above 0; got none. Change cv.")
        return HeldOut(self.whole, rows[cases], scores[cases], shares[cases], made, tested_by[cases])

    def _cross_fit(self, split: Split, ask: Ask) -> NDArray[Any]:
        return ask(self.fitted_on(split.train), rows_of(self.X, split.test))

    def fitted_on(self, rows: Integers) -> Pool:
        """Return the members, with the unfitted ones fitted on these rows."""
        rows = rows if self.weights is None else rows[self.weights[rows] > 0]
        if not len(rows):
            raise InputError("A split must train on a row of weight above 0; got none. Change cv.")
        X = self.X if np.array_equal(rows, np.arange(len(self.y))) else rows_of(self.X, rows)
        pool = self._member(self.pool, X, rows) if is_single(self.pool) else self.pool
        named = {name: self._member(member, X, rows) for name, member in named_members(pool)}
        if self.regression:
            return Regressors(list(named), list(named.values()), np.empty(0))
        return Pool.of(named, classes=self.y)

    def _member(self, member: Any, X: Any, rows: Integers) -> Any:
        if is_fitted(member):
            return member
        y, weights = self.y[rows], None if self.weights is None else self.weights[rows]
        if not self.regression and (y == y[0]).all():  # which most classifiers refuse
            return DummyClassifier().fit(np.zeros((len(y), 1)), y)
        if self.groups is not None and has_fit_parameter(member, "groups"):
            given = {} if weights is None else {"sample_weight": weights}
            return clone(member).fit(X, y, groups=np.asarray(self.groups)[rows], **given)
        return fitted(member, X, y, weights)


def seeded(pool: Any) -> Any:
    """Give an unfitted ensemble one seed for all splits, so that each member keeps its own columns."""
    if not is_single(pool) or is_fitted(pool) or not hasattr(pool, "random_state"):
        return pool
    if isinstance(pool.random_state, int):
        return pool
    return clone(pool).set_params(random_state=check_random_state(pool.random_state).randint(2**31 - 1))
