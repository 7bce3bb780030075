"""Metrics of a whole set of cases, such as macro-F1 and AUC, which are not sums over the cases."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.errors import UsageError
from metalgo.evaluate.predictions import Predictions


@dataclass(frozen=True)
class WholeSet:
    """Marks `function(y_true, y_pred)` as a metric of all the cases at once.

    Attributes
    ----------
    function
        It gets `sample_weight` too, if the cases have weights.
    greater_is_better
        False for a loss.
    scores
        Give it class scores, not labels: the later class's if there are two, and otherwise rows.
    name
        The heading of its column; by default the function's name.
    resamples
        The size of the bootstrap. The function runs this many times for each system.
    """

    function: Callable[..., float]
    _: KW_ONLY
    greater_is_better: bool = True
    scores: bool = False
    name: str | None = None
    resamples: int = 200

    @property
    def heading(self) -> str:
        function = getattr(self.function, "func", self.function)  # a partial has no name of its own
        return self.name or getattr(function, "__name__", "score").replace("<lambda>", "score")

    def __call__(self, predictions: Predictions) -> float:
        said = predictions.said
        if self.scores:
            said = _require_scores(predictions)
            said = said[:, 1] if said.shape[1] == 2 else said
        return float(self.function(predictions.truths, said, **_weighting(predictions)))


@dataclass(frozen=True)
class NamedScorer(WholeSet):
    """One of scikit-learn's scorers, for all of which greater is better."""

    @classmethod
    def named(cls, name: str) -> NamedScorer:
        from difflib import get_close_matches

        from sklearn.metrics import get_scorer, get_scorer_names

        if name not in (names := get_scorer_names()):
            near = ", ".join(get_close_matches(name, names) or ["accuracy", "f1_macro", "roc_auc"])
            raise UsageError(f"A metric's name is a scikit-learn scorer's, such as {near}; got {name!r}.")
        return cls(get_scorer(name), name=name)

    def __call__(self, predictions: Predictions) -> float:
        predictions = predictions.numbered()  # so that "f1" takes the later of two names as positive
        return float(self.function(_Replay(predictions), None, predictions.truths, **_weighting(predictions)))


def is_whole_set(metric: object) -> bool:
    """Whether `metric` is plainly not a metric of one case, as scikit-learn's never are."""
    module = str(getattr(getattr(metric, "func", metric), "__module__", ""))
    return isinstance(metric, str | WholeSet) or module.startswith("sklearn.metrics")


class _Replay:
    """Passes for a fitted estimator, because that is what a scorer takes."""

    def __init__(self, predictions: Predictions) -> None:
        self.predictions, self.classes_ = predictions, predictions.classes

    def predict(self, _: None) -> NDArray[Any]:
        return self.predictions.said

    def predict_proba(self, _: None) -> NDArray[Any]:
        return _require_scores(self.predictions)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags("regressor" if self.classes_ is None else "classifier", TargetTags(required=True))


def _require_scores(predictions: Predictions) -> NDArray[Any]:
    if predictions.scores is None:
        raise UsageError("This metric needs class scores; give at least one engine that has them.")
    return np.asarray(predictions.scores)


def _weighting(predictions: Predictions) -> dict[str, Any]:
    return {} if predictions.weights is None else {"sample_weight": predictions.weights}
