"""Labelled data: finding it, and running engines over it in parallel."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from metalgo.errors import InputError, UsageError
from metalgo.evaluate.observation import Observation
from metalgo.files import StrPath
from metalgo_kit.exits import explain
from metalgo_kit.inputs import Accept, find_inputs
from metalgo_kit.parallel import as_completed

Data = StrPath | Iterable[StrPath]
Truth = TypeVar("Truth")


@dataclass(frozen=True)
class Labelled(Generic[Truth]):
    """Each input that has a truth, with where that is, and the inputs that have none."""

    truths: dict[Path, Truth]
    unlabelled: list[Path]


def as_paths(data: Data) -> list[Path]:
    return [Path(data)] if isinstance(data, str | os.PathLike) else [Path(path) for path in data]


def find_labelled(
    data: Data,
    accept: Accept,
    find_truth: Callable[[Path], Truth | None],
    expected: str,
) -> Labelled[Truth]:
    """Search files and folders. `expected` tells a user with no labels what they should be called."""
    found = {source.path: find_truth(source.path) for source in find_inputs(as_paths(data), accept)}
    truths = {path: truth for path, truth in found.items() if truth}
    if not truths:
        raise UsageError(f"none of the {len(found)} inputs is labelled; each NAME needs {expected}")
    return Labelled(truths, [path for path in found if path not in truths])


def observe_files(
    observe: Callable[[Path, Truth], Sequence[Observation]],
    files: Labelled[Truth],
    *,
    jobs: int | None,
    quiet: bool,
) -> tuple[list[Observation], dict[str, str]]:
    """Return the observations of all inputs in order, and the cause for each input that gave none."""
    pairs = list(files.truths.items())
    work = partial(_or_cause, observe)
    results = dict(as_completed(work, pairs, jobs=jobs, label="Running engines", quiet=quiet, size=_size))
    observations, left_out = [], {}
    for index, (path, _) in enumerate(pairs):
        if isinstance(result := results[index], list):
            observations += result
        else:
            left_out[str(path)] = str(result).removeprefix(f"{path}: ")
    if not observations:
        raise InputError("\n".join(f"{path}: {cause}" for path, cause in left_out.items()))
    return observations, left_out


def _size(pair: tuple[Path, Any]) -> int:
    try:
        return pair[0].stat().st_size
    except OSError:  # reading it will say why
        return 0


def _or_cause(
    observe: Callable[..., Sequence[Observation]], pair: tuple[Path, Any]
) -> list[Observation] | str:
    try:
        return list(observe(*pair))
    except (Exception, SystemExit) as error:
        return explain(error)
