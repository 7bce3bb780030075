"""Test-then-train evaluation: each batch is predicted before its labels are seen."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from inspect import signature
from numbers import Integral
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

from metalgo.arrays import Integers, objects
from metalgo.errors import InputError, UsageError
from metalgo.stream.hellinger import HellingerDetector
from metalgo.stream.history import LAST_LABEL, NEWEST_MEMBER, NO_LABEL, History
from metalgo.tasks.labels import encode


def prequential(
    learners: Any,
    X: Any,
    y: Any,
    *,
    batch_size: int,
    withhold_labels: bool = False,
    member: Any = None,
    detector: Any = None,
    mapper: Callable[..., Iterable[Any]] = map,
) -> History:
    """Predict each batch of a stream, then learn from it (Dawid, 1984), beside two baselines.

    `newest-member` is the base classifier fitted on the last labelled batch alone. `last-label` repeats the
    label of the row before, and so assumes that labels arrive at once. Testing starts after the first batch
    that has a label.

    Parameters
    ----------
    learners
        An estimator with `partial_fit`, or several by name. Unfitted copies are trained.
    X
        (rows, features), an array or a data frame, oldest row first.
    y
        (rows,) labels. A row whose label is None or NaN is neither scored nor learned from.
    batch_size
        Rows in a batch. The last batch may be shorter.
    withhold_labels
        Use the labels after the first batch for scoring alone. A learner whose `partial_fit` needs no `y`
        follows the stream without them; the rest stand still.
    member
        The base classifier. By default the first learner's `estimator` or, without one, that learner itself;
        for a learner that needs no labels, the nearest neighbour.
    detector
        Has `update(X) -> bool`, and is copied. By default a `HellingerDetector`.
    mapper
        A `map`, such as a process pool's, that runs the learners.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(1000, 1))
    >>> y = (X[:, 0] > 0) == (np.arange(1000) < 500)  # the classes swap half-way
    >>> history = prequential(GaussianNB(), X, y, batch_size=100)
    >>> list(history), history.best().name
    (['GaussianNB', 'newest-member', 'last-label'], 'newest-member')
    """
    named = _named(learners)
    stream = _Stream.read(X, y, batch_size, withhold_labels)
    models = {name: clone(learner, safe=False) for name, learner in named.items()}
    models[NEWEST_MEMBER] = _NewestMember(
        _member_of(next(iter(named.values()))) if member is None else member
    )
    outcomes = dict(zip(models, mapper(stream.follow, models.values()), strict=True))
    outcomes[LAST_LABEL] = stream.last_labels(), 0.0
    return History.of(outcomes, stream.codes, stream.classes, stream.tested, stream.alarms(detector))


def _named(learners: Any) -> dict[str, Any]:
    named = dict(learners) if isinstance(learners, Mapping) else {type(learners).__name__: learners}
    if not named or {NEWEST_MEMBER, LAST_LABEL} & set(named):
        raise UsageError(f"Give one or more learners, not named as a baseline is; got {list(named)}.")
    for name, learner in named.items():
        if not hasattr(learner, "partial_fit"):
            raise UsageError(f"A learner needs partial_fit, and {name} has none; wrap it in LearnNSE.")
    return named


@dataclass(frozen=True, eq=False, repr=False)
class _Stream:
    """`codes` number the `classes`. `batches` start with the first that has a label."""

    features: Any
    codes: Integers
    classes: Any
    batches: Sequence[range]
    withholds: bool

    @classmethod
    def read(cls, X: Any, y: Any, batch_size: int, withholds: bool) -> "_Stream":
        features, labels = X if isinstance(X, pd.DataFrame) else np.asarray(X), objects(y)
        if not isinstance(batch_size, Integral) or batch_size < 1:
            raise UsageError(f"The batch size is a whole number of rows, 1 or more; got {batch_size!r}.")
        if features.ndim != 2 or len(features) != len(labels):
            raise InputError(f"X needs a row for each of the {len(labels):,} labels; got {features.shape}.")
        codes, labelled = np.full(len(labels), NO_LABEL), np.flatnonzero(~pd.isna(labels))
        codes[labelled], classes = encode(labels[labelled])
        if len(np.unique(labelled // batch_size)) < 2:
            raise InputError(
                f"Testing needs labels in two batches; got {len(labelled):,} labelled rows of "
                f"{len(labels):,}, in batches of {batch_size:,}. Use smaller batches, or label more rows."
            )
        starts = range(labelled[0] - labelled[0] % batch_size, len(labels), batch_size)
        batches = [range(start, min(start + batch_size, len(labels))) for start in starts]
        return cls(features, codes, np.array(classes.tolist()), batches, withholds)

    @property
    def tested(self) -> Sequence[range]:
        return self.batches[1:]

    def follow(self, model: Any) -> tuple[Integers, float]:
        """Return the class that the model gave each row, and the seconds that it took, learning included."""
        answers, started = [], perf_counter()
        follows_alone = self.withholds and not _needs_labels(model)
        declared = {"classes": self.classes} if _needs_classes(model) else {}
        self._teach(model, self.batches[0], declared)
        for batch in self.tested:
            rows = self._rows(np.arange(batch.start, batch.stop))
            if follows_alone:
                model.partial_fit(rows)
            answers.append(np.array(model.labels_ if follows_alone else model.predict(rows)))
            if not self.withholds and batch is not self.batches[-1]:
                self._teach(model, batch, declared)
        said = np.full(len(self.codes), NO_LABEL)
        said[self.tested[0].start :] = pd.Index(self.classes).get_indexer(pd.Index(np.concatenate(answers)))
        return said, perf_counter() - started

    def last_labels(self) -> Integers:
        rows = np.arange(len(self.codes))
        is_given = (self.codes != NO_LABEL) & (rows < (self.batches[0].stop if self.withholds else len(rows)))
        latest = np.maximum.accumulate(np.where(is_given, rows, 0))
        return np.append(NO_LABEL, self.codes[latest[:-1]])

    def alarms(self, detector: Any) -> list[int]:
        """The first row of each batch that raises one. The default watches the numeric columns."""
        features = self.features
        if detector is None:
            features = pd.DataFrame(features).infer_objects().select_dtypes(["number", "bool"])
            features = features.to_numpy(float, na_value=np.nan)
            if not features.shape[1]:
                return []
        watcher = HellingerDetector() if detector is None else deepcopy(detector)
        return [batch.start for batch in self.batches if watcher.update(features[batch.start : batch.stop])]

    def _teach(self, model: Any, batch: range, declared: dict[str, Any]) -> None:
        rows = batch.start + np.flatnonzero(self.codes[batch.start : batch.stop] != NO_LABEL)
        if len(rows):
            model.partial_fit(self._rows(rows), self.classes[self.codes[rows]], **declared)

    def _rows(self, rows: Integers) -> Any:
        return self.features.take(rows, axis=0)


def _member_of(learner: Any) -> Any:
    if (estimator := getattr(learner, "estimator", None)) is not None:
        return estimator
    return learner if _needs_labels(learner) else KNeighborsClassifier(1)


def _needs_labels(model: Any) -> bool:
    _, labels, *_ = signature(model.partial_fit).parameters.values()
    return labels.default is not None


def _needs_classes(model: Any) -> bool:
    """scikit-learn's learners must be told of every class in advance. Ours meet them as they come."""
    is_ours = type(model).__module__.startswith("metalgo.")
    return not is_ours and "classes" in signature(model.partial_fit).parameters


class _NewestMember:
    """Forgets everything at each batch."""

    def __init__(self, member: Any) -> None:
        self.member = member

    def partial_fit(self, X: Any, y: Any) -> None:
        self.fitted = clone(self.member, safe=False) if len(set(y)) > 1 else DummyClassifier()
        (getattr(self.fitted, "fit", None) or self.fitted.partial_fit)(X, y)

    def predict(self, X: Any) -> Any:
        return self.fitted.predict(X)
