"""A drift alarm that calls the architect, so that the deployed pattern follows the data."""

from collections.abc import Mapping
from copy import deepcopy
from numbers import Real
from typing import Any, Self
from zlib import crc32

import numpy as np
import pandas as pd

from metalgo.architect.ingestion import Architect, Decision
from metalgo.architect.objective import LEAST_ERROR, Objective
from metalgo.arrays import Floats, objects
from metalgo.errors import InputError, UsageError
from metalgo.evaluate.cases import as_engines, gather
from metalgo.evaluate.comparison import assess
from metalgo.evaluate.labelled import Cases
from metalgo.stream.hellinger import HellingerDetector

_LEAST_ROWS = 30  # fewer cannot tell one pattern from another


class Redeployer:
    """Combines ready engines, and has the `Architect` choose the pattern afresh whenever the data drift.

    An alarm starts a new window of rows, and the architect searches when it is full. If meanwhile a batch is
    clearly worse than the deployed system's error (their 95% intervals lie apart), the window restarts with
    that batch and is searched at once too. So seasonal data, which raise an alarm at every batch, cost one
    search a window. No more rows are ever kept, and the engines themselves are never trained.

    After each batch, `alarm_` says whether it raised an alarm, and `searched_` whether the architect ran.
    `decision_` is the latest `Decision`.

    Parameters
    ----------
    engines
        Fitted classifiers or functions of a row, by name.
    detector
        Has `update(X) -> bool`, and is copied. By default a `HellingerDetector`, to which text is given as
        arbitrary but steady numbers.
    window
        The most rows that a search sees, at least 30.
    objective
        What the architect seeks.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> engines = {"left": lambda row: int(row[0] > 0), "right": lambda row: int(row[1] > 0)}
    >>> Redeployer(engines).partial_fit(X, (X[:, 1] > 0).astype(int)).decision_.system.name
    'right'
    """

    def __init__(
        self,
        engines: Mapping[str, Any],
        *,
        detector: Any = None,
        window: int = 1000,
        objective: Objective = LEAST_ERROR,
    ) -> None:
        if window < _LEAST_ROWS:
            raise UsageError(f"The window must hold {_LEAST_ROWS} rows or more; got {window}. Raise it.")
        self.engines, self.window, self.objective = dict(engines), window, objective
        self.detector_ = HellingerDetector() if detector is None else deepcopy(detector)
        self._watches_numbers = detector is None
        self._architect: Architect | None = None
        self._recent: list[tuple[Any, Any]] | None = []  # None once a whole window has been searched
        self._is_outdated = True

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Watch one labelled batch, (rows, features), and redeploy if that is due."""
        rows, truths = _copied(X), objects(y).copy()
        if len(rows) != len(truths):
            raise InputError(f"Each row needs a label; got {len(rows):,} rows and {len(truths):,} labels.")
        watched = _as_numbers(rows) if self._watches_numbers else rows
        self.alarm_, self.searched_ = bool(self.detector_.update(watched)), False
        if self.alarm_ and self._recent is None:
            self._recent = []
        if self._recent is not None and not self._is_outdated and self._fails_on(rows, truths):
            self._recent, self._is_outdated = [], True
        if self._recent is not None:
            self._recent.append((rows, truths))
            count = sum(len(truths) for _, truths in self._recent)
            is_due = self._is_outdated and count >= _LEAST_ROWS
            if is_due or count >= self.window or self._architect is None:
                self._search(self._recent)
                self._is_outdated = count < _LEAST_ROWS
            if count >= self.window:
                self._recent = None
        return self

    def predict(self, X: Any) -> list[Any]:
        """Return the deployed system's label for each row."""
        return self._deployed.predict(X)

    @property
    def decision_(self) -> Decision:
        return self._deployed.decisions[-1]

    @property
    def _deployed(self) -> Architect:
        if self._architect is None:
            raise UsageError("Nothing is deployed yet; give partial_fit a labelled batch.")
        return self._architect

    def _fails_on(self, rows: Any, truths: Any) -> bool:
        cases = Cases(rows, truths)
        answers = as_engines({"deployed": self.predict(rows)}, cases)
        return assess(gather(answers, cases), answers)["deployed"].interval[0] > self.decision_.interval[1]

    def _search(self, batches: list[tuple[Any, Any]]) -> None:
        parts, truths = zip(*batches, strict=True)
        rows: Any = pd.concat(parts) if isinstance(parts[0], pd.DataFrame) else np.concatenate(parts)
        cases = Cases(rows[-self.window :].copy(), np.concatenate(truths)[-self.window :].copy())
        architect = Architect(cases, objective=self.objective)
        architect.ingest(self.engines)
        self._architect, self.searched_ = architect, True


def _copied(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.copy()
    rows = np.array(X)
    return np.array(X, object) if rows.dtype.kind == "U" else rows  # numbers beside text stay numbers


def _as_numbers(rows: Any) -> Floats:
    """Text becomes its checksum, so that a change in the shares of categories shows in the ranks."""
    table = pd.DataFrame(rows)
    if table.select_dtypes(exclude=["number", "bool"]).shape[1]:
        table = table.map(_as_number)
    numbers: Floats = table.to_numpy(float, na_value=np.nan)
    return numbers


def _as_number(cell: Any) -> float:
    if isinstance(cell, Real):
        return float(cell)
    return np.nan if pd.isna(cell) else crc32(str(cell).encode(errors="backslashreplace"))
