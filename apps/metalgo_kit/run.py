"""An app's `run` command: a batch, with its summary, its report and what is printed."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from metalgo.errors import InputError
from metalgo_kit.batch import SUMMARY, Batch, Done, Failed, Outcome, outcome_of, process_batch
from metalgo_kit.exits import ExitStatus, explain
from metalgo_kit.inputs import Input
from metalgo_kit.options import Common
from metalgo_kit.record import Record
from metalgo_kit.report import Block, Details, Paragraph, write_report
from metalgo_kit.streams import complain, note, say, say_json
from metalgo_kit.tables import Cell, Table, write_csv
from metalgo_kit.terminal import show_table

Outcomes = Mapping[Path, Outcome]

_MOST_ROWS_PRINTED = 50
_MOST_SECTIONS_OPEN = 4


def run_batch(batch: Batch, inputs: Sequence[Input], out: Path, common: Common) -> ExitStatus:
    """Process `inputs` into the folder `out`, honour the common options, and return the exit status."""
    with Record.open(out) as record:
        outcomes = _process(batch, inputs, record, common, wants_report=common.report is not None)
        statuses = [outcome.status for outcome in outcomes.values() if isinstance(outcome, Failed)]
        try:
            _write_summary(outcomes, record)
            if common.report:
                with record.writing_overview(common.report) as draft:
                    write_report(draft, batch.title, _report(batch, outcomes, record))
        except OSError as error:
            complain(f"cannot write the summary or the report: {explain(error)}")
            statuses.append(ExitStatus.FAILED)
        if common.json:
            say_json([_for_programs(path, outcome, record) for path, outcome in outcomes.items()])
        elif not common.quiet:
            _show(outcomes, out, batch.headline)
    return max(statuses, default=ExitStatus.DONE)


def demo_batch(batch: Batch, inputs: Sequence[Input], out: Path, common: Common) -> list[Block]:
    """Process samples as `run_batch` does, and return the blocks of their report."""
    with Record.open(out) as record:
        outcomes = _process(batch, inputs, record, common, wants_report=True)
        _write_summary(outcomes, record)
        if failures := _counts(outcomes).get("failed"):
            raise InputError(f"{failures} of {len(outcomes)} samples failed; see {out / SUMMARY}")
        # Where the samples are installed is of no interest to a reader.
        outcomes = {Path(source.place): outcomes[source.path] for source in inputs}
        if not common.quiet:
            _show(outcomes, out, batch.headline)
        return _report_blocks(outcomes, record, batch.headline, opened=1)


def _process(
    batch: Batch, inputs: Sequence[Input], record: Record, common: Common, *, wants_report: bool
) -> Outcomes:
    """Name failures and warnings as they happen, and return the outcomes in the order of the inputs."""
    outcomes = {}
    for path, outcome in process_batch(batch, inputs, record, common, wants_report=wants_report):
        outcomes[path] = outcome
        if isinstance(outcome, Failed):
            complain(outcome.cause if str(path) in outcome.cause else f"{path}: {outcome.cause}")
        elif not outcome.skipped:
            for warning in outcome.entry.warnings:
                note(f"warning: {path}: {warning}")  # `warn` would add it to every input's JSON
    return {source.path: outcomes[source.path] for source in inputs}


def _status(outcome: Outcome) -> str:
    if isinstance(outcome, Failed):
        return "failed"
    return "skipped" if outcome.skipped else "done"


def _figures(outcome: Outcome) -> Mapping[str, Cell]:
    return outcome.entry.figures if isinstance(outcome, Done) else {}


def _remarks(outcome: Outcome) -> list[str]:
    return outcome.entry.warnings if isinstance(outcome, Done) else [outcome.cause]


def _counts(outcomes: Outcomes) -> dict[str, int]:
    return dict(sorted(Counter(map(_status, outcomes.values())).items()))


def _table(outcomes: Outcomes, headline: Sequence[str]) -> Table:
    def shown(outcome: Outcome) -> dict[str, Cell]:
        return {name: value for name, value in _figures(outcome).items() if not headline or name in headline}

    return Table.from_records(
        [{"input": str(path), "status": _status(o), **shown(o)} for path, o in outcomes.items()]
    )


def _show(outcomes: Outcomes, out: Path, headline: Sequence[str]) -> None:
    if len(outcomes) <= _MOST_ROWS_PRINTED:
        show_table(_table(outcomes, headline))
    counts = ", ".join(f"{count} {status}" for status, count in _counts(outcomes).items())
    say(f"{counts}; see {out / SUMMARY}")


def _for_programs(path: Path, outcome: Outcome, record: Record) -> dict[str, object]:
    files = list(record.files(outcome.entry)) if isinstance(outcome, Done) else []
    row = {"input": path, "status": _status(outcome), **_figures(outcome)}
    warnings = outcome.entry.warnings if isinstance(outcome, Done) else []
    return {**row, "outputs": files, "messages": _remarks(outcome), "warnings": warnings}


def _write_summary(outcomes: Outcomes, record: Record) -> None:
    """The summary describes the folder: this run's inputs, and those whose outputs other runs left there."""
    names = {outcome.entry.name for outcome in outcomes.values() if isinstance(outcome, Done)}
    others = [
        (Path(entry.source), outcome_of(entry, skipped=True))
        for entry in record.entries()
        if entry.name not in names
        and Path(entry.source) not in outcomes
        and all(file.exists() for file in record.files(entry))
    ]
    rows = sorted([*others, *outcomes.items()], key=lambda row: row[0])
    table = Table.from_records(
        [
            {
                "input": str(path),
                "name": outcome.entry.name if isinstance(outcome, Done) else None,
                "status": "done" if isinstance(outcome, Done) else "failed",
                **_figures(outcome),
            }
            for path, outcome in rows
        ]
    )
    messages = ["; ".join(_remarks(outcome)) for _, outcome in rows]
    with record.writing_overview(record.folder / SUMMARY) as draft:
        lines = ([*row, message] for row, message in zip(table.rows, messages, strict=True))
        write_csv(draft, [*table.columns, "message"], lines)


def _report(batch: Batch, outcomes: Outcomes, record: Record) -> list[Block]:
    """The folder that all inputs share is named once, which leaves room for their figures."""
    folders = next(iter(outcomes), Path()).parents
    shared = next((each for each in folders if all(each in path.parents for path in outcomes)), None)
    if shared:
        outcomes = {path.relative_to(shared): outcome for path, outcome in outcomes.items()}
    counts = ", ".join(f"{count} {status}" for status, count in _counts(outcomes).items())
    opened = len(outcomes) if len(outcomes) <= _MOST_SECTIONS_OPEN else 0
    return [
        Paragraph(f"Inputs in {shared}: {counts}." if shared and shared.name else f"Inputs: {counts}."),
        *batch.overview({path: _figures(outcome) for path, outcome in outcomes.items()}),
        *_report_blocks(outcomes, record, batch.headline, opened=opened),
    ]


def _report_blocks(
    outcomes: Outcomes, record: Record, headline: Sequence[str], *, opened: int
) -> list[Block]:
    """The table of inputs, and a section for each. The first few are `opened`, and all that failed."""
    table = _table(outcomes, headline)
    blocks: list[Block] = [replace(table, columns=list(map(_in_words, table.columns)))]
    for place, (path, outcome) in enumerate(outcomes.items()):
        parts: list[Block] = [Paragraph(remark, warning=True) for remark in _remarks(outcome)]
        if isinstance(outcome, Done) and (section := record.section(outcome.entry.name)):
            parts.append(Markup(section))
        if parts:
            blocks.append(Details(str(path), parts, open=isinstance(outcome, Failed) or place < opened))
    return blocks


def _in_words(column: str) -> str:
    """`mean_rate_bpm` becomes "mean rate, bpm"."""
    return re.sub(r"_(s|ms|bpm|px)$", r", \1", column).replace("_pct", " %").replace("_", " ")
