"""The options that say how to read tables, and what a profile remembers of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from metalgo_table import io
from metalgo_table.io.dialect import Dialect

if TYPE_CHECKING:
    from metalgo_table.model import TableModel


@Parameter(name="*", group="Files")
@dataclass(frozen=True, kw_only=True)
class Files(Dialect):
    sheet: Annotated[str | None, Parameter(metavar="NAME", help="The sheet of a workbook.")] = None

    def read(self, path: Path, text: Sequence[str]) -> Any:
        """Read a table to learn from."""
        return io.read_table(path, text=text, sheet=self.sheet, dialect=self)

    def read_for(self, model: "TableModel", path: Path, text: Collection[str] = ()) -> Any:
        """Read a table as the one was read that `model` has learned from."""
        earlier = model.profile.settings.get("reading", {})
        dialect = replace(
            self,
            missing=[*earlier.get("missing", ()), *self.missing],
            match_case=self.match_case or earlier.get("match_case", False),
        )
        schema = {name: getattr(code, "levels", None) for name, code in model.encoding.codes.items()}
        # A user's function may look at any column.
        return io.read_table(
            path, text=text, sheet=self.sheet, schema=schema, others=bool(model.outside), dialect=dialect
        )

    def remembered_by(self, model: "TableModel") -> "TableModel":
        """Return `model` with the options that tell what cells mean, and so hold for later tables too."""
        reading = {"missing": list(self.missing), "match_case": self.match_case}
        profile = replace(model.profile, settings={**model.profile.settings, "reading": reading})
        return replace(model, profile=profile)


FILES = Files()
