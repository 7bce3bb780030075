"""Engines from what a researcher has to hand: functions, fitted estimators and stored predictions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from metalgo.arrays import Objects, objects
from metalgo.engines import Engine, EstimatorEngine, Failure, as_engine
from metalgo.errors import UsageError
from metalgo.evaluate.labelled import AnyCases, Cases, as_cases, as_column, is_frame
from metalgo.evaluate.outputs import Classes, distinct, is_fractional, is_row

if TYPE_CHECKING:
    from metalgo.run import Batch, Run

Sources = Iterable[Any] | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Stored:
    """Repeats predictions that were made earlier, one for each item of the run, in order.

    It has `classes` if they are scores. It `is_new` if they are for other items than the labelled cases.
    """

    name: str
    outputs: Objects
    classes: Classes | None = None
    is_new: bool = False

    def __call__(self, items: Batch, run: Run) -> Objects:
        if len(run.items) != len(self.outputs):
            raise UsageError(
                f"{self.name!r} holds {len(self.outputs)} predictions for {len(run.items)} cases; "
                "give one for each case, in order."
            )
        return self.outputs[items.positions]


def as_engines(engines: Sources, cases: AnyCases) -> list[Engine]:
    """Make engines from a list, a dictionary by name, or a data frame with a column of labels for each.

    A classifier with `predict_proba` gives rows of class scores. Stored predictions hold, for each case, a
    label, a number, a row of scores in sorted class order, or the probability of the later of two classes.
    A data frame of scores may name the classes in its columns. None and NaN count as failures.

    >>> [engine.name for engine in as_engines([len, [1, 2]], [("a", 1), ("bc", 2)])]
    ['len', 'predictions']
    """
    cases = as_cases(cases)
    named = named_sources(engines)
    known = [label for _, source in named for label in _classes(source)]
    classes = distinct([*cases.truths, *known]) if known else None
    return [_engine(source, name, cases, classes) for name, source in named]


def restored(
    source: Any, name: str, classes: Sequence[Hashable] | None, columns: dict[Hashable, Any] | None
) -> Engine:
    """Make an engine that answers as one did in fitting: with scores for `classes`, from `columns`."""
    if is_stored(source):
        return replace(_stored(source, name, Cases(None, classes or ())), is_new=True)
    made = as_engine(source, name)
    if not isinstance(made, EstimatorEngine):
        return made
    if classes and not (own := _classes(made)):
        raise UsageError(f"The system needs probabilities from {name!r}; give it fitted, with predict_proba.")
    if classes and not set(own) <= set(classes):
        raise UsageError(f"The system knows the classes {classes}, and {name!r} has {own}; fit it again.")
    return replace(made, classes=tuple(classes) if classes else None, columns=columns or made.columns)


def named_sources(engines: Any) -> list[tuple[str | None, Any]]:
    """Pair each source with a name. Estimators of one class, and nameless predictions, are numbered."""
    if isinstance(engines, Mapping) or is_frame(engines):
        return [(str(name), source) for name, source in engines.items()]
    if not isinstance(engines, Iterable) or hasattr(engines, "predict"):
        raise UsageError(f"Engines come in a list or a dictionary; got {engines!r:.80}.")
    named = [(_default_name(source), source) for source in engines]
    total, seen = Counter(name for name, _ in named), Counter[str]()
    for index, (name, source) in enumerate(named):
        if name is not None and total[name] > 1:
            seen[name] += 1
            named[index] = f"{name}-{seen[name]}", source
    return named


def _default_name(source: Any) -> str | None:
    if is_stored(source):
        name = getattr(source, "name", None)
        return name if isinstance(name, str) else "predictions"
    if hasattr(source, "predict"):
        return type(source).__name__
    return "lambda" if getattr(source, "__name__", None) == "<lambda>" else None


def _engine(source: Any, name: str | None, cases: Cases, classes: Classes | None) -> Engine:
    if is_stored(source):
        return _stored(source, str(name), cases)
    made = as_engine(source, name)
    if not isinstance(made, EstimatorEngine):
        return made
    return replace(made, classes=classes if _classes(made) else None, columns=cases.columns)


def is_stored(source: Any) -> bool:
    return isinstance(source, list | tuple) or (hasattr(source, "__array__") and not callable(source))


def _classes(source: Any) -> list[Hashable]:
    """The classes that `source` gives probabilities for: none, unless it is a classifier with one output."""
    source = source.estimator if isinstance(source, EstimatorEngine) else source
    classes = list(getattr(source, "classes_", [])) if hasattr(source, "predict_proba") else []
    return [] if any(map(is_row, classes)) else classes


def _stored(source: Any, name: str, cases: Cases) -> Stored:
    outputs = as_column(source if isinstance(source, Sequence) or is_frame(source) else np.asarray(source))
    outputs, lost = outputs.copy(), np.fromiter(map(_is_missing, outputs), bool, len(outputs))
    classes = distinct(cases.truths) or ()
    if is_frame(source) and len(classes) > 1 and set(classes) <= set(source.columns):
        outputs = _by_class(source.to_numpy(float), list(source.columns))
    elif len(classes) == 2 and is_fractional(outputs[~lost]) and not is_fractional(cases.truths):
        chance = outputs[~lost].astype(float)
        if ((chance >= 0) & (chance <= 1)).all():
            outputs[~lost] = _by_class(np.column_stack([1 - chance, chance]), classes)
    outputs[lost] = Failure(name, "no stored prediction")
    has_scores = any(is_row(output) or isinstance(output, Mapping) for output in outputs[~lost][:1])
    return Stored(name, outputs, classes if has_scores and classes else None)


def _by_class(scores: Any, classes: Sequence[Hashable]) -> Objects:
    return objects(dict(zip(classes, row, strict=True)) for row in scores.tolist())


def _is_missing(output: Any) -> bool:
    if isinstance(output, np.ndarray):
        return output.dtype.kind == "f" and bool(np.isnan(output).any())
    is_nan = isinstance(output, float | np.floating) and output != output
    return bool(output is None or is_nan or type(output).__name__ == "NAType")
