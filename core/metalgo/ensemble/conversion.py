"""From a fitted scikit-learn classifier to a `PortableModel`, checked against the original."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from metalgo.arrays import Floats
from metalgo.ensemble.portable import PortableModel
from metalgo.ensemble.portable_parts import Imputation, OnnxClassifier, OnnxTransformer
from metalgo.ensemble.trees import Trees
from metalgo.errors import UsageError
from metalgo.storage.onnx_graphs import checked_model

T = TypeVar("T")

_CHECKED_ROWS = 400
_TOLERANCE = 0.005  # rounding at a threshold, or a tie among neighbours, may turn a few rows
_TREES = (DecisionTreeClassifier, ExtraTreeClassifier)
_OPSETS = {"": 18, "ai.onnx.ml": 3}


def converted(classifier: Any, X: ArrayLike | None) -> PortableModel:
    """Do the work of `portable`, which is kept apart so that prediction imports no scikit-learn."""
    *transformers, last = flattened(classifier)
    if not (hasattr(last, "classes_") and is_classifier(last) and isinstance(last.classes_, np.ndarray)):
        raise UsageError(f"Give a fitted scikit-learn classifier of one target; got {classifier!r}.")
    labels = last.classes_.tolist()
    if not all(isinstance(label, str | int | float) for label in labels) or last.classes_.dtype.kind in "mM":
        raise UsageError(f"Stored labels are text, numbers or booleans; got {last.classes_[0]!r}.")
    rows = table = _sample(X, classifier.n_features_in_)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the converter's own, and that the rows have no column names
        steps = []
        for transformer in transformers:
            steps.append(_step(transformer, table))
            table = steps[-1](table)
        final = _classifier(last, table)
        model = PortableModel(labels, rows.shape[1], _allows_missing(classifier, rows), steps, final)
        _check(model, classifier, rows)
    return model


def flattened(estimator: Any) -> Iterator[Any]:
    """Yield the steps that rows go through, looking inside pipelines, searches and frozen estimators."""
    if isinstance(estimator, FrozenEstimator):
        yield from flattened(estimator.estimator)
    elif hasattr(estimator, "best_estimator_"):
        yield from flattened(estimator.best_estimator_)
    elif isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            if step not in (None, "passthrough"):
                yield from flattened(step)
    else:
        yield estimator


def _sample(X: ArrayLike | None, width: int) -> Floats:
    rng = np.random.default_rng(0)
    if X is None:
        return rng.normal(size=(_CHECKED_ROWS, width))
    try:
        table = np.asarray(X, float)
    except (TypeError, ValueError) as error:
        raise UsageError(f"A portable model takes a dense table of numbers ({error}); encode it.") from error
    if table.ndim != 2 or not len(table) or table.shape[1] != width:
        raise UsageError(f"Give some rows of the model's {width} columns; got the shape {table.shape}.")
    return table[rng.permutation(len(table))[:_CHECKED_ROWS]]


def _step(transformer: Any, table: Floats) -> Imputation | OnnxTransformer:
    if type(transformer) is SimpleImputer and str(transformer.missing_values) == "nan":
        fills = transformer.statistics_.astype(float)
        flagged = transformer.indicator_.features_ if transformer.add_indicator else np.empty(0, int)
        return Imputation(fills, np.flatnonzero(~np.isnan(fills)), flagged)
    return _through_onnx(transformer, table, OnnxTransformer, lambda step: step(table[:2]))


def _classifier(estimator: Any, table: Floats) -> Trees | OnnxClassifier:
    if (trees := _trees(estimator)) is not None:
        return trees
    if type(estimator) is LinearDiscriminantAnalysis:  # the converter gets its two-class probabilities wrong
        twin = LogisticRegression()
        twin.coef_, twin.intercept_ = estimator.coef_, estimator.intercept_
    else:
        twin = copy.copy(estimator)
    twin.classes_ = np.arange(len(estimator.classes_))
    return _through_onnx(
        twin,
        table,
        lambda onnx, precision: OnnxClassifier(onnx, precision, hasattr(estimator, "predict_proba")),
        lambda classifier: classifier(table[:2], len(twin.classes_)),
    )


def _trees(estimator: Any) -> Trees | None:
    codes = np.arange(len(estimator.classes_))
    if type(estimator) in _TREES:
        return Trees.of([estimator])
    if type(estimator) in (RandomForestClassifier, ExtraTreesClassifier):
        return Trees.of(estimator.estimators_, classes=codes)
    if type(estimator) is BaggingClassifier and type(estimator.estimator_) in _TREES:
        return Trees.of(estimator.estimators_, estimator.estimators_features_, classes=codes)
    return None


def _through_onnx(
    estimator: Any, table: Floats, make: Callable[[bytes, str], T], run: Callable[[T], Any]
) -> T:
    """Convert in double precision where the converter and the runtime both have it, and else in single."""
    from skl2onnx import to_onnx

    name = type(estimator).__name__
    for precision in ("float64", "float32"):
        for options in ({"zipmap": False}, None) if is_classifier(estimator) else (None,):
            try:
                graph = to_onnx(
                    estimator, table[:1].astype(precision), name, target_opset=_OPSETS, options=options
                )
                run(stage := make(checked_model(_serialised(graph)), precision))
            except Exception as error:  # the two libraries raise errors of many unrelated types
                cause = error.__cause__ or error
            else:
                return stage
    raise UsageError(
        f"{name} has no working ONNX form ({str(cause).splitlines()[0][:200]}). Use another model."
    ) from cause


def _serialised(model: Any) -> bytes:
    """Make equal models equal files: the converter numbers some names by how often it has run."""
    model.opset_import.sort(key=lambda opset: opset.domain)
    _rename(model.graph, {"X": "X", "": ""})
    return bytes(model.SerializeToString())


def _rename(graph: Any, names: dict[str, str]) -> None:
    def renamed(name: str) -> str:
        return names.setdefault(name, f"v{len(names)}")

    graph.name = "graph"
    for node in graph.node:
        node.name = ""
        node.input[:], node.output[:] = [*map(renamed, node.input)], [*map(renamed, node.output)]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _rename(attribute.g, names)
    for value in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        value.name = renamed(value.name)


def _allows_missing(classifier: Any, rows: Floats) -> bool:
    try:
        classifier.predict(_as_fitted(classifier, np.full_like(rows[:1], np.nan)))
    except ValueError:
        return False
    return True


def _as_fitted(classifier: Any, rows: Floats) -> Any:
    if not hasattr(classifier, "feature_names_in_"):
        return rows
    import pandas as pd

    return pd.DataFrame(rows, columns=classifier.feature_names_in_)


def _check(model: PortableModel, classifier: Any, rows: Floats) -> None:
    if model.allows_missing:  # even if the sample has none, later rows may
        holes = np.random.default_rng(0).random(rows[:50].shape) < 0.2
        rows = np.concatenate([rows, np.where(holes, np.nan, rows[:50])])
    votes, scores = model.outputs(rows)
    given = _as_fitted(classifier, rows)
    try:
        turned = float(np.mean(model.classes_[votes] != classifier.predict(given)))
    except ValueError as error:
        raise UsageError(f"The classifier refuses the rows to check on ({error}); give some as X.") from error
    expected = classifier.predict_proba(given) if hasattr(classifier, "predict_proba") else scores
    gap = float(np.abs(scores - expected).max(axis=1).mean())
    if not (turned <= _TOLERANCE and gap <= _TOLERANCE):
        raise UsageError(
            f"A portable copy must predict as the original does; that of {classifier!r} differs on "
            f"{turned:.1%} of labels, and by {gap:.3f} in probability. Use another model or other settings."
        )
