"""Holding the fields that a profile gives a class against the types that the class declares."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from metalgo.arrays import Floats, Integers, Mask
from metalgo.engines import Engine
from metalgo.task import Scorer
from metalgo.tasks.classification import Classification

_NUMBER_KINDS = {Floats: "fiub", Integers: "iu", Mask: "b"}


def check_fields(kind: type, fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        if not _fits(value, _hints(kind)[name]):
            raise TypeError(f"{kind.__name__}.{name} cannot be a {type(value).__name__} like this one")


@cache
def _hints(kind: type) -> dict[str, Any]:
    # Their modules import these names only for type checkers. `Trees` checks its own arrays.
    return get_type_hints(kind, localns={"Scorer": Scorer, "Task": Classification, "Trees": Any})


def _fits(value: Any, hint: Any) -> bool:
    origin, inner = get_origin(hint) or hint, get_args(hint)
    if origin is Any:
        return True
    if origin in (Union, UnionType):
        return any(_fits(value, choice) for choice in inner)
    if origin in (Engine, Callable):
        return callable(value) or hasattr(value, "predict")
    if origin in (bool, int, float):
        return isinstance(value, int | float)
    if origin is Sequence:
        return isinstance(value, list | np.ndarray) and all(_fits(each, inner[0]) for each in _listed(value))
    if origin is Mapping:
        return isinstance(value, dict) and all(_fits(each, inner[1]) for each in value.values())
    if hint in _NUMBER_KINDS:
        return np.asarray(value).dtype.kind in _NUMBER_KINDS[hint]
    return isinstance(value, origin)


def _listed(values: Any) -> Any:
    return values.tolist() if isinstance(values, np.ndarray) else values
