"""Turning blocks into HTML."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from metalgo.files import atomic_path
from metalgo_kit.report.blocks import Block, Section
from metalgo_kit.tables import cell_text

if TYPE_CHECKING:
    from jinja2 import Environment

_LEAST_CONTENTS = 4  # a page with as many sections starts with links to them


def write_report(path: Path, title: str, blocks: Sequence[Block]) -> None:
    """Write one HTML file that needs no other file, no network and no script."""
    page = _templates().get_template("page.html")
    sections = [(place, block) for place, block in enumerate(blocks, 1) if isinstance(block, Section)]
    contents = sections if len(sections) >= _LEAST_CONTENTS else []
    pieces = page.generate(title=title, blocks=blocks, contents=contents, version=version("metalgo"))
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(pieces)


def render_blocks(blocks: Sequence[Block]) -> str:
    """The HTML of `blocks`, without a page around it."""
    return _templates().get_template("blocks.html").render(blocks=blocks, contents=[]).strip()


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # most runs want no report

    templates = Environment(
        loader=PackageLoader("metalgo_kit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["cell_text"] = cell_text
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates
