"""A fitted table model: saving it, loading it, and predicting with it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from metalgo.architect.profile import Profile
from metalgo.arrays import Floats, Objects, objects
from metalgo.engines import Engine
from metalgo.errors import UsageError
from metalgo.files import StrPath
from metalgo.patterns.base import leaves
from metalgo.run import Run
from metalgo.tasks.scores import Scores
from metalgo.trace import Trace
from metalgo_table import io
from metalgo_table.columns import Kind, as_categories, require
from metalgo_table.encoding import Encoding, read_cells
from metalgo_table.labelled import Data, as_frame
from metalgo_table.outside import Supplied, consult

if TYPE_CHECKING:
    from metalgo.evaluate.results import Comparison

APP = "table"

_SETTINGS = {"target", "classes", "chosen", "encoding", "tested", "calibrated", "seen"}
_FEW_CATEGORIES, _MOST_UNSEEN_SHARE = 12, 0.5


@dataclass(frozen=True, eq=False)
class Predictions:
    """For each row: its label, as typed in the training table, and the chance that this is right.

    `scores` is (rows, classes), in the order of `classes`, and each row sums to 1. `trace` has what each
    engine said, and `warnings` name the columns whose categories are mostly new.
    """

    labels: Objects
    confidence: Floats
    scores: Floats
    classes: Sequence[Any]
    trace: Trace = field(repr=False)
    warnings: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False, repr=False)
class TableModel:
    """What `fit` returns. `outside` has the user's engines that the profile holds by name alone.

    `comparison` has the held-out errors that were measured while fitting, and is None after `load`.
    """

    profile: Profile
    outside: Mapping[str, Any] = field(default_factory=dict)
    comparison: Comparison | None = None

    @property
    def target(self) -> str:
        return str(self.profile.settings["target"])

    @property
    def classes(self) -> list[Any]:
        return list(self.profile.settings["classes"])

    @property
    def chosen(self) -> str:
        """The name of the engine or pattern that answers by default."""
        return str(self.profile.settings["chosen"])

    @property
    def encoding(self) -> Encoding:
        return Encoding.from_settings(self.profile.settings["encoding"])

    @property
    def columns(self) -> dict[str, Kind]:
        """The columns that prediction needs, and whether each holds "numbers" or "categories"."""
        return self.encoding.columns

    @property
    def categories(self) -> list[str]:
        """The columns to read from a file as they are typed."""
        return [name for name, kind in self.columns.items() if kind == "categories"]

    def predict(self, data: Data, using: str | None = None) -> Predictions:
        """Predict every row, with the chosen system or the one named by `using`.

        Columns are found by name, and others are ignored. An unseen category counts as none of those seen.
        """
        systems, task = self.profile.settings["calibrated"], Scores(self.classes)
        if (system := systems.get(using or self.chosen)) is None:
            raise UsageError(f"There is no engine or pattern {using!r}; choose from {', '.join(systems)}.")
        frame = as_frame(io.read_for(self, data) if isinstance(data, str | PathLike) else data)
        run = self.run(frame, [system], task)
        outputs = objects(run.result(system))
        # Laplace's rule of succession: a few rows cannot prove that a model is never wrong.
        doubt = 2 / (self.profile.settings["tested"] + 2)
        scores = (1 - doubt) * task.matrix(outputs) + doubt / len(self.classes)
        labels, warnings = task.decisions(outputs), self.unseen_categories(frame)
        return Predictions(labels, scores.max(axis=1), scores, self.classes, run.trace, warnings)

    def unseen_categories(self, frame: pd.DataFrame) -> list[str]:
        """Warn of each column whose few categories have mostly been replaced by others."""
        warnings, codes = [], self.encoding.codes
        for name in self.categories:
            known, cells = codes[name].levels, pd.Series(as_categories(frame[name]))
            unseen = cells[~cells.isin([*known, ""])]
            if len(known) <= _FEW_CATEGORIES and len(unseen) > _MOST_UNSEEN_SHARE * (cells != "").sum():
                warnings.append(
                    f"{len(unseen):,} of {len(frame):,} rows have a category in {name!r} that the profile "
                    f"does not know, such as {unseen.iloc[0]!r}"
                )
        return warnings

    def run(self, frame: pd.DataFrame, systems: Sequence[Engine], task: Scores) -> Run:
        """Return a run over the encoded rows, which knows the answers of the outside engines in `systems`."""
        frame, used = frame.drop(columns=self.target, errors="ignore"), _outside_names(systems)
        require(frame, self.columns)
        run = Run(self.encoding(read_cells(frame, self.columns)), task)
        for name, source in self.outside.items():
            if name in used and len(frame):
                run.records[name] = consult(name, source, frame, task.classes)
        return run

    def save(self, path: StrPath) -> None:
        """Write a profile. Some engines keep their training rows, so share it only as you would the table."""
        self.profile.save(path)

    @classmethod
    def load(cls, path: StrPath, engines: Mapping[str, Any] | None = None) -> TableModel:
        """Read a profile, given the user's `engines` that it names."""
        profile = Profile.load(path, [Supplied(name) for name in engines or ()], app=APP)
        if not set(profile.settings) >= _SETTINGS:
            raise UsageError(f"{path} lacks the settings of a table profile; fit it again.")
        return cls(profile).given(engines or {})

    def given(self, engines: Mapping[str, Any]) -> TableModel:
        """Return a copy with other sources for its outside engines, such as predictions for new rows."""
        used = _outside_names(self.profile.systems.values())
        sources = {**self.outside, **engines}
        return replace(self, outside={name: source for name, source in sources.items() if name in used})

    def __repr__(self) -> str:
        return f"<TableModel: {self.target!r} from {len(self.columns)} columns, by {self.chosen}>"


def _outside_names(systems: Iterable[Engine]) -> set[str]:
    return {leaf.name for system in systems for leaf in leaves(system) if isinstance(leaf, Supplied)}


def predict(data: Data, profile: StrPath | TableModel, *, using: str | None = None) -> Predictions:
    """Predict every row of a frame or a file, with a model or the path of its profile."""
    return (profile if isinstance(profile, TableModel) else TableModel.load(profile)).predict(data, using)
