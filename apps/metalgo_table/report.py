"""What the commands show: comparisons, confusions, the use of each column, and predictions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from metalgo.arrays import Floats, Objects
from metalgo.evaluate.results import Comparison
from metalgo_kit.comparisons import Layout, comparison_blocks, present
from metalgo_kit.exits import ExitStatus
from metalgo_kit.options import Common
from metalgo_kit.report import Block, Details, Paragraph, Section
from metalgo_kit.streams import warn
from metalgo_kit.tables import Cell, Table
from metalgo_table.columns import kind_of, uselessness
from metalgo_table.model import TableModel

LAYOUT = Layout("error %", "ms/row", lambda row: row.out_of / 1000)

_LARGEST_MATRIX, _CONFUSIONS_LISTED = 12, 25  # classes; pairs of them
_MOST_COLUMNS_OPEN = 30
_DOUBTS_LISTED = 10


def show(
    comparison: Comparison,
    frame: Any,
    target: str,
    groups: str | None,
    model: TableModel | None,
    common: Common,
    *,
    title: str,
    remarks: Sequence[str] = (),
) -> ExitStatus:
    """Print and report what `compare` or `fit` has found."""
    for warning in comparison.warnings:
        warn(warning)
    more = _explanation(comparison, frame, target, groups, model) if common.report else []
    comparison = replace(comparison, warnings=[*frame.attrs["notes"], *comparison.warnings])
    return present(comparison, LAYOUT, common, title=title, remarks=remarks, more=more)


def choice(model: TableModel, *, asked: bool) -> str:
    """Say what answers and, if the table shows a rival as good and the user has not `asked` for it, why."""
    assert model.comparison is not None
    answer, chosen = f"The profile answers with {model.chosen}", model.comparison[model.chosen]
    rivals = [row for row in model.comparison.rows if row.kind != "ceiling" and row is not chosen]
    if asked or all(row.errors > chosen.errors for row in rivals):
        return f"{answer}."
    rival = min(rivals, key=lambda row: row.errors).name
    return (
        f"{answer}, since the fewest errors are often luck, and {rival} does not give clearly better "
        f"probabilities. To take that instead, add --using {rival}."
    )


def fit_blocks(model: TableModel, frame: Any) -> list[Block]:
    assert model.comparison is not None
    explanation = _explanation(model.comparison, frame, model.target, None, model)
    return [*comparison_blocks(model.comparison, LAYOUT), *explanation]


def prediction_blocks(labels: Objects, scores: Floats, rows: Sequence[int], model: TableModel) -> list[Block]:
    """How often each class was predicted for one table, and its most doubtful rows."""
    counts = Counter(map(str, labels)).most_common()
    shares = Table(
        [f"predicted {model.target}", "rows", "%"],
        [[label, count, 100 * count / len(labels)] for label, count in counts],
        formats={"%": ".1f"},
    )
    return [shares, _doubts(labels, scores, rows, model.classes)]


def _explanation(
    comparison: Comparison, frame: Any, target: str, groups: str | None, model: TableModel | None
) -> list[Block]:
    name = model.chosen if model and model.chosen in comparison else comparison.best().name
    roles = {target: "the target"} | ({groups: "groups"} if groups else {})
    columns = _columns(frame[frame[target].notna()], roles, model)
    notes = [Paragraph(note[0].upper() + note[1:]) for note in (*frame.attrs["notes"], *comparison.warnings)]
    title = "How the table was read"
    return [
        Section(f"What {name} confuses", _confusions(comparison.confusion(name))),
        Section(title, [*notes, columns])
        if len(columns.rows) <= _MOST_COLUMNS_OPEN
        else Section(title, [*notes, Details(f"All {len(columns.rows):,} columns", [columns])]),
    ]


def _confusions(matrix: Any) -> list[Block]:
    """The whole matrix if it fits a page, and else its largest errors."""
    counts, truths, said = (
        matrix.to_numpy().round().astype(int),
        list(map(str, matrix.index)),
        list(map(str, matrix)),
    )
    totals = counts.sum(axis=1)
    if len(truths) <= _LARGEST_MATRIX:
        right = 100 * counts.diagonal() / np.where(totals, totals, np.nan)
        rows = [
            [truth, *row, share] for truth, row, share in zip(truths, counts.tolist(), right, strict=True)
        ]
        return [
            Paragraph("Each row is a true class, and each column a prediction."),
            Table(["truth", *said, "right %"], rows, formats={"right %": ".1f"}),
        ]
    np.fill_diagonal(counts, 0)
    worst = np.unravel_index(np.argsort(-counts, axis=None, kind="stable")[:_CONFUSIONS_LISTED], counts.shape)
    pairs = [
        [truths[row], said[column], counts[row, column], totals[row]]
        for row, column in zip(*worst, strict=True)
        if counts[row, column]
    ]
    return [Table(["truth", "prediction", "rows", "out of"], pairs, "The commonest errors")]


def _columns(frame: Any, roles: Mapping[str, str], model: TableModel | None) -> Table:
    def use(name: str) -> str:
        if name in roles:
            return roles[name]
        if model and name in model.columns:
            return model.columns[name]
        reason = uselessness(frame[name]) or (model and "the profile does not use it")
        return f"left out: {reason}" if reason else kind_of(frame[name])

    rows: list[list[Cell]] = [
        [name, use(name), cells.nunique(), int(cells.isna().sum())] for name, cells in frame.items()
    ]
    return Table(["column", "used as", "values", "empty cells"], rows)


def _doubts(labels: Objects, scores: Floats, numbers: Sequence[int], classes: Sequence[Any]) -> Table:
    rows: list[list[Cell]] = []
    for row in np.argsort(scores.max(axis=1), kind="stable")[:_DOUBTS_LISTED].tolist():
        first, second = np.argsort(-scores[row], kind="stable")[:2]
        rows.append(
            [numbers[row], str(labels[row]), scores[row, first], str(classes[second]), scores[row, second]]
        )
    columns = ["row", "prediction", "confidence", "runner-up", "its chance"]
    return Table(columns, rows, "The most doubtful rows", {"confidence": ".2f", "its chance": ".2f"})
