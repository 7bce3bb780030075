"""What the commands show: comparisons, confusions, the use of each column, and predictions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from metalgo.evaluate.comparison import Comparison
from metalgo_kit.batch import Result
from metalgo_kit.comparisons import Layout, comparison_blocks, present
from metalgo_kit.exits import ExitStatus
from metalgo_kit.options import Common
from metalgo_kit.report import Block, Details, Paragraph, Section
from metalgo_kit.streams import warn
from metalgo_kit.tables import Cell, Table
from metalgo_table.columns import kind_of, uselessness
from metalgo_table.model import Predictions, TableModel

LAYOUT = Layout("error %", "ms/row", lambda row: row.out_of / 1000)

_LARGEST_MATRIX, _CONFUSIONS_LISTED = 12, 25  # classes; pairs of them
_MOST_COLUMNS_OPEN = 30
_DOUBTS_LISTED = 10
_FEW_CATEGORIES, _LEAST_UNSEEN_SHARE = 12, 0.5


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
    return present(comparison, LAYOUT, common, title=title, remarks=remarks, more=more)


def fit_blocks(model: TableModel, frame: Any) -> list[Block]:
    assert model.comparison is not None
    explanation = _explanation(model.comparison, frame, model.target, None, model)
    return [*comparison_blocks(model.comparison, LAYOUT), *explanation]


def result(predictions: Predictions, frame: Any, model: TableModel, *, with_blocks: bool) -> Result:
    """Sum up the predictions for one table."""
    counts = Counter(map(str, predictions.labels))
    figures: dict[str, Cell] = {
        "rows": len(predictions),
        "commonest": counts.most_common(1)[0][0],
        "confidence": round(float(predictions.confidence.mean()), 3),
    }
    failures = dict.fromkeys(map(str, predictions.trace.failures))
    warnings = [*frame.attrs["notes"], *_strange_columns(frame, model), *failures]
    shares = Table(
        [f"predicted {model.target}", "rows", "%"],
        [[label, count, 100 * count / len(predictions)] for label, count in counts.most_common()],
        formats={"%": ".1f"},
    )
    return Result(figures, [shares, _doubts(predictions)] if with_blocks else [], warnings)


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


def _strange_columns(frame: Any, model: TableModel) -> list[str]:
    """Warn of a column whose few categories have been replaced by others, as when it was coded anew."""
    warnings = []
    for name in model.categories:
        known, cells = model.encoding.codes[name].levels, frame[name].dropna()
        unseen = cells[~cells.isin(known)]
        if len(known) <= _FEW_CATEGORIES and len(unseen) > _LEAST_UNSEEN_SHARE * len(cells):
            warnings.append(
                f"{len(unseen):,} of {len(frame):,} rows have a category in {name!r} that the profile "
                f"does not know, such as {unseen.iloc[0]!r}"
            )
    return warnings


def _doubts(predictions: Predictions) -> Table:
    rows: list[list[Cell]] = [
        [
            row + 1,
            str(predictions.labels[row]),
            predictions.confidence[row],
            str(predictions.classes[second := np.argsort(-predictions.scores[row], kind="stable")[1]]),
            predictions.scores[row, second],
        ]
        for row in np.argsort(predictions.confidence, kind="stable")[:_DOUBTS_LISTED].tolist()
    ]
    columns = ["row", "prediction", "confidence", "runner-up", "its chance"]
    return Table(columns, rows, "The most doubtful rows", {"confidence": ".2f", "its chance": ".2f"})
