"""Reading later tables as the one was read that a model has learned from."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from metalgo.files import StrPath
from metalgo_table.io.dialect import DIALECT, Dialect
from metalgo_table.io.reading import read_table

if TYPE_CHECKING:
    from metalgo_table.model import TableModel


def remembering(model: "TableModel", dialect: Dialect) -> "TableModel":
    """Return `model` with the options that tell what cells mean, and so hold for later tables too."""
    reading = {"missing": list(dialect.missing), "match_case": dialect.match_case}
    profile = replace(model.profile, settings={**model.profile.settings, "reading": reading})
    return replace(model, profile=profile)


def read_for(
    model: "TableModel",
    path: StrPath,
    *,
    target: str | None = None,
    text: Collection[str] = (),
    sheet: str | None = None,
    dialect: Dialect = DIALECT,
) -> Any:
    """Read the columns that `model` needs, with its types and spellings, and any `target` likewise.

    The index has the rows' numbers in a spreadsheet.
    """
    earlier = model.profile.settings.get("reading", {})
    dialect = replace(
        dialect,
        missing=[*earlier.get("missing", ()), *dialect.missing],
        match_case=dialect.match_case or earlier.get("match_case", False),
    )
    schema = {name: getattr(code, "levels", None) for name, code in model.encoding.codes.items()}
    if target is not None:
        schema[target] = list(map(str, model.classes))
    others = bool(model.outside)  # a user's function may look at any column
    return read_table(
        path, text=text, sheet=sheet, schema=schema, others=others, numbered=True, dialect=dialect
    )
