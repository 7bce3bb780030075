"""A classifier made from the models that earlier runs left in a store."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metalgo.arrays import Floats, Integers
from metalgo.combine.tally import class_shares
from metalgo.ensemble.base import ClassifiesByScores
from metalgo.ensemble.portable import PortableModel
from metalgo.ensemble.selections import LEARNED, SELECTIONS, generator, member_count, select
from metalgo.ensemble.store import ModelStore, StoredModel, check_names, row_keys
from metalgo.ensemble.trees import Trees
from metalgo.errors import UsageError

_METHODS = ("jungle", "super-ensemble", *SELECTIONS)
_JUDGED_ROWS = 5000  # a sample of this many bounds the time and memory of choosing among 10,000 members
_BLOCK = 4096  # rows whose votes are held at a time


class Voters(NamedTuple):
    """What is kept of one model: its members, with a weight each, or without `weights` its own one vote."""

    model: PortableModel
    weights: Integers | None

    def counts(self, table: Floats) -> Floats:
        """Return the votes for each of the model's classes, (rows, classes)."""
        classes = len(self.model.labels)
        if self.weights is None:
            return np.eye(classes)[self.model.outputs(table)[0]]
        votes = self.model.member_votes(table)
        shares = class_shares(votes, np.broadcast_to(self.weights, votes.shape), classes)
        counts: Floats = np.rint(shares * self.weights.sum())  # whole numbers, so that a tie is exact
        return counts


class Conserved(ClassifiesByScores, BaseEstimator):  # type: ignore[misc]
    """A plurality vote of the models in a `ModelStore`, or of some of them (Sipper and Moore, 2021).

    A forest's members are its trees; any other model is one member. `method` is "jungle" (every member),
    "super-ensemble" (one vote for each whole model), or one that picks `size` members (a number, or a
    share): "accuracy" (order-based), "diversity", "clustering" or "lexigarden".

    Members are judged on up to 5,000 of the rows given to `fit`, by plain accuracy, and only on those that
    they did not learn from; one with no such row is left out. `held_out=False` judges on all, as the paper
    does. An unfitted `estimator` is fitted on the rows and joins in, but is not stored; with no `store` it
    defaults to a forest. The fitted classifier no longer needs the folder.

    `predict_proba` gives shares of the vote, and a tie goes to the first of `classes_`.

    >>> import tempfile
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for seed in range(3):
    ...         _ = ModelStore(folder).add(RandomForestClassifier(10, random_state=seed).fit(X, y), X)
    ...     jungle = Conserved(folder).fit(X, y)
    >>> jungle.n_members_, jungle.predict(X[:1]).tolist()
    (30, [0])
    """

    def __init__(
        self,
        store: Any = None,
        *,
        method: str = "jungle",
        size: float = 300,
        held_out: bool = True,
        estimator: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.store = store
        self.method = method
        self.size = size
        self.held_out = held_out
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Choose among the models that are in the store now."""
        if self.method not in _METHODS:
            raise UsageError(f"method is one of {', '.join(_METHODS)}; got {self.method!r}.")
        member_count(self.size, 1)
        table, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        models = dict(self._models(X if hasattr(X, "columns") else table, y))
        labels = [stored.model.classes_ for stored in models.values()]
        if isinstance(y[0], str) != isinstance(labels[0][0], str):
            raise UsageError(
                f"y must have labels like the models', {labels[0].tolist()}; got {y[:1].tolist()}."
            )
        self.classes_ = np.unique(np.concatenate([y, *labels]))
        self.columns_ = next(iter(models.values())).columns
        if self.method == "super-ensemble":
            self.voters_ = [Voters(stored.model, None) for stored in models.values()]
        else:
            ends = np.cumsum([len(stored) for stored in models.values()])
            picks = np.arange(ends[-1]) if self.method == "jungle" else self._picks(models, table, y)
            weights = np.split(np.bincount(picks, minlength=ends[-1]), ends[:-1])
            pairs = zip(models.values(), weights, strict=True)
            self.voters_ = [_kept(stored.model, own) for stored, own in pairs if own.any()]
        self.n_members_ = sum(1 if weights is None else len(weights) for _, weights in self.voters_)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the vote, (rows, classes)."""
        check_is_fitted(self)
        check_names(X, self.columns_)
        table = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        counts = np.zeros((len(table), len(self.classes_)))
        for voters in self.voters_:
            columns = np.searchsorted(self.classes_, voters.model.classes_)
            for start in range(0, len(table), _BLOCK):
                counts[start : start + _BLOCK, columns] += voters.counts(table[start : start + _BLOCK])
        shares: Floats = counts / counts.sum(axis=1, keepdims=True)
        return shares

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.estimator is None or get_tags(self.estimator).input_tags.allow_nan
        return tags

    def _store(self) -> ModelStore:
        return self.store if isinstance(self.store, ModelStore) else ModelStore(self.store)

    def _models(self, X: Any, y: NDArray[Any]) -> Iterator[tuple[str, StoredModel]]:
        """Yield the stored models by name, and this run's own with no name."""
        first = None
        for name in () if self.store is None else self._store():
            stored = self._store()[name]
            stored.check_fits_with(first := first or stored, f"{name}.model")
            stored.check_takes(X)
            yield name, stored if self.method == "super-ensemble" else _votes_only(stored)
        if self.estimator is not None or self.store is None:
            default = RandomForestClassifier(random_state=self.random_state)
            own = clone(default if self.estimator is None else self.estimator).fit(X, y)
            yield "", StoredModel.of(own, X)
        elif first is None:
            raise UsageError(f"A store needs at least one model; {self._store().folder} has none. Add some.")

    def _picks(self, models: dict[str, StoredModel], table: Floats, y: NDArray[Any]) -> Integers:
        rng = generator(self.random_state)
        rows = np.sort(rng.permutation(len(y))[:_JUDGED_ROWS])
        table, keys, blocks = table[rows], row_keys(table[rows]), []
        for name, stored in models.items():
            own = self._store().votes(name, stored.model, table) if name else stored.model.member_votes(table)
            codes = np.searchsorted(self.classes_, stored.model.classes_)
            blocks.append(codes.astype(np.min_scalar_type(-len(self.classes_)))[own])
            if self.held_out:
                blocks[-1][stored.learned(keys)] = LEARNED
        votes, truth = np.hstack(blocks), np.searchsorted(self.classes_, y[rows])
        return select(self.method, votes, truth, member_count(self.size, votes.shape[1]), rng)


def _votes_only(stored: StoredModel) -> StoredModel:
    """Drop the leaves' probabilities, which are most of a forest's memory and play no part in a vote."""
    if not isinstance(trees := stored.model.classifier, Trees):
        return stored
    lean = replace(trees, shares=np.broadcast_to(np.float32(0), trees.shares.shape))
    return replace(stored, model=replace(stored.model, classifier=lean))


def _kept(model: PortableModel, weights: Integers) -> Voters:
    if isinstance(model.classifier, Trees) and not weights.all():
        model = replace(model, classifier=model.classifier[weights > 0])
    return Voters(model, weights[weights > 0])
