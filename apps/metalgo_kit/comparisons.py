"""Showing a comparison: what `compare` and `fit` print and report in every app."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

from metalgo.evaluate.results import Comparison, Row
from metalgo_kit.exits import ExitStatus
from metalgo_kit.options import Common
from metalgo_kit.report import Bar, Bars, Block, Paragraph, write_report
from metalgo_kit.streams import complain, say, say_json, warn
from metalgo_kit.tables import Cell, Table
from metalgo_kit.terminal import Console, show_table

if TYPE_CHECKING:
    from metalgo.architect.deployment import Redeployment


@dataclass(frozen=True)
class Layout:
    """An app's measure and its unit of time. Errors are multiplied by `scale`, and times divided by `per`.

    `columns` adds figures that are worked out from a row's counts. `category` names the categories.
    `meaning` spells out the measures' abbreviations in a report.
    """

    measure: str
    time: str
    per: Callable[[Row], float]
    scale: float = 100
    digits: int = 2
    columns: Mapping[str, Callable[[Row], float]] = field(default_factory=dict)
    category: str = "category"
    meaning: str = ""

    def figures(self, row: Row) -> dict[str, float]:
        extra = {name: column(row) for name, column in self.columns.items()}
        return {self.measure: self.scale * row.error, **extra, self.time: row.seconds / self.per(row)}


def present(
    comparison: Comparison,
    layout: Layout,
    common: Common,
    *,
    title: str,
    unlabelled: Sequence[Path] = (),
    remarks: Sequence[str] = (),
    more: Sequence[Block] = (),
) -> ExitStatus:
    """Print a comparison or its JSON, write its report with `more` blocks, and return the exit status."""
    if unlabelled:
        warn(f"left out {len(unlabelled)} inputs without labels, such as {unlabelled[0]}")
    for failure, count in comparison.failures.items():
        warn(f"{failure} (on {count} items)")
    for path, cause in comparison.left_out.items():
        complain(f"{path}: {cause}")
    if common.report:
        write_report(
            common.report, title, [*map(Paragraph, remarks), *comparison_blocks(comparison, layout), *more]
        )
    if common.json:
        say_json({**comparison.to_dict(), "remarks": remarks})
    else:
        overall, *rest = comparison_tables(comparison, layout)
        console = Console()
        parts = _narrowed(overall, layout, console.width) if console.is_terminal else [overall]
        for table in [*parts, *rest]:
            show_table(table)
            say("")
        say("\n".join([verdict(comparison, layout), *remarks]))
    return ExitStatus.FAILED if comparison.left_out else ExitStatus.DONE


def present_fit(
    result: "Redeployment",
    out: Path,
    layout: Layout,
    common: Common,
    *,
    title: str,
    unlabelled: Sequence[Path],
    remarks: Sequence[str] = (),
) -> ExitStatus:
    """Save the new profile, and `present` its comparison with what changed."""
    result.profile.save(out)
    remarks = [*result.changes, *remarks, how_to_use(out)]
    return present(result.comparison, layout, common, title=title, unlabelled=unlabelled, remarks=remarks)


def how_to_use(profile: Path) -> str:
    return f"Use it with --profile {profile}"


def comparison_blocks(comparison: Comparison, layout: Layout) -> list[Block]:
    problems = [*(f"{path}: {cause}" for path, cause in comparison.left_out.items()), *comparison.failures]
    return [
        Paragraph(verdict(comparison, layout)),
        *(Paragraph(problem, warning=True) for problem in problems),
        _chart(comparison, layout),
        *comparison_tables(comparison, layout),
        *([Paragraph(layout.meaning)] if layout.meaning else []),
    ]


def comparison_tables(comparison: Comparison, layout: Layout) -> list[Table]:
    """The overall table and, where there are categories, each system's error and the winners in each."""
    number = f".{layout.digits}f"
    records: list[dict[str, Cell]] = []
    for row in comparison.rows:
        figures = layout.figures(row)
        bounds = (
            ""
            if isnan(row.interval[0])
            else "–".join(format(layout.scale * end, number) for end in row.interval)
        )
        error: dict[str, Cell] = {layout.measure: figures.pop(layout.measure), "95% interval": bounds}
        records.append({"name": row.name, "kind": row.kind, **error, **figures})
    best = [list(comparison).index(comparison.best().name)]
    formats = dict.fromkeys([layout.measure, *layout.columns], number) | {layout.time: ".3f"}
    overall = Table(list(records[0]), [list(record.values()) for record in records], "", formats, best)
    if all(isnan(row.interval[0]) for row in comparison.rows):
        overall = _only(overall, [name for name in overall.columns if name != "95% interval"])
    # A category with nothing to get right has no error rate, and so no winner.
    parts = {name: part for name, part in comparison.categories.items() if part.rows[0].out_of}
    if not parts:
        return [overall]

    by_system = Table(
        ["name", *parts],
        [[name, *(layout.scale * part[name].error for part in parts.values())] for name in comparison],
        f"{layout.measure} by {layout.category}",
        dict.fromkeys(parts, number),
    )
    if len(comparison.rows) == 1:
        return [overall, by_system]
    kinds = [kind for kind in ("engine", "pattern") if any(row.kind == kind for row in comparison.rows)]
    winners = Table(
        [layout.category, "size", *(f"best {kind}" for kind in kinds)],
        [
            [name, round(part.rows[0].out_of), *(_winner(part, kind, layout) for kind in kinds)]
            for name, part in parts.items()
        ],
        f"The best in each {layout.category}",
    )
    return [overall, by_system, winners]


def verdict(comparison: Comparison, layout: Layout) -> str:
    """Say in one sentence what combining gained, and whether that is beyond noise."""
    if not {"engine", "pattern"} <= {row.kind for row in comparison.rows}:
        return f"Lowest {layout.measure}: {_winner(comparison, comparison.rows[0].kind, layout)}."
    engine, pattern = comparison.best("engine"), comparison.best("pattern")
    both = ". ".join(f"Best {kind}: {_winner(comparison, kind, layout)}" for kind in ("engine", "pattern"))
    if pattern.errors >= engine.errors:
        return f"{both}; combining gains nothing here."
    surety = "beyond noise" if pattern.difference[1] < 0 else "which may be noise"
    return f"{both}, {1 - pattern.errors / engine.errors:.0%} less, {surety}."


def _narrowed(overall: Table, layout: Layout, room: int) -> list[Table]:
    """Move the app's own columns to a second table if the names would otherwise have to be broken."""
    needed = sum(
        max(map(len, [*name.split(), *cells])) + 2
        for name, *cells in zip(overall.columns, *overall.texts, strict=True)
    )
    if needed <= room or not layout.columns:
        return [overall]
    main = [name for name in overall.columns if name not in layout.columns]
    return [_only(overall, main), _only(overall, ["name", *layout.columns])]


def _only(table: Table, columns: Sequence[str]) -> Table:
    kept = [table.columns.index(name) for name in columns]
    return replace(table, columns=columns, rows=[[row[index] for index in kept] for row in table.rows])


def _winner(comparison: Comparison, kind: str, layout: Layout) -> str:
    row = comparison.best(kind)
    return row.name if isnan(row.error) else f"{row.name} ({layout.scale * row.error:.{layout.digits}f})"


def _chart(comparison: Comparison, layout: Layout) -> Bars:
    rows = sorted((row for row in comparison.rows if not isnan(row.error)), key=lambda row: row.error)
    bars = [
        Bar(row.name, row.kind, row.error, f"{layout.scale * row.error:.{layout.digits}f}", row.interval)
        for row in rows
    ]
    notes = []
    if {"engine", "pattern"} <= {row.kind for row in rows}:
        notes.append("A pattern combines engines.")
    if any(row.kind == "ceiling" for row in rows):
        notes.append("An oracle knows the truth, and picks the best of what the engines said.")
    if not all(isnan(row.interval[0]) for row in rows):
        notes.append("Lines are 95% intervals, cut at the edge.")
    return Bars(f"{layout.measure} (lower is better)", bars, " ".join(notes))
