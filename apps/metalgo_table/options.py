"""The options of the table commands, and reading a table as they say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from metalgo.errors import UsageError
from metalgo_kit.outside import Outside, find_outputs
from metalgo_kit.streams import warn
from metalgo_table import io

if TYPE_CHECKING:
    from metalgo_table.model import TableModel

Data = Annotated[Path, Parameter(metavar="FILE", help="A CSV or Excel table with a row of headings.")]
Target = Annotated[str | None, Parameter(metavar="COLUMN", help="The column to predict.")]
Text = Annotated[
    Sequence[str],
    Parameter(metavar="COLUMN", show_default=False, help="Read a column's numbers as categories."),
]
ReportFile = Annotated[
    Path | None,
    Parameter(name=["--out", "-o"], metavar="FILE.html", help="The report. Default: NAME.stream.html."),
]


@Parameter(name="*", group="Files")
@dataclass(frozen=True, kw_only=True)
class Files(io.Dialect):
    missing: Annotated[
        Sequence[str],
        Parameter(
            metavar="WORD", show_default=False, help="A word that stands for an empty cell. Repeatable."
        ),
    ] = ()
    sheet: Annotated[str | None, Parameter(metavar="NAME", help="The sheet of a workbook.")] = None


@Parameter(name="*", group="Columns")
@dataclass(frozen=True, kw_only=True)
class Roles:
    target: Target = None
    groups: Annotated[
        str | None,
        Parameter(metavar="COLUMN", help="Keep the rows of a group, such as a patient, together in testing."),
    ] = None
    text: Text = ()

    def read(
        self, path: Path, files: Files, model: "TableModel | None" = None
    ) -> tuple[Any, str, str | None]:
        """Return a labelled table, typed as any `model` needs, and the names of its target and its groups."""
        if (target := self.target or (model.target if model else None)) is None:
            headings = io.read_table(path, sheet=files.sheet, schema={}, dialect=files).attrs["headings"]
            raise UsageError(f"name the column to predict with --target; choose from {io.listed(headings)}")
        text = [target, *filter(None, [self.groups]), *self.text]
        if model:
            frame = io.read_for(model, path, target=target, text=text, sheet=files.sheet, dialect=files)
        else:
            frame = io.read_table(path, text=text, sheet=files.sheet, dialect=files)
        for note in frame.attrs["notes"]:
            warn(f"{path}: {note}")
        groups = self.groups and io.find_column(frame.columns, self.groups)
        return frame, io.find_column(frame.columns, target), groups


@Parameter(name="*", group="Stream")
@dataclass(frozen=True, kw_only=True)
class Streaming:
    batch_size: Annotated[
        int | None,
        Parameter(metavar="ROWS", help="Rows to predict before learning from them. Default: about 1%."),
    ] = None
    using: Annotated[
        Sequence[str],
        Parameter(metavar="NAME", show_default=False, help="A learner, such as nse. Repeatable."),
    ] = ()
    member: Annotated[
        Literal["logistic", "naive-bayes", "tree"] | None,
        Parameter(help="The classifier that learns each batch. Default: the learner's own."),
    ] = None
    withhold_labels: Annotated[bool, Parameter(help="Give the learners only the first batch's labels.")] = (
        False
    )

    def __post_init__(self) -> None:
        if self.batch_size is not None and self.batch_size < 2:
            raise UsageError(f"--batch-size must be at least 2, not {self.batch_size}; try 100")
        if self.member and self.withhold_labels:
            raise UsageError("the learners of --withhold-labels have no members; leave out --member")


@dataclass(frozen=True)
class Sources:
    """The user's engines: functions of a row, and for each other tool its files by input."""

    functions: Mapping[str, Any]
    stored: Mapping[str, Mapping[Path, Path]]

    @classmethod
    def of(cls, outside: Outside, paths: Sequence[Path]) -> "Sources":
        stored = {name: find_outputs(folder, paths, io.is_table) for name, folder in outside.folders.items()}
        return cls(outside.functions, stored)

    @property
    def names(self) -> dict[str, Any]:
        """The engines, as far as loading a profile needs them."""
        return {**self.functions, **dict.fromkeys(self.stored, ())}

    def files(self, path: Path) -> list[Path]:
        return [files[path] for files in self.stored.values() if path in files]

    def engines(self, path: Path, rows: int) -> dict[str, Any]:
        """The engines for one table. A tool that has no file for it abstains."""
        stored = {
            name: io.read_predictions(files[path], rows) if path in files else [None] * rows
            for name, files in self.stored.items()
        }
        return {**self.functions, **stored}


# The values of a command's parameters when none of their options is given.
FILES = Files()
ROLES = Roles()
STREAMING = Streaming()
