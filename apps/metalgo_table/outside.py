"""The user's own engines that are ready to answer: fitted classifiers, functions and stored predictions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from metalgo.arrays import Mask, objects
from metalgo.engines import EstimatorEngine, Failure
from metalgo.errors import UsageError
from metalgo.evaluate.labelled import Cases
from metalgo.evaluate.sources import as_engines
from metalgo.run import Batch, Run
from metalgo.trace import Record
from metalgo_table.columns import as_text


@dataclass(frozen=True)
class Supplied:
    """Stands for a user's engine in patterns. It reads the rows as they are, so `consult` asks it first."""

    name: str

    def __call__(self, items: Batch, run: Run) -> list[Failure]:
        return [Failure(self.name, "it was not supplied")] * len(items)


def is_unfitted(source: Any) -> bool:
    if not hasattr(source, "get_params"):
        return False
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(source)
    except NotFittedError:
        return True
    return False


def for_rows(source: Any, kept: Mask) -> Any:
    """Return stored predictions for the `kept` rows alone, and any other engine as it is."""
    if hasattr(source, "predict") or not isinstance(source, Sized) or len(source) != len(kept):
        return source
    rows: Any = source
    return rows[kept] if hasattr(rows, "shape") else list(compress(rows, kept))


def consult(name: str, source: Any, frame: pd.DataFrame, classes: Sequence[Any]) -> Record:
    """Return what an engine says of each row, reading its labels as the `classes` written alike."""
    if is_unfitted(source):
        raise UsageError(f"The engine {name!r} must be fitted to predict; supply the one in model.outside.")
    if hasattr(source, "predict"):
        known = tuple(source.classes_) if hasattr(source, "predict_proba") else None
        needed = [str(column) for column in getattr(source, "feature_names_in_", frame.columns)]
        rows = frame[needed] if set(needed) <= set(frame.columns) else frame
        run = Run(rows if hasattr(source, "feature_names_in_") else rows.to_numpy())
        run.ask(EstimatorEngine(name, source, classes=known))
    else:
        known, run = None, Run(frame)
        run.ask(as_engines({name: source}, Cases(None, classes))[0])
    record, by_text = run.records[name], {spelling(label): label for label in classes}

    def translated(output: Any) -> Any:
        if known is not None and isinstance(output, np.ndarray):
            output = dict(zip(known, output.tolist(), strict=True))
        if isinstance(output, Failure | np.ndarray | list):
            return output
        scores = output if isinstance(output, Mapping) else {output: 1}
        named = {by_text[text]: scores[label] for label in scores if (text := spelling(label)) in by_text}
        if not named:
            return Failure(name, "its answer names no class of the target")
        return named if isinstance(output, Mapping) else next(iter(named))

    outputs = objects(
        output if _is_class(output, classes) else translated(output) for output in record.outputs
    )
    return replace(record, outputs=outputs)


def _is_class(output: Any, classes: Sequence[Any]) -> bool:
    return isinstance(output, str | int) and output in classes


def spelling(label: Any) -> str:
    """The label 1 of an engine, and the "1" or "1.0" of a file, are one class."""
    return as_text(label).removesuffix(".0")
