"""A folder that keeps fitted models and their predictions, across runs and users."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.architect.profile import Profile
from metalgo.arrays import Floats, Integers, Mask
from metalgo.ensemble.conversion import flattened
from metalgo.ensemble.members import in_bag
from metalgo.ensemble.portable import PortableModel, portable
from metalgo.ensemble.trees import Trees
from metalgo.ensemble.vote_cache import VoteCache
from metalgo.errors import UsageError
from metalgo.files import StrPath
from metalgo.storage.field_types import check_fields
from metalgo.storage.values import fingerprint

_MODEL_APP = "stored model"


@dataclass(frozen=True, eq=False)
class StoredModel:
    """A model, and what it learned from. Its members are its trees, or else itself.

    The names of these fields are part of the format.
    """

    model: PortableModel
    columns: Sequence[str] | None
    row_keys: Integers  # (distinct training rows,) in order
    drawn: Integers  # (distinct training rows, members), as packed bits: who learned from which

    def __post_init__(self) -> None:
        if self.row_keys.ndim != 1 or self.drawn.shape != (len(self.row_keys), -(-len(self) // 8)):
            raise ValueError(f"its record of who learned from which row has the shape {self.drawn.shape}")

    @classmethod
    def of(cls, classifier: Any, X: ArrayLike) -> StoredModel:
        """Convert a fitted classifier, given the rows that it was fitted on, in the same order."""
        names = getattr(classifier, "feature_names_in_", getattr(X, "columns", None))
        columns = [*names] if names is not None and all(isinstance(name, str) for name in names) else None
        check_names(X, columns)
        model, keys = portable(classifier, X), row_keys(np.asarray(X, float))
        *_, last = flattened(classifier)
        drawn: Mask | None = np.ones((len(keys), 1), bool)
        if isinstance(model.classifier, Trees) and hasattr(last, "estimators_"):
            drawn = in_bag(last, len(keys))
        elif isinstance(model.classifier, Trees):
            drawn = np.ones((len(keys), len(model.classifier)), bool)
        if drawn is None:
            raise UsageError(f"Give all the rows that the model was fitted on; got only {len(keys)}.")
        order = np.argsort(keys)
        distinct, starts = np.unique(keys[order], return_index=True)
        return cls(
            model, columns, distinct, np.packbits(np.logical_or.reduceat(drawn[order], starts), axis=1)
        )

    def __len__(self) -> int:
        return len(self.model.classifier) if isinstance(self.model.classifier, Trees) else 1

    def learned(self, keys: Integers) -> Mask:
        """Mark the (rows, members) where the member was fitted on an equal row. See `row_keys`."""
        places = np.searchsorted(self.row_keys, keys).clip(max=len(self.row_keys) - 1)
        drawn = np.unpackbits(self.drawn[places], axis=1, count=len(self)).astype(bool)
        learned: Mask = drawn & (self.row_keys[places] == keys)[:, None]
        return learned

    def check_fits_with(self, other: StoredModel, name: str) -> None:
        """Refuse this model, called `name`, if it has other columns or another kind of label."""
        if (own := self._layout()) != (expected := other._layout()):
            raise UsageError(
                f"The models of a store share their columns and kind of label, here {expected}; "
                f"{name} has {own}. Keep it in another folder."
            )

    def check_takes(self, X: Any) -> None:
        """Refuse a table of other columns."""
        check_names(X, self.columns)
        if np.shape(X)[1:] != (self.model.n_features_in_,):
            raise UsageError(f"The stored models take {self._layout()}; got a table of shape {np.shape(X)}.")

    def _layout(self) -> str:
        columns = self.columns or f"{self.model.n_features_in_} unnamed columns"
        return f"{columns} with {'text' if isinstance(self.model.labels[0], str) else 'numeric'} labels"


class ModelStore:
    """Keeps classifiers of the same columns in `folder`, for `Conserved` to choose from.

    Each is one profile file, named by its content and written atomically, so processes and users may add at
    the same time, and a model that is added twice is kept once. To drop one, delete its file. Cached
    predictions take up to `cache_bytes`; those that were used longest ago make room.

    >>> import tempfile
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X = [[0], [1]]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     store = ModelStore(folder)
    ...     name = store.add(DecisionTreeClassifier().fit(X, ["no", "yes"]), X)
    ...     len(store), store.predictions(name, [[5]]).tolist()
    (1, [['yes']])
    """

    def __init__(self, folder: StrPath, *, cache_bytes: int = 2**28) -> None:
        self.folder = Path(folder)
        self._cache = VoteCache(self.folder / "predictions", cache_bytes)

    def __repr__(self) -> str:
        return f"ModelStore({str(self.folder)!r})"

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(path.stem for path in self.folder.glob("[!.]*.model")))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> StoredModel:
        settings = Profile.load(path := self._path(name), app=_MODEL_APP).settings
        try:
            check_fields(StoredModel, settings)
            return StoredModel(**settings)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise UsageError(f"{path} is damaged ({error}). Delete it.") from error

    def add(self, classifier: Any, X: ArrayLike) -> str:
        """Keep a fitted classifier, and return its name. `X` is the table that it was fitted on, as it was.

        A hash of each row is kept, so that no member is ever judged on a row that it learned from.
        """
        stored = StoredModel.of(classifier, X)
        if (first := next(iter(self), None)) is not None:
            stored.check_fits_with(self[first], "the new one")
        if not (path := self._path(name := fingerprint(stored.model))).exists():
            Profile({}, _MODEL_APP, vars(stored)).save(path)
        return name

    def predictions(self, name: str, X: ArrayLike) -> NDArray[Any]:
        """Return the label that each member of a model gives each row, (rows, members)."""
        (stored := self[name]).check_takes(X)
        return stored.model.classes_[self.votes(name, stored.model, np.asarray(X, float))]

    def votes(self, name: str, model: PortableModel, table: Floats) -> Integers:
        """Return `model.member_votes(table)`, from the cache if the model of this name has met these rows."""
        key, kind = (
            f"{name}-{fingerprint(np.ascontiguousarray(table))}",
            np.min_scalar_type(len(model.labels)),
        )
        return self._cache.votes(key, lambda: model.member_votes(table).astype(kind))

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.model"


def row_keys(table: Floats) -> Integers:
    """Hash each row to 64 bits. It is rounded to float32 first, so that a copy in either type matches."""
    rows = np.ascontiguousarray(np.where(np.isnan(table), np.inf, table + 0.0), "<f4")  # -0.0 becomes 0.0
    return np.frombuffer(
        b"".join(hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in rows), "<u8"
    )


def check_names(X: Any, columns: Sequence[str] | None) -> None:
    """Refuse a data frame whose columns are not `columns`, if those are known."""
    if columns and hasattr(X, "columns") and [*X.columns] != columns:
        raise UsageError(f"The model takes the columns {columns}, in that order; got {[*X.columns]}.")
