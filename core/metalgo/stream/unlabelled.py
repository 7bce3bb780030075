"""The loop that COMPOSE, FAST COMPOSE and LEVEL-IW share: label a batch, retain rows, repeat."""

from abc import ABC, abstractmethod
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from metalgo.arrays import Floats, Integers, Mask
from metalgo.errors import InputError
from metalgo.stream.fitting import seed_from
from metalgo.stream.history import NO_LABEL

MIN_ROWS_A_CLASS = 10


class Learner(Protocol):
    """A semi-supervised learner over scaled rows and class codes."""

    def adapt(self, retained: Floats, codes: Integers, batch: Floats) -> None:
        """Move to an unlabelled batch, seeded by the retained rows."""

    def predict(self, X: Floats) -> Integers:
        """Return a class code for each row."""


class UnlabelledDriftClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Learns from one labelled batch, then from its own labels for each batch that follows."""

    random_state: Any

    @abstractmethod
    def _learner(self, X: Floats, codes: Integers) -> Learner:
        """Check the options, choose those left open, and return a learner fitted to labelled rows."""

    def _retain(self, X: Floats, codes: Integers) -> Mask:
        """Choose the rows that seed the next batch."""
        return np.ones(len(X), bool)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start afresh from a labelled batch: X of shape (n_rows, n_features), y of shape (n_rows,)."""
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        if pd.isna(labels).any():
            raise InputError(
                f"the first batch needs a label for every row, but lacks {pd.isna(labels).sum()}; "
                "pass the unlabelled rows to partial_fit afterwards"
            )
        self.classes_, codes = np.unique(_plain_labels(labels), return_inverse=True)
        self._seed = seed_from(self.random_state)
        self._rows_behind_scale = 0
        self._waiting, self._waiting_codes = rows[:0], codes[:0]
        self._retained: Floats = rows[:0]
        self._retained_codes: Integers = codes[:0]
        self._restart(rows, codes)
        self.labels_ = self.classes_[codes]
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike | None = None, classes: ArrayLike | None = None) -> Self:
        """Follow the drift to the batch X, and leave its labels in `labels_`.

        The first batch needs labels. Later, `y` may be left out, or hold None or NaN for the rows
        without one; labels that are given are kept, and may name new classes, so `classes` is unused.
        Batches of under ten rows a class are labelled at once, and learnt from when that many have come.
        """
        if not hasattr(self, "learner_"):
            if y is None:
                raise InputError("the first batch needs labels, but y is None; call fit(X, y) first")
            return self.fit(X, y)
        batch = validate_data(self, X, dtype=np.float64, reset=False)
        given = np.full(len(batch), NO_LABEL) if y is None else self._encode(y, batch)
        rows, known = np.vstack([self._waiting, batch]), np.hstack([self._waiting_codes, given])
        if len(rows) < MIN_ROWS_A_CLASS * len(self.classes_):
            self._waiting, self._waiting_codes = rows, known
            codes = np.where(given == NO_LABEL, self.learner_.predict(self._scaled(batch)), given)
        else:
            codes = self._learn(rows, known)[-len(batch) :]
            self._waiting, self._waiting_codes = rows[:0], known[:0]
        self.labels_ = self.classes_[codes]
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Label rows as of the latest batch, and change no state."""
        check_is_fitted(self, "learner_")
        rows = self._scaled(validate_data(self, X, dtype=np.float64, reset=False))
        return np.asarray(self.classes_[self.learner_.predict(rows)])

    def _scaled(self, rows: Floats) -> Floats:
        return np.asarray((rows - self.offset_) / self.scale_)

    def _learn(self, rows: Floats, given: Integers) -> Integers:
        known = given != NO_LABEL
        if known.all():
            self._restart(rows, given)
            return given
        codes = self._follow(rows)
        # A class whose labelled rows are mostly missed has been lost, or is new.
        if (2 * np.bincount(given[known], codes[known] == given[known]) < np.bincount(given[known])).any():
            self._restart(rows[known], given[known])
            codes = self._follow(rows)
        codes = np.where(known, given, codes)
        self._remember(rows, codes)
        return codes

    def _follow(self, rows: Floats) -> Integers:
        batch = self._scaled(rows)
        self.learner_.adapt(self._scaled(self._retained), self._retained_codes, batch)
        return self.learner_.predict(batch)

    def _restart(self, rows: Floats, codes: Integers) -> None:
        seeds, seed_codes = self._with_scarce_classes(rows, codes)
        if len(seeds) >= self._rows_behind_scale:  # a tiny first batch must not fix the scale for good
            self.offset_, self.scale_ = seeds.mean(axis=0), _spread_within_classes(seeds, seed_codes)
            self._rows_behind_scale = len(seeds)
        self.learner_: Learner = self._learner(self._scaled(seeds), seed_codes)
        self._remember(rows, codes)

    def _remember(self, rows: Floats, codes: Integers) -> None:
        kept = self._retain(self._scaled(rows), codes)
        self._retained, self._retained_codes = self._with_scarce_classes(rows[kept], codes[kept])

    def _with_scarce_classes(self, rows: Floats, codes: Integers) -> tuple[Floats, Integers]:
        """Add the retained rows of the classes that have all but vanished, so that they can return."""
        scarce = np.flatnonzero(np.bincount(codes, minlength=len(self.classes_)) < 3)
        kept = np.isin(self._retained_codes, scarce)
        # Topping up only what is missing keeps a class that stays rare from piling up.
        for code in np.intersect1d(scarce, codes):
            kept[np.flatnonzero(self._retained_codes == code)[:-MIN_ROWS_A_CLASS]] = False
        return np.vstack([self._retained[kept], rows]), np.hstack([self._retained_codes[kept], codes])

    def _encode(self, y: ArrayLike, batch: Floats) -> Integers:
        """Return the code of each label, and make room for new classes."""
        labels = column_or_1d(np.asarray(y, dtype=object), warn=True)
        check_consistent_length(batch, labels)
        known = ~pd.isna(labels)
        codes = np.full(len(batch), NO_LABEL)
        if known.any():
            present = _plain_labels(labels[known])
            if not np.isin(present, self.classes_).all():
                self._add_classes(present)
            codes[known] = np.searchsorted(self.classes_, present)
        return codes

    def _add_classes(self, labels: NDArray[Any]) -> None:
        classes = unique_labels(self.classes_, labels)
        recoded = np.append(np.searchsorted(classes, self.classes_), NO_LABEL)
        self.classes_ = classes.astype(self.classes_.dtype) if classes.dtype.kind == "f" else classes
        self._retained_codes, self._waiting_codes = (
            recoded[self._retained_codes],
            recoded[self._waiting_codes],
        )
        self.learner_ = self._learner(self._scaled(self._retained), self._retained_codes)


def _plain_labels(labels: NDArray[Any]) -> NDArray[Any]:
    """Unbox numbers held as objects, as they are beside None, and refuse a continuous target."""
    if labels.dtype == object and not isinstance(labels[0], str):
        labels = np.array(labels.tolist())
    check_classification_targets(labels)
    return labels


def _spread_within_classes(X: Floats, codes: Integers) -> Floats:
    """Return each feature's pooled standard deviation; infinite, so ignored, if the feature is constant."""
    offsets = np.vstack([X[codes == code] - X[codes == code].mean(axis=0) for code in np.unique(codes)])
    spread = np.maximum(offsets.std(axis=0), 0.05 * X.std(axis=0))
    return np.where(np.ptp(X, axis=0) > 0, spread, np.inf)
