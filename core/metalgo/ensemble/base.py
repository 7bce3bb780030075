"""What every estimator over a pool shares."""

import copy
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier, is_regressor
from sklearn.ensemble import BaggingClassifier, RandomForestRegressor
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metalgo.arrays import Floats
from metalgo.ensemble.members import is_fitted, is_single, named_members
from metalgo.ensemble.pool import Pool
from metalgo.errors import InputError, UsageError


class ClassifiesByScores(ClassifierMixin):  # type: ignore[misc]
    """A classifier whose `predict` follows from its `predict_proba`."""

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class of highest score; of equals, the first in `classes_`."""
        best = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels


class PoolEstimator(BaseEstimator):  # type: ignore[misc]
    """Base of the estimators whose first parameter is `pool`.

    `clone` keeps fitted members, so cross-validation and grid search work with a fitted pool. The
    parameters of an unfitted member are reached as `name__parameter`, and `name` replaces the member.

    A subclass calls `_check_training` in `fit`, `_check_rows` when it predicts, and reads `_pool()`.
    """

    # Under metadata routing, groups that are given to an outer search must reach the inner splits too.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    pool: Any

    def _default_pool(self) -> Any:
        seed = getattr(self, "random_state", 0)
        if isinstance(self, RegressorMixin):  # not by the tags, which depend on this pool
            return RandomForestRegressor(random_state=seed)
        return BaggingClassifier(n_estimators=100, random_state=seed)

    def _pool(self) -> Any:
        """Return the `pool` parameter, or the default in place of None."""
        if isinstance(self.pool, Pool):
            return list(zip(self.pool.names, self.pool.members, strict=True))
        return self._default_pool() if self.pool is None else self.pool

    def _check_training(
        self, X: Any, y: Any, sample_weight: Any = None
    ) -> tuple[Any, NDArray[Any], Floats | None]:
        """Validate the arguments of `fit`. Data frames and documents come back as they are."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X = self._checked(X, reset=True)
        # scikit-learn would turn pandas' nullable integers and booleans into floats.
        y = column_or_1d(y.to_numpy() if hasattr(y, "to_numpy") else y, warn=True)
        assert_all_finite(y, input_name="y")
        check_consistent_length(X, y)
        frozen = [member for _, member in self._listed() if is_fitted(member)]
        if not hasattr(X, "columns"):
            _check_same_columns(frozen)
        if is_classifier(self):
            check_classification_targets(y)
            _check_not_renumbered(frozen, y)
        elif is_regressor(self):
            y = y.astype(float)
        return X, y, None if sample_weight is None else _checked_weights(sample_weight, len(y))

    def _check_rows(self, X: Any) -> Any:
        """Validate the rows to predict."""
        plain = type(X) is np.ndarray and X.dtype.kind == "f" and X.ndim == 2 and len(X)
        if plain and X.shape[1] == vars(self).get("n_features_in_") and "feature_names_in_" not in vars(self):
            return X  # scikit-learn's checks would take longer than predicting one row does
        check_is_fitted(self)
        return self._checked(X, reset=False)

    def _checked(self, X: Any, *, reset: bool) -> Any:
        if _are_documents(X):
            if reset:
                self.__dict__.pop("n_features_in_", None)
                self.__dict__.pop("feature_names_in_", None)
            return X
        if hasattr(X, "columns") and len(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=None, ensure_all_finite=False)

    def __sklearn_clone__(self) -> Self:
        shell = copy.copy(self)
        shell.pool = None
        twin: Self = super(PoolEstimator, shell).__sklearn_clone__()
        twin.pool = _cloned(self.pool)
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        pool = self._pool()
        members = [pool] if is_single(pool) else [member for _, member in self._listed()]
        inputs = [get_tags(member).input_tags for member in members if hasattr(member, "__sklearn_tags__")]
        tags.input_tags.allow_nan = all(each.allow_nan for each in inputs)
        tags.input_tags.sparse = all(each.sparse for each in inputs)
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, and with `deep` each listed member and its own."""
        parameters: dict[str, Any] = super().get_params(deep=deep)
        for name, member in self._listed() if deep and self.pool is not None else ():
            if name not in parameters:
                parameters[name] = member
                nested = member.get_params() if hasattr(member, "get_params") else {}
                parameters |= {f"{name}__{key}": value for key, value in nested.items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters, replace members by name, or set the parameters of unfitted members."""
        self.pool = parameters.pop("pool", self.pool)
        own, members = self.get_params(deep=False), dict(self._listed())
        if swaps := {
            name: parameters.pop(name) for name in members if name in parameters and name not in own
        }:
            members |= swaps
            self.pool = members if isinstance(self.pool, Mapping) else list(members.items())
        for key in parameters:
            name, nested, _ = key.partition("__")
            owner = self.pool if name == "pool" else members.get(name)
            if nested and is_single(owner) and is_fitted(owner):
                raise UsageError(
                    f"A fitted member is never refitted, so {key!r} would have no effect. "
                    f"Pass {name!r} unfitted to tune it."
                )
        super().set_params(**parameters)
        return self

    def _listed(self) -> list[tuple[str, Any]]:
        """Return the members of a collection; a faulty one is left for `fit` to refuse."""
        try:
            return [] if is_single(pool := self._pool()) else named_members(pool)
        except (TypeError, ValueError):
            return []


def _cloned(pool: Any) -> Any:
    if isinstance(pool, Mapping):
        return {name: _cloned(member) for name, member in pool.items()}
    if type(pool) in (list, tuple):
        return type(pool)(map(_cloned, pool))
    return clone(pool, safe=False) if is_single(pool) and not is_fitted(pool) else pool


def _are_documents(X: Any) -> bool:
    flat = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    return flat and isinstance(next(iter(X), None), str | bytes | Mapping)


def _check_same_columns(members: list[Any]) -> None:
    orders = {tuple(getattr(member, "feature_names_in_", ())) for member in members} - {()}
    if len(orders) > 1:
        first, second, *_ = sorted(orders)
        raise InputError(
            f"Members that share an array must take the same columns in the same order; got {first} and "
            f"{second}. Pass a data frame, and let each member pick its columns in a pipeline."
        )


def _check_not_renumbered(members: list[Any], y: NDArray[Any]) -> None:
    """The `estimators_` of a forest or of Bagging answer 0, 1, 2 and so on, whatever the labels were."""
    known = {label for member in members for label in getattr(member, "classes_", ())}
    if y.dtype.kind not in "iuf" or known != set(range(len(known))):
        return
    if len(given := set(np.unique(y).tolist())) <= len(known) and given - known:
        raise InputError(
            f"Fitted members must use the labels of y; they know 0 to {len(known) - 1}, and y has "
            f"{sorted(given)}. To use the members of a forest or of Bagging, pass the ensemble itself."
        )


def _checked_weights(sample_weight: Any, rows: int) -> Floats:
    given = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights: Floats = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight must have shape ({rows},), but has {weights.shape}. Give one a row.")
    if weights.min() < 0 or not weights.any():
        raise InputError(
            "sample_weight must not be negative or all zero, "
            f"but runs from {weights.min():g} to {weights.max():g}. Give some rows a positive weight."
        )
    return weights
