"""Learn++ over several sources of data, any of which may be absent."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array, get_tags
from sklearn.utils.validation import check_is_fitted

from metalgo.arrays import Floats, Mask
from metalgo.combine.rules import probability_matrix, product_rule
from metalgo.combine.weights import smoothed_accuracy
from metalgo.ensemble.members import rows_of
from metalgo.errors import InputError, UsageError
from metalgo.stream.base import IncrementalEnsemble, Member
from metalgo.stream.new_classes import LearnNC


@dataclass(eq=False)
class Source(Member):
    """One source's ensemble. Its weight is its accuracy on the rows that it held out."""

    name: Any = field(kw_only=True)
    judged: int = 0
    errors: int = 0


@dataclass
class _Batch:
    """For each source that has rows: which they are, and their table."""

    parts: dict[Any, tuple[Mask, Any]]
    rows: int

    def __len__(self) -> int:
        return self.rows


class DataFusion(IncrementalEnsemble):
    """Data fusion (Parikh and Polikar, 2007): one `LearnNC` a source, weighted by its held-out accuracy.

    `X` is a dict from each source's name to its table, with the same rows in each. Or it is one table, and
    `sources` maps each name to a list of column names or positions (None: it is a single source). A source
    is absent from a batch if its key is left out or None, and from a row if all of its values are missing,
    or any, for an `estimator` that cannot take them. A new source may join with any batch. `max_members`
    bounds each source's ensemble; `members_` holds the sources.

    Departure: the sources' probabilities are joined by the product rule, where the paper adds their votes.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = DataFusion(members_per_batch=10, random_state=0)
    >>> model = model.fit({"sepal": X[:, :2], "petal": X[:, 2:]}, y)
    >>> model.predict({"petal": [[1.4, 0.2], [6.0, 2.3]]}).tolist()
    [0, 2]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        sources: Mapping[Any, Any] | None = None,
        members_per_batch: int = 50,
        max_members: int | None = 300,
        random_state: Any = 0,
    ) -> None:
        super().__init__(estimator, max_members=max_members, random_state=random_state)
        self.sources = sources
        self.members_per_batch = members_per_batch

    def abstains(self, X: Any) -> Mask:
        """Mark the rows that have no source that was learned. All classes are equally likely there."""
        check_is_fitted(self)
        batch = self._checked_rows(X)
        present = [batch.parts[source.name][0] for source in self.members_ if source.name in batch.parts]
        absent: Mask = ~np.any([np.zeros(len(batch), bool), *present], axis=0)
        return absent

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's likeliest class. A row that `abstains` gets the first, with a warning."""
        if count := self.abstains(X).sum():
            warnings.warn(
                f"A row needs one of the sources {[source.name for source in self.members_]}, but {count} "
                "have none, and get the first class. Find them with abstains(X).",
                stacklevel=2,
            )
        return super().predict(X)

    def _learn(self, X: _Batch, y: NDArray[Any]) -> None:
        if not X.parts:
            raise InputError("A batch needs at least one source, but all are absent. Leave the batch out.")
        # Sources learn as copies, so that a batch that one of them refuses changes none.
        sources = {source.name: source for source in self.members_}
        unseen = {}
        for name, (present, table) in X.parts.items():
            source = sources[name] = _forked(sources[name]) if name in sources else self._new_source(name)
            shares = source.estimator.partial_fit(table, y[present]).held_out_shares_
            held = ~np.isnan(shares[:, 0])
            source.judged += held.sum()
            source.errors += (
                source.estimator.classes_[shares[held].argmax(axis=1)] != y[present][held]
            ).sum()
            source.weight = smoothed_accuracy(source.errors, source.judged)
            unseen[name] = present, shares
        self.members_ = list(sources.values())
        shares = self._fused(unseen, len(y))
        if (held := shares.any(axis=1)).any():
            truth = np.searchsorted(self.classes_, y[held])
            self.temperature_ = self.temperature_.after(shares[held], truth)

    def _new_source(self, name: Any) -> Source:
        ensemble = LearnNC(
            self.estimator,
            members_per_batch=self.members_per_batch,
            max_members=self.max_members,
            random_state=int(self.generator_.integers(2**31)),
        )
        return Source(ensemble, batch=self.n_batches_, name=name)

    def _shares(self, X: _Batch) -> Floats:
        votes = {
            source.name: (part[0], source.estimator.vote_shares(part[1]))
            for source in self.members_
            if (part := X.parts.get(source.name))
        }
        return self._fused(votes, len(X))

    def _fused(self, votes: dict[Any, tuple[Mask, Floats]], rows: int) -> Floats:
        """Join the sources' shares of the vote on the rows that each has; 0 where there is none."""
        scores = np.full((len(self.members_), rows, len(self.classes_)), np.nan)
        for own, source in zip(scores, self.members_, strict=True):
            if source.name in votes:
                present, shares = votes[source.name]
                codes = np.searchsorted(self.classes_, source.estimator.classes_)
                own[np.ix_(present, codes)] = source.estimator.temperature_.apply(shares)
        matrix = probability_matrix(list(scores))
        fused = product_rule(matrix, self._weights()) * ~np.isnan(matrix).all(axis=-1)
        joined: Floats = fused / np.maximum(fused.sum(axis=1, keepdims=True), 1e-300)
        return joined

    def _prune(self) -> None:
        """Each source prunes its own members."""

    def _checked_rows(self, X: Any, *, reset: bool = False) -> _Batch:
        named = isinstance(X, Mapping) and not hasattr(X, "shape")  # a sparse matrix can be a mapping too
        tables = X if named else self._split(super()._checked_rows(_table(X), reset=reset))
        tables = {name: _table(table) for name, table in tables.items() if table is not None}
        lengths = {name: len(table) for name, table in tables.items()}
        if len(set(lengths.values())) != 1:
            raise InputError(
                f"X needs one or more sources with the same rows, but their lengths are {lengths}. "
                "Fill the rows that a source lacks with NaN."
            )
        takes_gaps, parts = _takes_gaps(self._estimator()), {}
        for name, table in tables.items():
            gaps = np.asarray(pd.isna(table))
            present = np.logical_not(gaps.all(axis=1) if takes_gaps else gaps.any(axis=1))
            if present.any():
                parts[name] = present, rows_of(table, present)
        return _Batch(parts, max(lengths.values()))

    def _split(self, X: Any) -> dict[Any, Any]:
        if self.sources is None:
            return {"all": X}
        names, tables = list(getattr(self, "feature_names_in_", ())), {}
        for name, columns in self.sources.items():
            try:
                places = [names.index(column) if isinstance(column, str) else column for column in columns]
                tables[name] = X.iloc[:, places] if hasattr(X, "iloc") else X[:, places]
            except (IndexError, TypeError, ValueError) as error:
                raise UsageError(
                    f"A source lists columns of X, but {name!r} is {columns!r}. Give names or positions."
                ) from error
        return tables

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = True, False
        return tags


def _takes_gaps(estimator: Any) -> bool:
    """A pipeline's tags never allow missing values, so an imputer in it is known by its parameter."""
    imputes = any(name.endswith("__missing_values") for name in estimator.get_params())
    return imputes or bool(get_tags(estimator).input_tags.allow_nan)


def _table(X: Any) -> Any:
    return X if hasattr(X, "columns") else check_array(X, dtype=None, ensure_all_finite=False)


def _forked(source: Source) -> Source:
    """Return a source that can learn on while the original stays as it is."""
    twin = copy.copy(source)
    twin.estimator = copy.copy(source.estimator)
    twin.estimator.members_ = list(source.estimator.members_)
    return twin
