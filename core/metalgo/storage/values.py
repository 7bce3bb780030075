"""Values as JSON and files, and back. Engines and functions go by name: nothing stored runs code."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np

from metalgo.engines import EstimatorEngine, as_engine
from metalgo.errors import UsageError
from metalgo.evaluate.sources import Stored, restored
from metalgo.patterns.base import Pattern
from metalgo.storage.archive import array_bytes, array_from
from metalgo.storage.field_types import check_fields
from metalgo.storage.kinds import is_storable, kind_named

MAX_DEPTH = 40
MAX_CALLS = 100_000  # patterns share parts, so a small file can describe very many


class Writer:
    """Flattens patterns and models into `parts`, each stored once, after those that it refers to."""

    def __init__(self) -> None:
        self.parts: list[dict[str, Any]] = []
        self.files: dict[str, bytes] = {}
        self.needs: set[str] = set()
        self._numbers: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        match value:
            case np.generic():
                return self.encode(value.item())
            case float() if not np.isfinite(value):
                return {"number": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case list() | tuple():
                return [self.encode(element) for element in value]
            case Mapping():
                return {"map": {str(key): self.encode(element) for key, element in value.items()}}
            case bytes():
                return {"model": self._file(value, ".onnx")}
            case np.ndarray():
                return {"array": self._file(array_bytes(value), ".npy")}
        if is_storable(type(value)):
            return {"part": self._part(value)}
        self.needs.add(name := name_of(value))
        if isinstance(value, EstimatorEngine | Stored):
            columns = [_column(*column) for column in (getattr(value, "columns", None) or {}).items()]
            return {"predictor": self.encode([name, value.classes, columns])}
        return {"engine": name}

    def _part(self, value: Any) -> int:
        if id(value) not in self._numbers:
            content = {field.name: self.encode(getattr(value, field.name)) for field in fields(value)}
            if content.get("task", ...) is None:  # most patterns have none
                del content["task"]
            self._numbers[id(value)] = len(self.parts)
            self.parts.append({"kind": type(value).__name__, "fields": content})
        return self._numbers[id(value)]

    def _file(self, data: bytes, suffix: str) -> str:
        name = f"{len(self.files)}{suffix}"
        self.files[name] = data
        return name


class Reader:
    """Undoes a `Writer`, given the engines and functions `supplied` by name."""

    def __init__(self, files: Mapping[str, bytes], supplied: Mapping[str, Any]) -> None:
        self._files, self._supplied = files, supplied
        self._parts: list[Any] = []
        self._extents: dict[int, tuple[int, int]] = {}
        self._predictors: dict[str, Any] = {}
        self._decoders: dict[str, Callable[[Any], Any]] = {
            "number": float,
            "map": lambda content: {key: self.decode(element) for key, element in content.items()},
            "model": cache(self._model),
            "array": cache(lambda name: array_from(files[name])),
            "part": self._parts.__getitem__,
            "engine": supplied.__getitem__,
            "predictor": lambda content: self._predictor(*self.decode(content)),
        }

    def add(self, part: Mapping[str, Any]) -> None:
        kind, content = kind_named(part["kind"]), self.decode({"map": part["fields"]})
        check_fields(kind, content)
        depth, calls = self._extent(list(content.values()))
        if depth >= MAX_DEPTH or calls >= MAX_CALLS:
            raise ValueError(f"its patterns nest over {MAX_DEPTH} deep, or make over {MAX_CALLS:,} calls")
        try:
            self._parts.append(made := kind(**content))
        except UsageError as error:  # the fault is the file's, not the caller's
            raise ValueError(error) from error
        self._extents[id(made)] = depth + 1, (calls + 1) * isinstance(made, Pattern)

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(element) for element in value]
        if isinstance(value, dict):
            ((tag, content),) = value.items()
            return self._decoders[tag](content)
        return value

    def _model(self, name: str) -> bytes:
        from metalgo.storage.onnx_graphs import checked_model

        return checked_model(self._files[name])

    def _predictor(self, name: str, classes: Any, columns: Any) -> Any:
        if name not in self._predictors:
            types = {label: _column_type(*description) for label, *description in columns}
            self._predictors[name] = restored(self._supplied[name], name, classes, types or None)
        return self._predictors[name]

    def _extent(self, value: Any) -> tuple[int, int]:
        """How deep the parts in `value` nest, and how many patterns an item may meet: one of any routes."""
        if not isinstance(value, list | dict):
            return self._extents.get(id(value), (0, 0))
        inner = value.values() if isinstance(value, dict) else value
        depths, calls = zip((0, 0), *map(self._extent, inner), strict=True)
        return max(depths), max(calls) if isinstance(value, dict) else sum(calls)


def fingerprint(value: Any) -> str:
    """Return a name for anything that a profile can hold, which depends on its content alone."""
    writer = Writer()
    digest = hashlib.sha256(json.dumps([writer.encode(value), writer.parts]).encode())
    for data in writer.files.values():
        digest.update(data)
    return digest.hexdigest()[:24]


def name_of(source: Any) -> str:
    if hasattr(source, "predict"):
        return as_engine(source).name
    if not callable(source):
        raise UsageError(f"A profile holds plain values, arrays, patterns and engines; got {source!r}.")
    name = getattr(source, "name", None) or getattr(source, "__name__", "<lambda>")
    if name == "<lambda>":
        raise UsageError(f"A profile stores engines and functions by name, and {source!r} has none; name it.")
    return str(name)


def _column(label: Any, dtype: Any) -> list[Any]:
    """A data frame's column. Categories are kept in order, since a model may go by their codes."""
    if hasattr(dtype, "categories"):
        levels = dtype.categories.tolist()
        if all(isinstance(level, str | int | float) for level in levels):
            return [label, "category", levels, dtype.ordered]
    return [label, str(dtype)]


def _column_type(name: str, *categories: Any) -> Any:
    if not categories:
        return name
    import pandas as pd

    return pd.CategoricalDtype(*categories)
