"""Deep GOld: a classical learner over the outputs of trained networks."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from metalgo.arrays import Floats
from metalgo.ensemble.held_out import HeldOut, Training
from metalgo.ensemble.members import named_members
from metalgo.ensemble.pool import Pool
from metalgo.ensemble.stacking import StackingClassifier, graded_scores
from metalgo.errors import UsageError


class DeepGOld(StackingClassifier):
    """Concatenate the networks' outputs, standardise them, and fit a classical classifier (Sipper, 2022).

    We fit the classifier on rows that the networks have not learned from; `cv` and `n_jobs` serve those
    that come unfitted.

    Parameters
    ----------
    pool
        The networks. A classifier, as for `PatternClassifier`, gives its class probabilities. A network
        trained for another task is a transformer, such as `FunctionTransformer(forward)`, and gives a vector
        of any length.
    final_estimator
        By default ridge, one of the paper's two strongest, penalised by the number of columns.
    n_networks
        How many to pick at random from the pool; by default, all. The paper picks 3, 7 or 11.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neural_network import MLPClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> networks = [MLPClassifier(9, solver="lbfgs", tol=0.1, random_state=n) for n in range(4)]
    >>> model = DeepGOld([each.fit(X[::2], y[::2]) for each in networks], n_networks=3).fit(X[1::2], y[1::2])
    >>> len(model.pool_), model.vote(X[:1]).tolist(), model.predict(X[:1]).tolist()
    (3, [0], [0])
    """

    def __init__(
        self,
        pool: Any = None,
        final_estimator: Any = None,
        *,
        n_networks: int | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.pool = pool
        self.final_estimator = final_estimator
        self.n_networks = n_networks
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def vote(self, X: Any) -> NDArray[Any]:
        """Return the networks' own vote, which the paper compares with. Ties go to the first class."""
        X = self._check_rows(X)
        if not all(hasattr(network, "predict") for network in self.pool_.members):
            raise UsageError("Only classifiers can vote; got a transformer in the pool. Use predict.")
        labels: NDArray[Any] = self.classes_[self.pool_.vote_shares(X).argmax(axis=1)]
        return labels

    def _training(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Training:
        training = super()._training(X, y, sample_weight, groups)
        networks = named_members(training.pool)
        if self.n_networks is None:
            return replace(training, pool=networks)
        if not (isinstance(self.n_networks, Integral) and 1 <= self.n_networks <= len(networks)):
            raise UsageError(
                f"n_networks runs from 1 to the pool's {len(networks)}; got {self.n_networks!r}. "
                "Give None to use them all."
            )
        picked = check_random_state(self.random_state).choice(len(networks), self.n_networks, replace=False)
        return replace(training, pool=[networks[place] for place in np.sort(picked)])

    def _learner(self) -> Any:
        if self.final_estimator is not None:
            return super()._learner()
        return RidgeClassifier(self.scaler_.n_features_in_ if hasattr(self, "scaler_") else 1)

    @staticmethod
    def _ask(pool: Pool, X: Any) -> Floats:
        outputs = [
            graded_scores(pool[place], X) if hasattr(network, "predict") else network.transform(X)
            for place, network in enumerate(pool.members)
        ]
        return np.hstack([np.asarray(each, float).reshape(len(each), -1) for each in outputs])[:, None]

    def _fit_table(self, said: HeldOut, X: Any) -> Any:
        self.scaler_ = StandardScaler().fit(said.scores.reshape(len(said.rows), -1), None, said.weights)
        return super()._fit_table(said, X)

    def _table(self, scores: Floats, X: Any) -> Any:
        return self.scaler_.transform(scores.reshape(len(scores), -1))
