"""Finding the installed apps, and what each offers to the command."""

import ast
from collections.abc import Iterable, Sequence
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

if TYPE_CHECKING:
    from metalgo_kit.options import Common
    from metalgo_kit.report import Block


class EngineStatus(NamedTuple):
    """A row of `metalgo engines`. `remedy` says how to get a missing engine, and is empty otherwise."""

    name: str
    description: str
    remedy: str = ""


class Hooks(Protocol):
    """The functions that stand beside an app's Cyclopts `App`, in the module that its entry point names."""

    def list_engines(self) -> Iterable[EngineStatus]:
        """Every engine of the app, available or not."""

    def demo(self, out: Path, common: "Common") -> Sequence["Block"]:
        """Run on the bundled samples, write under `out`, and return the app's part of the report."""


def installed_apps() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in sorted(entry_points(group="metalgo.apps"), key=lambda e: e.name)}


def hooks(app: EntryPoint) -> Hooks:
    return cast(Hooks, import_module(app.module))


def summary(app: EntryPoint) -> str:
    """The first line of the docstring of the app's package, read without importing it."""
    spec = find_spec(app.module.partition(".")[0])
    source = Path(spec.origin).read_bytes() if spec and spec.origin else b""
    return (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]


def sample_folder(app: str) -> Path:
    """An app's bundled samples: inside this package in a wheel, at the top of a checkout otherwise."""
    package = Path(__file__).parent
    bundled = package / "sample_data"
    return (bundled if bundled.is_dir() else package.parents[1] / "sample_data") / app
