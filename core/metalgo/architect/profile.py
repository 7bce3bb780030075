"""Profiles: fitted systems in one file.

A profile is a ZIP archive. `profile.json` describes the patterns, and refers to arrays (`.npy`) and models
(`.onnx`) beside it. Nothing in it runs code: engines and functions are stored by name and supplied again.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metalgo.arrays import objects
from metalgo.engines import Engine, as_engine
from metalgo.errors import UsageError
from metalgo.evaluate.evidence import Evidence
from metalgo.evaluate.labelled import as_items
from metalgo.evaluate.sources import Sources, Stored, is_stored, named_sources
from metalgo.files import StrPath
from metalgo.patterns.base import leaves
from metalgo.run import Run
from metalgo.storage import archive
from metalgo.storage.values import Reader, Writer, name_of
from metalgo.task import Task
from metalgo.tasks.binding import bound, plain_task

_CONTENT = ("systems", "settings", "figures")


@dataclass(frozen=True, eq=False)
class Profile:
    """Fitted `systems` by name, the `settings` that go with them, and the `figures` measured when fitting.

    Settings may hold plain values, arrays, models and patterns. `app` says what the profile is for.

    >>> from metalgo import compare
    >>> compare([abs, round], [(n, n) for n in range(20)]).profile("voting").predict([7])
    [7]
    """

    systems: Mapping[str, Engine]
    app: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    figures: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, system: Engine, evidence: Evidence, **figures: Any) -> Profile:
        """Hold `system`, fitted on the evidence, with the task and the columns that `predict` needs."""
        task, items = evidence.run.task, evidence.items.source
        settings = {
            "task": plain_task(task) or type(task).__name__,
            "columns": items.dtype.names,
            "width": items.shape[1] if items.ndim == 2 else None,
        }
        return cls({"default": bound(evidence.fitted(system), task)}, settings=settings, figures=figures)

    def predict(self, items: Iterable[Any], *, task: Task | None = None) -> list[Any]:
        """Run the default, or only, system. Where the task has labels, return those.

        Only a `task` of your own has to be given again. If the cases were a data frame, a frame's columns
        are matched by name and a 2-D array's by position. An engine that fails abstains, with a warning.
        """
        system, task = self._default(), task or self.settings.get("task")
        if isinstance(task, str):
            raise UsageError(f"A profile cannot hold the task {task} that this one needs; give it as task=.")
        run = Run(self._with_columns(items), task)
        outputs = run.result(system)
        for failure, count in run.trace.failures.items():
            if failure.engine in run.records:
                warnings.warn(f"Failed on {count} of {len(outputs)} items: {failure}", stacklevel=2)
        decisions = getattr(run.task, "decisions", None)
        return list(decisions(objects(outputs))) if decisions else outputs

    def save(self, path: StrPath) -> None:
        writer = Writer()
        content = {name: writer.encode(getattr(self, name)) for name in _CONTENT}
        document = {"app": self.app, "needs": sorted(writer.needs), **content, "parts": writer.parts}
        archive.write(path, document, writer.files)

    @classmethod
    def load(cls, path: StrPath, engines: Sources = (), *, app: str | None = None) -> Profile:
        """Read a profile, given the engines, estimators and functions that it names, as for `compare`.

        Stored predictions are now those for the new items. With `app`, refuse another app's profile.
        """
        supplied = dict(_supplied(name, source) for name, source in named_sources(engines))
        with _refusing_damage(path):
            document, files = archive.read(path)
            _check(document, path, app, supplied)
            reader = Reader(files, supplied)
            for part in document["parts"]:
                reader.add(part)
            systems, settings, figures = (dict(reader.decode(document[name]).items()) for name in _CONTENT)
            if not all(callable(system) or hasattr(system, "predict") for system in systems.values()):
                raise TypeError("one of its systems is no engine")
            systems = {name: as_engine(system) for name, system in systems.items()}
            return cls(systems, document["app"], settings, figures)

    def _default(self) -> Engine:
        if self.app:
            raise UsageError(f"This is a profile for {self.app}; give it to that app, as profile=.")
        if "default" not in self.systems and len(self.systems) != 1:
            raise UsageError(f"predict needs one system, or one named default; got {list(self.systems)}.")
        system = self.systems.get("default") or next(iter(self.systems.values()))
        if old := sorted(
            {leaf.name for leaf in leaves(system) if isinstance(leaf, Stored) and not leaf.is_new}
        ):
            raise UsageError(
                f"Stored predictions cannot answer new items, and the system uses {old}; save the profile, "
                "and load it with their predictions for the new items or with the models that made them."
            )
        return system

    def _with_columns(self, items: Iterable[Any]) -> Iterable[Any]:
        """Refuse another table: the models would fail on it, and leave the answer to any that did not."""
        columns, rows = self.settings.get("columns"), as_items(items)
        if (
            columns
            and rows.dtype.names
            and (absent := [name for name in columns if name not in rows.dtype.names])
        ):
            raise UsageError(f"The items lack the columns {absent}, which the cases had; add them.")
        width = len(columns) if columns else self.settings.get("width")
        if width and rows.ndim == 2 and rows.shape[1] != width:
            raise UsageError(f"Give the cases' {width} columns, in order; got {rows.shape[1]}.")
        if columns and rows.ndim == 2:
            return np.rec.fromarrays(list(rows.T), dtype=[(name, rows.dtype) for name in columns])
        return rows


def _supplied(name: str | None, source: Any) -> tuple[str, Any]:
    """A function of that name stays bare, since a pattern may want it as a test and not as an engine."""
    if name is None:
        return name_of(source), source
    is_bare = is_stored(source) or getattr(source, "__name__", None) == name
    return name, source if is_bare else as_engine(source, name)


@contextmanager
def _refusing_damage(path: StrPath) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UsageError(f"Cannot read the profile {path}: {error.strerror}.") from error
    except Exception as error:  # ZIP, JSON, NumPy and protobuf each have many ways to object
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise UsageError(f"{path} is not a profile, or is damaged ({cause:.200}); fit it again.") from error


def _check(document: Mapping[str, Any], path: StrPath, app: str | None, supplied: Mapping[str, Any]) -> None:
    if app is not None and document["app"] != app:
        raise UsageError(f"{path} is a profile for {document['app'] or 'no app'}, not for {app}.")
    if missing := [name for name in document["needs"] if name not in supplied]:
        example = (
            f"--engine {missing[0]}=module:function or --outputs {missing[0]}=DIR"
            if document["app"]
            else f"Profile.load(path, {{{missing[0]!r}: ...}})"
        )
        raise UsageError(
            f"{path} uses the outside engine {', '.join(missing)}; supply it under the same name, "
            f"as in {example}."
        )
