"""Engines: anything that turns a batch of items into outputs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from metalgo.arrays import Mask, Objects
from metalgo.errors import MetalgoError, UsageError

if TYPE_CHECKING:
    from metalgo.run import Batch, Run

T = TypeVar("T")


class Engine(Protocol):
    """Gives one output, or a `Failure`, for each item. `engine` makes one from a function.

    An engine may ask the run for other engines' outputs: that is how steps are shared. Two attributes are
    optional. `version`, a string, lets outputs be cached. `prepare()` loads what the engine needs, and is
    called before the clock starts.
    """

    @property
    def name(self) -> str: ...

    def __call__(self, items: Batch, run: Run) -> Iterable[Any]: ...


@dataclass(frozen=True)
class Failure:
    """Stands in for the output of an engine that had none."""

    engine: str
    cause: str

    def __str__(self) -> str:
        return f"{self.engine}: {self.cause}"


def failed(outputs: Objects) -> Mask:
    """Mark the outputs that are failures."""
    if not any(issubclass(kind, Failure) for kind in set(map(type, outputs))):
        return np.zeros(len(outputs), bool)
    return np.fromiter((isinstance(output, Failure) for output in outputs), bool, len(outputs))


def attempt(name: str, function: Callable[..., T], *arguments: Any) -> T | Failure:
    """Call `function`, turning a crash into a failure of the engine called `name`."""
    try:
        return function(*arguments)
    except UsageError:
        raise
    except MetalgoError as error:
        return Failure(name, str(error))
    except (Exception, SystemExit) as error:
        return Failure(name, f"{type(error).__name__}: {error}")


@dataclass(frozen=True)
class FunctionEngine:
    name: str
    function: Callable[[Any], Any]
    version: str | None = None
    batch: bool = False

    def __call__(self, items: Batch, run: Run) -> Iterable[Any]:
        if self.batch:
            outputs: Iterable[Any] = self.function(items.values())
            return outputs
        return [attempt(self.name, self.function, item) for item in items]


@dataclass(frozen=True)
class EstimatorEngine:
    """Gives a fitted estimator's predictions or, with `classes`, its probabilities in that order.

    Records go to the estimator as a data frame, whose columns get the labels and types in `columns`.
    """

    name: str
    estimator: Any
    version: str | None = None
    classes: tuple[Hashable, ...] | None = field(default=None, compare=False)
    columns: dict[Hashable, Any] | None = field(default=None, compare=False)

    def __call__(self, items: Batch, run: Run) -> Iterable[Any]:
        table = self._table(items.values())
        if self.classes is None:
            predictions: Iterable[Any] = self.estimator.predict(table)
            return predictions
        scores = np.zeros((len(items), len(self.classes)))
        known = [self.classes.index(label) for label in self.estimator.classes_]
        scores[:, known] = self.estimator.predict_proba(table)
        return scores

    def _table(self, values: Any) -> Any:
        if isinstance(values, list):
            if not hasattr(values[0], "tocsr"):
                return values
            from scipy.sparse import vstack

            return vstack(values, format="csr")
        if values.dtype.names is None:
            return values
        import pandas as pd

        frame = pd.DataFrame(values)
        if not self.columns:
            return frame
        by_name = frame[[str(label) for label in self.columns]]
        return by_name.set_axis(list(self.columns), axis=1).astype(self.columns)


def engine(
    source: Any, *, name: str | None = None, version: str | None = None, batch: bool = False
) -> Engine:
    """Make an engine from a function of one item, or from a fitted estimator with `predict`.

    With `batch`, the function takes all the items at once. Give a `version` to have outputs cached on disk,
    and change it whenever they would change.

    >>> from metalgo import Run
    >>> Run(["ab", "c"]).result(engine(len))
    [2, 1]
    """
    if hasattr(source, "predict"):
        return EstimatorEngine(name or type(source).__name__, source, version)
    if not callable(source):
        raise UsageError(f"An engine is a function or has a predict method; got {source!r}.")
    return FunctionEngine(name or getattr(source, "__name__", type(source).__name__), source, version, batch)


def reciting(name: str, outputs: Iterable[Any]) -> Engine:
    """Make an engine of `outputs` that are known already: one for each item of a run that asks about all."""
    return FunctionEngine(name, lambda items: outputs, batch=True)


def as_engine(source: Any, name: str | None = None) -> Engine:
    """Return an engine as it is, and wrap anything else."""
    if not (callable(source) and isinstance(getattr(source, "name", None), str)) or hasattr(
        source, "predict"
    ):
        return engine(source, name=name)
    if name not in (None, source.name):
        raise UsageError(
            f"The engine {source.name!r} is listed as {name!r}; give it that name when making it."
        )
    ready: Engine = source
    return ready
