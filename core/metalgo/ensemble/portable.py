"""A fitted classifier that a profile can hold, and that runs without scikit-learn."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metalgo.arrays import Floats, Integers
from metalgo.ensemble.portable_parts import Imputation, OnnxClassifier, OnnxTransformer
from metalgo.errors import InputError, UsageError

if TYPE_CHECKING:
    from metalgo.ensemble.trees import Trees
    from metalgo.run import Batch, Run


def portable(classifier: Any, X: ArrayLike | None = None) -> PortableModel:
    """Freeze a fitted classifier or pipeline over numeric columns into plain arrays and ONNX.

    The copy is tried on up to 400 of the rows `X`, or on random rows if there are none. It is refused if over
    0.5% of its labels differ from the classifier's, or its probabilities by over 0.005 a row on average.

    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = [[0.0], [1.0], [8.0], [9.0]]
    >>> portable(GaussianNB().fit(X, ["low", "low", "high", "high"]), X).predict([[2], [7]]).tolist()
    ['low', 'high']
    """
    from metalgo.ensemble.conversion import converted

    return classifier if isinstance(classifier, PortableModel) else converted(classifier, X)


@dataclass(frozen=True, eq=False)
class PortableModel:
    """What `portable` returns: `steps` that transform rows of `n_features_in_` numbers, and a `classifier`.

    A model that had no probabilities gives 1 to its prediction and 0 to the other classes.
    """

    labels: Sequence[Hashable]
    n_features_in_: int
    allows_missing: bool
    steps: Sequence[Imputation | OnnxTransformer]
    classifier: Trees | OnnxClassifier

    def __post_init__(self) -> None:
        if isinstance(self.classifier, OnnxClassifier):
            return
        if (count := self.classifier.shares.shape[1]) != len(self.labels):
            raise InputError(f"The trees have {count} classes for {len(self.labels)} labels. Fit them again.")

    @property
    def classes_(self) -> NDArray[Any]:
        return np.array(self.labels)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return a label for each row of `X`, which is (rows, features)."""
        return self.classes_[self.outputs(X)[0]]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return (rows, classes), in the order of `classes_`."""
        return self.outputs(X)[1]

    def outputs(self, X: ArrayLike) -> tuple[Integers, Floats]:
        """Return both at once: each prediction's position in `classes_`, and the probabilities."""
        table = self.transform(X)
        if not len(table):
            return np.empty(0, np.intp), np.empty((0, len(self.labels)))
        if isinstance(self.classifier, OnnxClassifier):
            return self.classifier(table, len(self.labels))
        scores = self.classifier.mean_scores(table)
        return scores.argmax(axis=1), scores

    def member_votes(self, X: ArrayLike) -> Integers:
        """Return positions in `classes_`, (rows, members). The members are the trees, or else the model."""
        if isinstance(self.classifier, OnnxClassifier):
            return self.outputs(X)[0][:, None]
        table = self.transform(X)
        return self.classifier.votes(table) if len(table) else np.empty((0, len(self.classifier)), np.int32)

    def transform(self, X: ArrayLike) -> Floats:
        """Check the rows, and return them as the `classifier` takes them."""
        table = np.asarray(X, float)
        if table.ndim != 2 or table.shape[1] != self.n_features_in_:
            raise InputError(f"The model takes rows of {self.n_features_in_} numbers; got {table.shape}.")
        if np.isinf(table).any():
            raise InputError("The model takes finite numbers; got infinity. Replace it, or drop the row.")
        if not self.allows_missing and np.isnan(table).any():
            raise InputError("The model takes no missing values; got NaN. Fill them, or fit with an imputer.")
        for step in self.steps if len(table) else ():
            table = step(table)
        return table

    def engine(self, name: str, classes: Sequence[Hashable] | None = None) -> PortableEngine:
        """Return an engine for patterns, whose scores follow `classes`, or else `classes_`."""
        return PortableEngine(name, self, np.asarray(self.labels if classes is None else classes).tolist())


@dataclass(frozen=True, eq=False)
class PortableEngine:
    """Turns rows of numbers into rows of scores, for `Scores(classes)`. A profile holds it whole."""

    name: str
    model: PortableModel
    classes: Sequence[Hashable]

    def __post_init__(self) -> None:
        if unknown := [label for label in self.model.labels if label not in self.classes]:
            raise UsageError(f"classes must hold every label of {self.name}; got none for {unknown}.")

    def __call__(self, items: Batch, run: Run) -> Floats:
        scores = np.zeros((len(items), len(self.classes)))
        columns = [self.classes.index(label) for label in self.model.labels]
        scores[:, columns] = self.model.predict_proba(items.values())
        return scores
