"""What `stream` prints and reports."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from matplotlib.figure import Figure

from metalgo.stream.history import LAST_LABEL, NEWEST_MEMBER, History
from metalgo_kit.options import Common
from metalgo_kit.report import Block, Details, KeyFigures, Paragraph, Picture, write_report
from metalgo_kit.streams import say, say_json, warn
from metalgo_kit.tables import Cell, Table
from metalgo_kit.terminal import show_table
from metalgo_table.io.names import listed
from metalgo_table.options import Streaming
from metalgo_table.stream_rows import StreamRows

_ALARMS_LISTED = 8


def show(
    history: History,
    rows: StreamRows,
    plan: Streaming,
    common: Common,
    *,
    title: str,
    report: Path,
) -> None:
    for warning in rows.warnings:
        warn(warning)
    warnings, remarks = [*rows.notes, *rows.warnings], [_method(history, plan), _alarms(history)]
    write_report(report, title, _blocks(history, rows, warnings, remarks))
    if unused := [name for name, use in rows.used.items() if use.startswith("left out")]:
        remarks.append(f"Left out {listed(unused)}; the report says why.")
    if common.json:
        figures = asdict(history)
        result = {"rows": figures.pop("scores"), **figures, "batch_size": plan.batch_size}
        say_json(result | {"remarks": [history.verdict, *remarks], "warnings": warnings, "report": report})
    else:
        show_table(_table(history))
        say("\n".join(["", history.verdict, *remarks, f"Report: {report}"]))


def _blocks(
    history: History, rows: StreamRows, warnings: Sequence[str], remarks: Sequence[str]
) -> list[Block]:
    best = history.best("learner").name
    labels = {
        best: f"accuracy of {best}",
        NEWEST_MEMBER: "of the newest member alone",
        LAST_LABEL: "of repeating the last label",
    }
    headline: dict[str, Cell] = {label: f"{history[name].accuracy:.1%}" for name, label in labels.items()}
    figure = Figure(figsize=(5.2, 3.6), layout="constrained")
    history.plot(figure.subplots())
    columns = Table(["column", "used as"], list(rows.used.items()))
    return [
        KeyFigures(headline | {"drift alarms": len(history.alarms)}),
        Paragraph(history.verdict),
        *(Paragraph(warning[0].upper() + warning[1:], warning=True) for warning in warnings),
        Picture.from_figure(
            figure, "Accuracy on rows whose labels had not been seen. Baselines are in grey."
        ),
        _table(history),
        *map(Paragraph, remarks),
        Details("How the table was read", [columns], open=len(columns.rows) <= 12),
    ]


def _table(history: History) -> Table:
    columns, *rows = history.cells()
    return Table(columns, rows, highlight=[list(history).index(history.best().name)])


def _method(history: History, plan: Streaming) -> str:
    member = plan.member or history.scores[0].name
    baselines = (
        f"Only the first batch's labels were given: {NEWEST_MEMBER} is the nearest neighbour in that "
        f"batch, and {LAST_LABEL} repeats its last."
        if plan.withhold_labels
        else f"{NEWEST_MEMBER} is {member} fitted on the batch before alone, and {LAST_LABEL} repeats the "
        "label of the row before, which assumes that labels arrive at once."
    )
    return (
        f"Tested {history.sizes.sum():,} rows in batches of {plan.batch_size:,}. "
        f"The minority class is {history.minority!r}. {baselines}"
    )


def _alarms(history: History) -> str:
    if not history.alarms:
        return "No drift alarm. Alarms watch the other columns, and cannot see a change in the labels alone."
    if 2 * len(history.alarms) > len(history.starts):
        return (
            f"Drift alarms in {len(history.alarms):,} of {len(history.starts):,} batches: the columns change "
            "all the time, as they do with seasons or steady drift."
        )
    places = ", ".join(str(start + 1) for start in history.alarms[:_ALARMS_LISTED])
    more = len(history.alarms) - _ALARMS_LISTED
    return f"Drift alarms, by the batch's first row: {places}{f' and {more} more' if more > 0 else ''}."
