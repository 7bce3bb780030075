"""Stacking: a learner over the members' held-out outputs."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.utils import check_array
from sklearn.utils.metaestimators import available_if

from metalgo.arrays import Floats
from metalgo.ensemble.cross_fitted import CrossFitted
from metalgo.ensemble.held_out import HeldOut
from metalgo.ensemble.members import row_count, rows_of
from metalgo.ensemble.pool import Pool


class _Stacking(CrossFitted):
    def __init__(
        self,
        pool: Any = None,
        final_estimator: Any = None,
        *,
        passthrough: bool = False,
        cv: Any = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.final_estimator = final_estimator
        self.passthrough = passthrough
        self.cv = cv
        self.n_jobs = n_jobs

    @property
    def final_estimator_(self) -> Any:
        return self._final.members[0]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the members, and the final estimator. Each of the `groups` stays on one side of every split."""
        training = self._training(X, y, sample_weight, groups)
        said = training.held_out(self.cv, self.n_jobs, self._ask)
        table = self._fit_table(said, training.X)
        self.pool_, self._final = said.pool, said.teach(self._learner(), table, training)
        return self

    @staticmethod
    def _ask(pool: Pool, X: Any) -> Floats:
        return graded_scores(pool, X)

    def _learner(self) -> Any:
        return clone(self.final_estimator)

    def _outputs(self, X: Any) -> Any:
        X = self._check_rows(X)
        return self._table(self._ask(self.pool_, X), X)

    def _fit_table(self, said: HeldOut, X: Any) -> Any:
        return self._table(said.scores, rows_of(X, said.rows))

    def _table(self, scores: Floats, X: Any) -> Any:
        table = scores.reshape(len(scores), -1)
        if not self.passthrough:
            return table
        X = check_array(X, accept_sparse="csr", ensure_all_finite=False)
        return sparse.hstack([table, X], format="csr") if sparse.issparse(X) else np.hstack([table, X])


class StackingClassifier(ClassifierMixin, _Stacking):  # type: ignore[misc]
    """Learn the class from the members' scores on rows that they have not seen (Wolpert, 1992).

    Parameters
    ----------
    pool
        As for `PatternClassifier`; so are `cv` and `n_jobs`. Splits may be grouped, repeated or in order of
        time. Rows that no split tests teach only the members.
    final_estimator
        By default, logistic regression. It gets a column for each class of each member, member by member. A
        member with margins but no probabilities gives their softmax.
    passthrough
        It gets the columns of `X` too, which must then be numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import TimeSeriesSplit
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> StackingClassifier(cv=TimeSeriesSplit()).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.95
    True
    """

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the final estimator's class for each row."""
        table = self._outputs(X)
        labels: NDArray[Any] = self.classes_[self._final.votes(table)[:, 0]]
        return labels

    @available_if(lambda self: hasattr(self._learner(), "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Return the final estimator's probabilities, (rows, classes)."""
        table = self._outputs(X)
        return self._final.scores(table)[:, 0]

    def _learner(self) -> Any:
        return LogisticRegression(max_iter=1000) if self.final_estimator is None else super()._learner()


class StackingRegressor(RegressorMixin, _Stacking):  # type: ignore[misc]
    """Learn a number from the members' predictions for rows that they have not seen.

    The arguments are those of `StackingClassifier`. The default final estimator is least squares with no
    negative weight (Breiman, 1996), to which we add an intercept; with `passthrough`, any weight is allowed.

    >>> from sklearn.dummy import DummyRegressor
    >>> X = np.arange(20.0)[:, None]
    >>> model = StackingRegressor([DummyRegressor(), LinearRegression()]).fit(X, 2 * X[:, 0])
    >>> model.final_estimator_.coef_.round(3).tolist()
    [0.0, 1.0]
    """

    def predict(self, X: Any) -> Floats:
        """Return the final estimator's number for each row."""
        table = self._outputs(X)
        return self._final.scores(table)[:, 0, 0]

    def _learner(self) -> Any:
        if self.final_estimator is None:
            return LinearRegression(positive=not self.passthrough)
        return super()._learner()


def graded_scores(pool: Pool, X: Any) -> Floats:
    """Return `pool.scores`, with the softmax of a member's margins where it has no probabilities."""
    graded = [
        place
        for place, member in enumerate(pool.members)
        if hasattr(member, "decision_function")
        and not hasattr(member, "predict_proba")
        and getattr(member, "decision_function_shape", "ovr") == "ovr"
    ]
    if not graded:
        return pool.scores(X)
    scores = np.zeros((row_count(X), len(pool), len(pool.classes)))
    if others := [place for place in range(len(pool)) if place not in graded]:
        scores[:, others] = pool[others].scores(X)
    for place in graded:
        margins = (member := pool.members[place]).decision_function(X)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        scores[:, place, pool.codes(member.classes_)] = softmax(margins, axis=1)
    return scores
