"""`metalgo table`. Pandas and the engines are imported only once a command starts work."""

from dataclasses import replace
from itertools import count
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

import metalgo_table as table
from metalgo.errors import UsageError
from metalgo_kit.apps import EngineStatus, sample_folder
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import AIM, CHOICE, COMMON, Aim, Choice, Common, OutputFile, OutputFolder
from metalgo_kit.outside import OUTSIDE, Outside
from metalgo_table import io
from metalgo_table.options import (
    FILES,
    ROLES,
    STREAMING,
    Data,
    Files,
    ReportFile,
    Roles,
    Sources,
    Streaming,
    Target,
    Text,
)

if TYPE_CHECKING:
    from metalgo_kit.report import Block

app = App(name="table", help="Predict a column of a CSV or Excel table.")


@app.command
def compare(
    data: Data,
    /,
    *,
    roles: Roles = ROLES,
    files: Files = FILES,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Print the error and time of each engine and pattern, on rows that it has not learned from."""
    from metalgo_table import report

    sources = _prepare(data, None, choice, outside, common)
    model = table.TableModel.load(choice.profile, sources.names) if choice.profile else None
    frame, target, groups = roles.read(data, files, model)
    comparison = table.compare(
        frame,
        target,
        groups=groups,
        engines=sources.engines(data, len(frame)),
        profile=model,
        using=choice.using,
        jobs=common.jobs,
        quiet=common.quiet,
    )
    return report.show(comparison, frame, target, groups, model, common, title=f"{data.name}: comparison")


@app.command
def fit(
    data: Data,
    /,
    *,
    out: OutputFile,
    roles: Roles = ROLES,
    files: Files = FILES,
    aim: Aim = AIM,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Train the engines on your table, fit the best way to combine them, and write a profile."""
    from metalgo_kit.comparisons import how_to_use
    from metalgo_table import report

    if choice.profile:
        raise UsageError("fit learns a table afresh, so it takes no --profile; name the new one with -o")
    objective = aim.objective(report.LAYOUT.scale)
    sources = _prepare(data, out, choice, outside, common)
    frame, target, groups = roles.read(data, files)
    model = table.fit(
        frame,
        target,
        groups=groups,
        engines=sources.engines(data, len(frame)),
        using=choice.using,
        objective=objective,
        jobs=common.jobs,
        quiet=common.quiet,
    )
    io.remembering(model, files).save(out)
    assert model.comparison is not None
    remarks = [report.choice(model, asked=bool(choice.using) or aim != AIM), how_to_use(out)]
    title = f"{data.name}: fit"
    return report.show(model.comparison, frame, target, groups, model, common, title=title, remarks=remarks)


@app.command
def run(
    *inputs: Path,
    out: OutputFolder,
    files: Files = FILES,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Write a prediction for each row of each table, with a profile made by `fit`.

    Parameters
    ----------
    inputs
        CSV or Excel tables, or folders to search.
    """
    from metalgo_kit.run import run_batch
    from metalgo_table.run_command import batch_of

    found = find_inputs(inputs, io.is_input, out=out)
    return run_batch(batch_of([source.path for source in found], files, choice, outside), found, out, common)


@app.command
def stream(
    data: Data,
    /,
    *,
    target: Target = None,
    text: Text = (),
    out: ReportFile = None,
    plan: Streaming = STREAMING,
    files: Files = FILES,
    common: Common = COMMON,
) -> ExitStatus:
    """Take the rows in order, predict each batch before learning from it, and report accuracy over time."""
    from metalgo_table import stream_report, streaming
    from metalgo_table.stream_rows import StreamRows

    if out and common.report:
        raise UsageError("-o and --report both name the report; give one of them")
    report = out or common.report or _report_name(data, force=common.force)
    _prepare(data, None, CHOICE, OUTSIDE, replace(common, report=report))
    learners = streaming.learners_for(plan)
    frame, target, _ = Roles(target=target, text=text).read(data, files)
    size = plan.batch_size or streaming.usual_batch_size(len(frame))
    plan, rows = replace(plan, batch_size=size), StreamRows.read(frame, target, size)
    history = streaming.follow(rows, learners, plan, common)
    stream_report.show(history, rows, plan, common, title=f"{data.name}: stream", report=report)
    return ExitStatus.DONE


def list_engines() -> list[EngineStatus]:
    return [EngineStatus(name, description) for name, description in table.ENGINES.items()]


def demo(out: Path, common: Common) -> "list[Block]":
    from metalgo_kit.record import Record
    from metalgo_kit.report import Paragraph, Section
    from metalgo_kit.run import demo_batch
    from metalgo_table import report
    from metalgo_table.run_command import batch_of

    folder, profile = sample_folder("table"), out / "pumps.profile"
    frame = io.read_table(folder / "pumps.csv", text=["state"])
    with Record.open(out) as record:
        record.check_overview(profile, force=common.force)
        model = table.fit(frame, "state", jobs=common.jobs, quiet=common.quiet)
        if common.force or not profile.exists():  # a new one would outdate the predictions
            with record.writing_overview(profile) as draft:
                model.save(draft)
    batch = batch_of([], FILES, Choice(profile=profile), OUTSIDE)
    return [
        Paragraph("The pumps are simulated, so their errors say little about real tables."),
        *demo_batch(batch, find_inputs([folder / "new-pumps.csv"], io.is_input), out, common),
        Section("Engines against patterns", report.fit_blocks(model, frame)),
    ]


def _report_name(data: Path, *, force: bool) -> Path:
    """NAME.stream.html in the working folder or, if that is taken, NAME.stream-2.html and so on."""
    stem = Path(data.name.removesuffix(".gz")).stem
    names = (Path(f"{stem}.stream{f'-{number}' if number > 1 else ''}.html") for number in count(1))
    return next(name for name in names if force or not lexists(name))


def _prepare(data: Path, out: Path | None, choice: Choice, outside: Outside, common: Common) -> Sources:
    """Check the paths of a command that takes one table, and find the user's engines for it."""
    if not data.is_file():
        raise UsageError(f"the table must be one file, and {data} is not; check the name")
    sources = Sources.of(outside, [data])
    inputs = [data, *sources.files(data), *filter(None, [choice.profile])]
    check_outputs(out, common.report, inputs=inputs, force=common.force)
    return sources
