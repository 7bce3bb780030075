"""The training loop and the vote that every Learn++ estimator shares."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metalgo.arrays import Floats, Integers, Mask
from metalgo.combine.tally import class_shares
from metalgo.combine.weights import normalised
from metalgo.ensemble.base import ClassifiesByScores
from metalgo.ensemble.pool import Pool, label_union
from metalgo.errors import InputError, UsageError
from metalgo.stream.fitting import fitted_copy, seed_from
from metalgo.stream.temperature import Temperature


@dataclass(eq=False)
class Member:
    """A fitted classifier, the weight of its vote, and the batch that it learned, counted from 0."""

    estimator: Any
    weight: float = 1.0
    batch: int = 0


class IncrementalEnsemble(ClassifiesByScores, BaseEstimator):  # type: ignore[misc]
    """Base of the ensembles that add members for each batch and keep none of its rows.

    Each batch is learned, and then the members are pruned to `max_members` (None keeps all). A subclass
    writes `_learn`, which appends to `members_` and fits `temperature_` on rows that the voters had not seen.
    It may override `_default_estimator`, `_start`, `_shares`, `_tally` and `_worth`.

    Learned: `classes_`, `members_`, `n_batches_` and `temperature_`.
    """

    classes_: NDArray[Any]

    def __init__(
        self, estimator: Any = None, *, max_members: int | None = 100, random_state: Any = 0
    ) -> None:
        self.estimator = estimator
        self.max_members = max_members
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Forget everything, and learn one batch."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn one batch of any size. New classes may come at any time; `classes` only announces them."""
        first = not self.__sklearn_is_fitted__()
        self._member_limit()
        labels = self._checked_labels(y)
        X = self._checked_rows(X, reset=first)
        check_consistent_length(X, labels)
        if first:
            self._start()
        before = vars(self) | {"members_": list(self.members_)}
        try:
            self._add_classes(labels, classes, None if first else self.classes_)
            self._learn(X, labels)
        except BaseException:  # a batch that a member refuses leaves no members or classes behind
            self.__dict__ = before
            raise
        self.n_batches_ += 1
        self._prune()
        self._pool()
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return calibrated probabilities, (rows, classes), in the order of `classes_`."""
        shares = self.vote_shares(X)
        return self.temperature_.apply(shares)

    def vote_shares(self, X: Any) -> Floats:
        """Return each class's share of the vote before calibration, (rows, classes)."""
        check_is_fitted(self)
        return self._shares(self._checked_rows(X))

    def _default_estimator(self) -> Any:
        return DecisionTreeClassifier()

    def _start(self) -> None:
        """Check the parameters and set up the state, before the first batch."""
        self.members_: list[Any] = []
        self.n_batches_ = 0
        self.temperature_: Temperature = Temperature()
        self.generator_ = np.random.default_rng(seed_from(self.random_state))
        self._asked: Pool | None = None

    def _learn(self, X: Any, y: NDArray[Any]) -> None:
        """Append to `members_` what a batch teaches. `classes_` already holds its labels."""
        raise NotImplementedError

    def _add_classes(self, *label_sets: ArrayLike | None) -> None:
        given = [np.ravel(labels) for labels in label_sets if labels is not None and np.size(labels)]
        self.classes_ = label_union(given, remedy="Read every batch's labels as the same type.")

    def _shares(self, X: Any) -> Floats:
        """Return each class's share of the weighted vote, (rows, classes)."""
        return self._tally(X, self._pool().votes(X))

    def _tally(self, X: Any, votes: Integers) -> Floats:
        """Return each class's share of `votes`, (rows, members)."""
        return class_shares(votes, np.tile(self._weights(), (len(votes), 1)), len(self.classes_))

    def _worth(self) -> Floats:
        """Return a figure for each member; the lowest is pruned first, and of equals the oldest."""
        return self._weights()

    def _member_limit(self) -> int | None:
        if self.max_members is not None:
            self._check_count("max_members")
        return self.max_members

    def _prune(self) -> None:
        """Drop members down to `max_members`, but never the last one that knows a class."""
        limit = self._member_limit()
        if limit is None or (excess := len(self.members_) - limit) <= 0:
            return
        knows, dropped = self._knowledge(), set[int]()
        knowers = knows.sum(axis=0)
        for place in np.argsort(self._worth(), kind="stable").tolist():
            if len(dropped) < excess and (knowers[knows[place]] > 1).all():
                knowers -= knows[place]
                dropped.add(place)
        self.members_ = [member for place, member in enumerate(self.members_) if place not in dropped]

    def _trained(self, X: Any, y: NDArray[Any]) -> Any:
        return fitted_copy(self._estimator(), X, y, self.generator_)

    def _estimator(self) -> Any:
        return self._default_estimator() if self.estimator is None else self.estimator

    def _pool(self) -> Pool:
        """Return the members' estimators as a pool, which is rebuilt only when they or the classes change."""
        estimators, pool = [member.estimator for member in self.members_], self._asked
        if pool is None or pool.members != estimators or not np.array_equal(pool.classes, self.classes_):
            pool = self._asked = self._pool_of(estimators)
        return pool

    def _pool_of(self, estimators: list[Any]) -> Pool:
        return Pool([str(place) for place in range(len(estimators))], estimators, self.classes_)

    def _weights(self) -> Floats:
        """Return the members' weights, which sum to 1; if all are 0, they count equally."""
        return normalised(np.array([member.weight for member in self.members_], float))

    def _knowledge(self) -> Mask:
        """Mark the classes that each member was trained on, (members, classes)."""
        knows = np.ones((len(self.members_), len(self.classes_)), bool)
        for row, member in zip(knows, self.members_, strict=True):
            if len(known := member.estimator.classes_) < len(row):
                row[:] = False
                row[np.searchsorted(self.classes_, known)] = True
        return knows

    def _nameable(self, truth: Integers) -> Mask:
        """Mark the rows whose class some member knows. The others say nothing about calibration."""
        return np.asarray(self._knowledge().any(axis=0))[truth]

    def _check_count(self, name: str) -> None:
        if not isinstance(count := getattr(self, name), Integral) or count < 1:
            raise UsageError(f"{name} must be a whole number of 1 or more, but got {count!r}. Raise it.")

    def _checked_rows(self, X: Any, *, reset: bool = False) -> Any:
        """Validate rows. A data frame comes back as it is, so that a pipeline can pick its columns."""
        if hasattr(X, "columns") and len(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        plain = type(X) is np.ndarray and X.dtype.kind == "f" and X.ndim == 2 and len(X) and not reset
        if plain and X.shape[1] == self.n_features_in_ and not hasattr(self, "feature_names_in_"):
            return X  # scikit-learn's checks would take longer than the vote
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=None, ensure_all_finite=False)

    def _checked_labels(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        # scikit-learn would turn pandas' nullable integers and booleans into floats.
        labels: NDArray[Any] = np.asarray(y.to_numpy() if hasattr(y, "to_numpy") else y)
        if labels.ndim != 1 or labels.dtype.kind not in "biuU":
            labels = column_or_1d(labels, warn=True)
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        return labels

    def __sklearn_is_fitted__(self) -> bool:
        return bool(getattr(self, "n_batches_", 0))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = get_tags(self._estimator()).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = inputs.allow_nan, inputs.sparse
        return tags
