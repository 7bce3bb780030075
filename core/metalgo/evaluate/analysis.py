"""The figures behind a comparison's rows, worked out when they are asked for."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from metalgo.arrays import Floats, Mask
from metalgo.engines import Engine
from metalgo.errors import UsageError
from metalgo.evaluate.ablation import without
from metalgo.evaluate.calibration import Calibration, calibration
from metalgo.evaluate.confusion import confusion
from metalgo.evaluate.diversity import Diversity, diversity
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.intervals import interval, resampled_cases, resampled_rates
from metalgo.evaluate.outputs import answering
from metalgo.evaluate.predictions import Predictions, decisions
from metalgo.evaluate.regression import Numbers
from metalgo.evaluate.significance import McNemar, holm, mcnemar
from metalgo.evaluate.whole_set import WholeSet
from metalgo.task import Losses
from metalgo.tasks.scores import Scores


@dataclass(frozen=True, eq=False)
class Analysis:
    """Applies this package's plain functions to the trials of `systems`, on the cases that are `kept`."""

    evidence: Evidence
    systems: Mapping[str, Engine]
    kept: Mask

    def score(self, name: str, metric: WholeSet) -> tuple[float, tuple[float, float]]:
        """A whole-set metric and its interval. Resamples on which it is undefined are left out."""
        predictions = self._predictions(self._system(name))
        resamples = resampled_cases(self.evidence.groups[self.kept], metric.resamples)
        value = self._measure(metric, predictions)
        return value, interval(np.array([_or_nan(metric, predictions[cases]) for cases in resamples]))

    def mcnemar(self, patterns: Sequence[str], baseline: str, *, by_group: bool) -> Any:
        groups = self.evidence.groups[self.kept] if by_group else None
        tests = {name: mcnemar(self._errors(name), self._errors(baseline), groups) for name in patterns}
        table = _frame(([name, *test] for name, test in tests.items()), ["pattern"], McNemar._fields)
        return table.assign(p_holm=holm(table["p"]))

    def diversity(self, engines: Sequence[str]) -> Any:
        self._require_labels("Diversity")
        wrong = {name: self._errors(name) > 0 for name in engines}
        rows = ([a, b, *diversity(wrong[a], wrong[b], self._weights)] for a, b in combinations(engines, 2))
        return _frame(rows, ["first", "second"], Diversity._fields)

    def confusion(self, name: str) -> Any:
        import pandas as pd

        self._require_labels("A confusion matrix")
        said = decisions(self.evidence.trial(self._system(name)).outputs, self.evidence)
        labels, counts = confusion(said[self.kept], self.evidence.truths[self.kept], self._weights)
        columns = [*labels, "(failed)"] if counts[:, -1].any() else labels
        return pd.DataFrame(counts[:, : len(columns)], labels, columns).rename_axis(
            index="truth", columns="said"
        )

    def calibration(self, name: str, bins: int) -> Calibration:
        if not isinstance(task := self.evidence.run.task, Scores):
            raise UsageError("Calibration needs class scores; give at least one engine that has them.")
        outputs = self.evidence.trial(self._system(name)).outputs[self.kept]
        confidence = task.matrix(outputs).max(axis=1)
        return calibration(confidence, self._errors(name) == 0, self._weights, bins=bins)

    def contributions(self, name: str, metric: WholeSet | None) -> Any:
        """For each engine: the error without it, the rise in error and its interval, and any metric."""
        pattern, rows = self._system(name), []
        whole = self._losses(pattern)
        for engine in dict.fromkeys(leaf.name for leaf in answering(pattern)):
            if (rest := without(pattern, engine)) is None:
                continue
            part = self._losses(rest)
            errors, out_of = np.array([part.errors, whole.errors]), np.array([part.out_of, whole.out_of])
            rates = resampled_rates(errors, out_of, self.evidence.groups[self.kept])
            scores = [self._measure(metric, self._predictions(rest))] if metric else []
            rows.append([engine, part.rate, part.rate - whole.rate, *interval(rates[0] - rates[1]), *scores])
        columns = ["error_without", "contribution", "low", "high", *(["score_without"] if metric else [])]
        return _frame(rows, ["engine"], columns)

    @property
    def _weights(self) -> Floats | None:
        return None if self.evidence.weights is None else self.evidence.weights[self.kept]

    def _system(self, name: str) -> Engine:
        if name not in self.systems:
            raise UsageError(f"The engines and patterns are {', '.join(self.systems)}; got {name!r}.")
        return self.systems[name]

    def _losses(self, system: Engine) -> Losses:
        return self.evidence.trial(system).losses[self.kept]

    def _errors(self, name: str) -> Floats:
        return self._losses(self._system(name)).errors

    def _predictions(self, system: Engine) -> Predictions:
        return Predictions.of(self.evidence.trial(system).outputs, self.evidence)[self.kept]

    def _measure(self, metric: WholeSet, predictions: Predictions) -> float:
        """A metric may well be undefined within a category, but must work on the whole set."""
        if not self.kept.all():
            return _or_nan(metric, predictions)
        try:
            return metric(predictions)
        except ValueError as error:
            raise UsageError(f"The metric {metric.heading!r} does not suit these cases: {error}") from error

    def _require_labels(self, what: str) -> None:
        if isinstance(self.evidence.run.task, Numbers):
            raise UsageError(f"{what} needs outputs that are right or wrong; these are quantities.")


def _or_nan(metric: WholeSet, predictions: Predictions) -> float:
    with warnings.catch_warnings(action="ignore"):  # a part of the cases may lack a class
        try:
            return metric(predictions)
        except (ValueError, ZeroDivisionError):
            return np.nan


def _frame(rows: Iterable[Sequence[Any]], index: list[str], columns: Sequence[str]) -> Any:
    import pandas as pd

    return pd.DataFrame(list(rows), columns=[*index, *columns]).set_index(index)
