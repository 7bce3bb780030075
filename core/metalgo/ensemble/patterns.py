"""Any pattern of the core as a scikit-learn classifier or regressor."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from metalgo.arrays import Floats, Mask, Objects
from metalgo.engines import Engine, failed
from metalgo.ensemble.base import ClassifiesByScores
from metalgo.ensemble.cross_fitted import CrossFitted
from metalgo.ensemble.direct import fused, is_direct
from metalgo.ensemble.held_out import Training
from metalgo.ensemble.member_engines import TableRun, as_evidence, members_of
from metalgo.ensemble.members import rows_of
from metalgo.ensemble.named_patterns import FOR_CLASSES, FOR_NUMBERS, Maker, maker
from metalgo.ensemble.pool import Pool
from metalgo.errors import EngineError, UsageError
from metalgo.evaluate.regression import Average, Numbers
from metalgo.patterns.base import Pattern, first_answer, learns
from metalgo.patterns.combination import Combination
from metalgo.patterns.voting import WeightedVoting
from metalgo.task import Task
from metalgo.tasks.scores import Scores
from metalgo.trace import Trace


class RunsPattern(CrossFitted):
    """Predicts by running `pattern_`, which asks each member only about the rows that it needs it for."""

    pattern_: Engine
    _task: Task
    _last_resort: Pattern

    def trace(self, X: Any) -> Trace:
        """Say why: which members and patterns ran on each row, what they said, and how long they took."""
        return self._run(X)[0].trace

    def answered(self, X: Any) -> Mask:
        """Mark the rows that the pattern did not decline. The others are given the members' mean."""
        return ~failed(TableRun(self._check_rows(X), self._task).ask(self.pattern_))

    def _run(self, X: Any) -> tuple[TableRun, Objects]:
        X = self._check_rows(X)
        if isinstance(X, np.ndarray) and X.dtype.kind == "f" and not np.isfinite(X).all():
            # A member that refuses gaps says so at once, and not on the day that a row is routed to it.
            self.pool_.scores(X[~np.isfinite(X).all(axis=1)][:1])
        run = TableRun(X, self._task)
        return run, first_answer([self.pattern_, self._last_resort], run.items, run)


class ScoresByPattern(ClassifiesByScores, RunsPattern):
    _task: Scores

    def predict_proba(self, X: Any) -> Floats:
        """Return the pattern's class scores, (rows, classes). They sum to 1, but need not be calibrated."""
        outputs = self._run(X)[1]
        scores = self._task.matrix(outputs)
        if (unknown := np.isnan(scores[:, 0])).any():
            raise EngineError(
                f"A pattern gives one of the classes, or scores for them; got {outputs[unknown][0]!r}. "
                "Check what the members, and any expert, return."
            )
        return scores


class _GivenPattern(RunsPattern):
    options: Mapping[str, Any] | None
    pattern_: Any

    def _fit(self, training: Training, make: Maker, *, labels: bool = False) -> Self:
        self.pool_ = training.whole
        members = members_of(self.pool_, labels=labels)
        if training.regression:
            self._task = Numbers(_squared_error, float(training.y.min()), float(training.y.max()))
        else:
            self._task = Scores(self.pool_.classes.tolist())
        self._last_resort = (Average if training.regression else Combination)(members, name="last resort")
        self.pattern_ = self._made(make, members)
        if learns(self.pattern_):
            said = training.held_out(self.cv, self.n_jobs, Pool.votes if labels else None)
            self.pattern_ = as_evidence(said, training, members, self._task).fitted(self.pattern_)
        self._is_direct = not labels and is_direct(self.pattern_, members)
        return self

    def _made(self, make: Maker, members: Any) -> Pattern:
        options = dict(self.options or {})
        if make is WeightedVoting:
            options.setdefault("classes", max(len(self.classes_), 2))
        try:
            return make(members, **options)
        except TypeError as error:
            raise UsageError(
                f"The options must suit the pattern; got {options} ({error}). Give them as options={{...}}."
            ) from error


class PatternClassifier(ScoresByPattern, _GivenPattern):
    """A pattern over classifiers, fitted on what they say about rows that they have not seen.

    "voting" and "soft-voting" give ties to the first class, and like the fixed rules use no splits.

    Parameters
    ----------
    pool
        A list or dict of classifiers, or a scikit-learn ensemble. Fitted members are never refitted, and must
        have learned from other rows than those given to `fit`.
    pattern
        A name such as "voting" or "decisioner", a pattern's class, or a function from the members to a
        pattern. "auto" searches for the best, and keeps a single member unless a pattern beats it.
    options
        Keyword arguments for the pattern.
    outputs
        What members give: "scores", "labels", or "auto", which is labels only for "voting".
    cv
        A number of folds, a splitter, or pairs of row numbers. The pattern's own folds follow it too.
    n_jobs
        How many splits are fitted at once.

    Attributes
    ----------
    pattern_
        The fitted pattern.
    pool_
        The fitted members.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> pool = {"bayes": GaussianNB(), "near": KNeighborsClassifier()}
    >>> model = PatternClassifier(pool, "cascade").fit(X, y)
    >>> model.predict(X[:1]).tolist(), list(model.trace(X[:1]))
    ([0], ['bayes', 'cascade'])
    """

    def __init__(
        self,
        pool: Any = None,
        pattern: Any = "auto",
        *,
        options: Mapping[str, Any] | None = None,
        outputs: str = "auto",
        cv: Any = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.pattern = pattern
        self.options = options
        self.outputs = outputs
        self.cv = cv
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the members and the pattern. Rows of one of the `groups` stay on one side of every split."""
        if self.outputs not in ("auto", "scores", "labels"):
            raise UsageError(f"outputs is 'auto', 'scores' or 'labels'; got {self.outputs!r}.")
        make, is_vote = maker(self.pattern, FOR_CLASSES), self.pattern == "voting"
        labels = self.outputs == "labels" or (self.outputs == "auto" and is_vote)
        self._is_plain_vote = is_vote and labels and not self.options
        return self._fit(self._training(X, y, sample_weight, groups), make, labels=labels)

    def predict_proba(self, X: Any) -> Floats:
        """Return the pattern's class scores, (rows, classes). They sum to 1, but need not be calibrated."""
        rows = self._check_rows(X)
        if self._is_plain_vote:
            return self.pool_.vote_shares(rows)
        if not self._is_direct:
            return super().predict_proba(X)
        shares, unsettled = fused(self.pattern_, self.pool_.scores(rows))
        if unsettled.any():
            shares[unsettled] = super().predict_proba(rows_of(rows, np.flatnonzero(unsettled)))
        return shares


class PatternRegressor(RegressorMixin, _GivenPattern):  # type: ignore[misc]
    """A pattern over regressors, fitted for the least squared error on rows that they have not seen.

    The arguments are those of `PatternClassifier`. Numbers cannot be voted on: the patterns are "mean",
    "median", "auto" and those that choose who runs.

    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.linear_model import LinearRegression
    >>> X = np.arange(20.0)[:, None]
    >>> PatternRegressor([DummyRegressor(), LinearRegression()]).fit(X, 2 * X[:, 0]).pattern_.chosen_.name
    'linearregression'
    """

    def __init__(
        self,
        pool: Any = None,
        pattern: Any = "auto",
        *,
        options: Mapping[str, Any] | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.pattern = pattern
        self.options = options
        self.cv = cv
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the members and the pattern. Rows of one of the `groups` stay on one side of every split."""
        return self._fit(self._training(X, y, sample_weight, groups), maker(self.pattern, FOR_NUMBERS))

    def predict(self, X: Any) -> Floats:
        """Return the pattern's number for each row."""
        rows = self._check_rows(X)
        if self._is_direct and np.isfinite(said := self.pool_.scores(rows)[:, :, 0]).all():
            numbers: Floats = (np.median if self.pattern_.median else np.mean)(said, axis=1)
            return numbers
        return self._run(X)[1].astype(float)


def _squared_error(output: float, truth: float) -> float:
    return (output - truth) ** 2
