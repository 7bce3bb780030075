"""From a `pool` argument to named, fitted members."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context, ensemble
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from metalgo.arrays import Floats, Integers, Mask
from metalgo.errors import UsageError

_ENSEMBLES = (
    ensemble.AdaBoostClassifier,
    ensemble.BaggingClassifier,
    ensemble.ExtraTreesClassifier,
    ensemble.RandomForestClassifier,
)


class Unpacked(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One fitted member of a scikit-learn ensemble, taking the whole table and giving the true labels."""

    def __init__(self, estimator: Any, columns: Integers | None, labels: NDArray[Any]) -> None:
        self.estimator = estimator
        self.columns = columns
        self.labels = labels

    @property
    def classes_(self) -> NDArray[Any]:
        return self.labels

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> "Unpacked":
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Unpacked":
        """Do nothing: the member is frozen."""
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        said = self.estimator.predict(self._own_columns(X))
        labels: NDArray[Any] = self.labels[np.searchsorted(self.estimator.classes_, said)]
        return labels

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.estimator.predict_proba(self._own_columns(X))

    def _own_columns(self, X: Any) -> Any:
        if type(X) is not np.ndarray or X.shape[1:] != (self.n_features_in_,):
            X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        return X if self.columns is None else X[:, self.columns]


def is_fitted(estimator: Any) -> bool:
    """Say whether an estimator can predict as it is. An object with no `fit` method can."""
    if not hasattr(estimator, "fit"):
        return True
    if not hasattr(estimator, "__sklearn_tags__"):
        return any(name.endswith("_") and not name.startswith("__") for name in vars(estimator))
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def is_single(pool: Any) -> bool:
    """Say whether a `pool` argument is one estimator, as opposed to a collection of them."""
    return hasattr(pool, "predict") or hasattr(pool, "fit")


def named_members(pool: Any) -> list[tuple[str, Any]]:
    """Return the (name, estimator) pairs of a `pool` argument.

    A member without a name takes its class's, numbered if need be. A fitted ensemble is unpacked; an
    unfitted one has no members yet, and comes back whole.

    >>> from sklearn.svm import SVC, LinearSVC
    >>> [name for name, _ in named_members([SVC(), LinearSVC(), SVC(C=9)])]
    ['svc-1', 'linearsvc', 'svc-2']
    """
    if is_single(pool):
        whole = pool.estimator if isinstance(pool, FrozenEstimator) else pool
        pool = _unpacked(whole) if isinstance(whole, _ENSEMBLES) and is_fitted(whole) else [pool]
    if isinstance(pool, str) or not hasattr(pool, "__len__") or not len(pool):
        raise UsageError(
            f"A pool holds at least one estimator, but got {pool!r}. Pass a list or an ensemble."
        )
    entries = pool.items() if isinstance(pool, Mapping) else pool
    pairs = [tuple(entry) if isinstance(entry, tuple | list) else (_kind(entry), entry) for entry in entries]
    for name, member in pairs:
        if isinstance(member, type) or not is_single(member):
            raise UsageError(
                f"A member is an estimator, but {name!r} is {member!r}. Pass an instance of one."
            )
    total, seen = Counter(name for name, _ in pairs), Counter[str]()
    named = []
    for name, member in pairs:
        seen[name] += 1
        named.append((f"{name}-{seen[name]}" if total[name] > 1 else str(name), member))
    return named


def fitted(member: Any, X: Any, y: Any, sample_weight: Floats | None = None) -> Any:
    """Return a fitted member as it is, or else a fitted clone of it.

    A member that takes no weights gets each row repeated in proportion to its weight.
    """
    if is_fitted(member):
        return member
    if X is None:
        raise UsageError(f"Without data every member must be fitted, but {member!r} is not. Pass X and y.")
    model = clone(member, safe=False)
    if sample_weight is None:
        model.fit(X, y)
    elif keyword := _weight_keyword(model):
        # Weights reach a pipeline's last step by its name, which routing would refuse.
        with config_context(enable_metadata_routing=False):
            model.fit(X, y, **{keyword: sample_weight})
    else:
        rows = repeated_rows(np.asarray(sample_weight))
        model.fit(rows_of(X, rows), np.asarray(y)[rows])
    return model


def all_fitted(pool: Any) -> bool:
    """Say whether every member of a `pool` argument can predict as it is."""
    return all(is_fitted(member) for _, member in named_members(pool))


def in_bag(whole: Any, rows: int) -> Mask | None:
    """Mark the (rows, members) that a forest or Bagging drew; None if it is neither, or drew further rows."""
    samples = getattr(whole, "estimators_samples_", None)
    if samples is None or max(sample.max() for sample in samples) >= rows:
        return None
    drawn = np.zeros((rows, len(samples)), bool)
    for member, sample in enumerate(samples):
        drawn[sample, member] = True
    return drawn


def row_count(X: Any) -> int:
    """Return the number of rows of an array, data frame, sparse matrix or list."""
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def rows_of(X: Any, rows: Any) -> Any:
    """Return some rows, by position, of an array, data frame, sparse matrix or list of documents."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if isinstance(X, list | tuple):
        return [X[row] for row in np.arange(len(X))[rows]]
    return X.tocsr()[rows] if sparse.issparse(X) else X[rows]


def _kind(member: Any) -> str:
    return type(member.estimator if isinstance(member, Unpacked) else member).__name__.lower()


def _unpacked(whole: Any) -> list[Unpacked]:
    subsets = getattr(whole, "estimators_features_", [None] * len(whole.estimators_))
    encoded = not isinstance(whole, ensemble.AdaBoostClassifier)
    members = []
    for estimator, columns in zip(whole.estimators_, subsets, strict=True):
        labels = whole.classes_[estimator.classes_.astype(int)] if encoded else estimator.classes_
        members.append(Unpacked(estimator, columns, labels))
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(whole, name):
                setattr(members[-1], name, getattr(whole, name))
    return members


def _weight_keyword(model: Any) -> str | None:
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return (keyword := _weight_keyword(last)) and f"{name}__{keyword}"
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else None


def repeated_rows(weights: Floats) -> Integers:
    """Return row numbers, each as often as its weight says. Unless small and whole, weights average 1."""
    if (weights % 1).any() or weights.mean() > 10:
        weights = weights / weights.mean()
    return np.repeat(np.arange(len(weights)), np.diff(np.cumsum(weights).round(), prepend=0).astype(int))
