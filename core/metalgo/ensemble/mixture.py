"""A gated mixture of experts."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import RegressorMixin, clone
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from metalgo.arrays import Floats
from metalgo.ensemble.base import ClassifiesByScores
from metalgo.ensemble.cross_fitted import CrossFitted
from metalgo.ensemble.gate_input import GateInput
from metalgo.ensemble.held_out import Training
from metalgo.ensemble.members import is_single, named_members, rows_of
from metalgo.ensemble.pool import Pool
from metalgo.errors import UsageError

_TINY = 1e-6
_VARIANCE_STEPS = 3  # the variance of the errors and the responsibilities depend on each other
_SETTLED = 1e-3  # the mean change of the gate's shares below which the rounds end


class _Mixture(CrossFitted):
    _numbers: GateInput | None
    _gate: Pool

    def __init__(
        self,
        pool: Any = None,
        gate: Any = None,
        *,
        specialize: bool = False,
        rounds: int = 20,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.pool = pool
        self.gate = gate
        self.specialize = specialize
        self.rounds = rounds
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def gate_(self) -> Any:
        return self._gate.members[0]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the experts and the gate. Rows of one of the `groups` stay on one side of every split."""
        if not (isinstance(self.rounds, Integral) and self.rounds > 0):
            raise UsageError(f"rounds is a whole number above 0; got {self.rounds!r}.")
        if self.gate is not None and not hasattr(self.gate, "predict_proba"):
            raise UsageError(f"A gate is a classifier with predict_proba, or None; got {self.gate!r}.")
        training = self._training(X, y, sample_weight, groups)
        weights = np.ones(len(training.y)) if training.weights is None else training.weights
        self._numbers = GateInput(training.X, weights) if self.gate is None else None
        self.pool_ = training.whole
        if self.specialize:
            self._specialize(training, weights)
        else:
            said = training.held_out(self.cv, self.n_jobs)
            seen, truths = self._seen(rows_of(training.X, said.rows)), training.y[said.rows]
            shares = np.full(said.scores.shape[:2], 1 / len(self.pool_))
            for _ in range(self.rounds):
                due = self._responsibilities(shares, said.scores, truths, said.weights)
                before, shares = shares, self._fit_gate(seen, due, said.weights)
                if np.average(np.abs(shares - before).mean(axis=1), weights=said.weights) < _SETTLED:
                    break
        return self

    def shares(self, X: Any) -> Floats:
        """Return the gate's weight for each expert, (rows, experts). A row sums to 1."""
        seen = self._seen(self._check_rows(X))
        return self._gate.scores(seen)[:, 0]

    def _mixed(self, X: Any) -> Floats:
        X = self._check_rows(X)
        scores = self.pool_.scores(X)
        mixed: Floats = np.einsum("re,rec->rc", self._gate.scores(self._seen(X))[:, 0], scores)
        return mixed

    def _specialize(self, training: Training, weights: Floats) -> None:
        """Start each expert on a cluster of the rows, then refit it on those that it is responsible for."""
        if is_single(training.pool):
            raise UsageError(
                f"To specialize, give the experts in a list or a dict; got {training.pool!r:.80}."
            )
        experts, seen = named_members(training.pool), self._seen(training.X)
        points = seen if self.gate is None else GateInput(training.X, weights).transform(training.X)
        clusters = KMeans(min(len(experts), len(weights)), random_state=self.random_state)
        due = softmax(3.0 * np.eye(len(experts))[clusters.fit_predict(points, sample_weight=weights)], axis=1)
        for _ in range(self.rounds):
            members = [
                replace(training, pool=[expert], weights=weights * (own + _TINY)).whole.members[0]
                for expert, own in zip(experts, due.T, strict=True)
            ]
            self.pool_ = type(self.pool_)(self.pool_.names, members, self.pool_.classes)
            shares = self._fit_gate(seen, due, weights)
            due = self._responsibilities(shares, self.pool_.scores(training.X), training.y, weights)

    def _seen(self, X: Any) -> Any:
        return X if self._numbers is None else self._numbers.transform(X)

    def _fit_gate(self, seen: Any, due: Floats, weights: Floats) -> Floats:
        """Show the gate each row once for each expert, weighted by what is `due` to it. Return its shares."""
        rows, experts = np.indices(due.shape).reshape(2, -1)
        # Solved closely, since any slack would grow from round to round.
        gate = LogisticRegression(solver="newton-cg", tol=1e-10) if self.gate is None else clone(self.gate)
        self._gate = Training([gate], rows_of(seen, rows), experts, (due * weights[:, None]).ravel()).whole
        return self._gate.scores(seen)[:, 0]

    def _responsibilities(self, shares: Floats, scores: Floats, truths: Any, weights: Floats) -> Floats:
        """The chance that each expert made each row's truth."""
        prior = np.log(shares + _TINY)
        due: Floats = shares
        if len(self.pool_.classes):
            chances = scores[np.arange(len(truths)), :, self.pool_.codes(truths)]
            return np.asarray(softmax(prior + np.log(chances + _TINY), axis=1))
        squares = (scores[:, :, 0] - truths[:, None]) ** 2
        for _ in range(_VARIANCE_STEPS):
            variance = np.average((due * squares).sum(axis=1), weights=weights)
            due = softmax(prior - squares / (2 * variance or 1), axis=1)
        return due


class MixtureOfExperts(ClassifiesByScores, _Mixture):
    """Weigh the experts' probabilities by a gate that looks at the row (Jacobs and others, 1991).

    Parameters
    ----------
    pool
        The experts; as for `PatternClassifier`, and so are `cv` and `n_jobs`.
    gate
        A classifier with probabilities, whose classes will be the experts. By default, a softmax over the
        standardised numbers and the categories in `X`.
    specialize
        Refit each unfitted expert on the rows that the gate gives it, as the paper does. This suits simple
        experts, as it judges them on their training rows and ignores `cv`. By default experts learn from all
        rows, and the gate from their held-out outputs.
    rounds
        The most rounds of expectation-maximisation, which we use in place of gradient descent.

    Examples
    --------
    Ties go to the first class. Two straight lines can learn an exclusive or:

    >>> X = np.random.default_rng(0).uniform(-1, 1, (300, 2)) * [3, 1]
    >>> y = X[:, 0] * X[:, 1] > 0
    >>> MixtureOfExperts([LogisticRegression(C=100)] * 4, specialize=True).fit(X, y).score(X, y) > 0.9
    True
    """

    def predict_proba(self, X: Any) -> Floats:
        """Return the experts' probabilities weighted by the gate, (rows, classes)."""
        return self._mixed(X)


class MixtureOfExpertsRegressor(RegressorMixin, _Mixture):  # type: ignore[misc]
    """`MixtureOfExperts` for numbers. The experts' errors are taken as normal, with one variance for all.

    >>> from sklearn.linear_model import LinearRegression
    >>> X = np.linspace(-1, 1, 200)[:, None]
    >>> model = MixtureOfExpertsRegressor([LinearRegression()] * 2, specialize=True).fit(X, abs(X[:, 0]))
    >>> model.predict([[-0.8], [0.8]]).round(1).tolist()
    [0.8, 0.8]
    """

    def predict(self, X: Any) -> Floats:
        """Return the experts' numbers weighted by the gate."""
        return self._mixed(X)[:, 0]
