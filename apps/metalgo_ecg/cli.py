"""`metalgo ecg`."""

import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from cyclopts import App, Parameter

from metalgo import PredictiveSelection, Profile, UsageError
from metalgo.architect.deployment import outside_changes
from metalgo.evaluate.comparison import Row
from metalgo_ecg import beat_types, evaluation, fusion, rhythm
from metalgo_ecg.analysis import Analyst
from metalgo_ecg.engines import ENGINES
from metalgo_ecg.evaluation import Reading
from metalgo_ecg.identity.commands import enroll, identify
from metalgo_ecg.io import is_recording, recording_files
from metalgo_ecg.options import SIGNAL, Rate, Signal
from metalgo_ecg.outputs import SUFFIXES, summary, write_analysis, write_fused
from metalgo_ecg.outside import StoredBeats
from metalgo_ecg.profiles import SHIPPED_PROFILE, Setup
from metalgo_ecg.quality import TIERS
from metalgo_ecg.triage_command import triage
from metalgo_kit.apps import EngineStatus, sample_folder
from metalgo_kit.batch import Batch, Job, Result
from metalgo_kit.comparisons import Layout, comparison_blocks, present
from metalgo_kit.exits import ExitStatus
from metalgo_kit.guards import check_outputs
from metalgo_kit.inputs import find_inputs
from metalgo_kit.options import CHOICE, COMMON, Choice, Common, OutputFile, OutputFolder
from metalgo_kit.outside import OUTSIDE, Outside, find_outputs
from metalgo_kit.report import Block, Paragraph, Section, write_report
from metalgo_kit.run import demo_batch, run_batch
from metalgo_kit.streams import say, say_json
from metalgo_kit.tables import Table
from metalgo_kit.terminal import show_table

app = App(name="ecg", help="Find the beats, rhythm and variability of ECG recordings.")

for command in (triage, enroll, identify):
    app.command(command)

Task = Annotated[Literal["beats", "types", "rhythm"], Parameter(help="What the labels are of.")]
Seconds = Annotated[float | None, Parameter(metavar="SECONDS")]


@app.command
def run(
    *inputs: Path,
    out: OutputFolder,
    start: Seconds = None,
    end: Seconds = None,
    signal: Signal = SIGNAL,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Write the beats, rhythm, episodes and heart-rate variability of each recording.

    Parameters
    ----------
    inputs
        Recordings, or folders to search: WFDB, EDF, BDF, CSV, text, NumPy or MATLAB.
    start
        Where to begin, from the start of each recording.
    end
        Where to stop.
    """
    found = find_inputs(inputs, is_recording, out=out)
    batch = _batch([source.path for source in found], signal, choice, outside, start, end)
    return run_batch(batch, found, out, common)


@app.command
def compare(
    *data: Path,
    task: Task = "beats",
    signal: Signal = SIGNAL,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Print the error and time of each engine and pattern, overall and by noise tier.

    Parameters
    ----------
    data
        Recordings, or folders of them, with NAME.atr or NAME.truth.csv beside each.
    """
    if task != "beats":
        return _classification(task, data, None, signal, choice, outside, common)
    files = evaluation.labelled_records(data)
    check_outputs(common.report, inputs=[*files.truths, *files.truths.values()], force=common.force)
    setup = _setup(files.truths, choice, outside)
    comparison = evaluation.compare_files(
        files, signal.reading, setup, choice.using, common.jobs, quiet=common.quiet
    )
    return present(comparison, LAYOUT, common, title="ECG beats: comparison", unlabelled=files.unlabelled)


@app.command
def fit(
    *data: Path,
    out: OutputFile,
    task: Task = "beats",
    time_limit: Seconds = None,
    signal: Signal = SIGNAL,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Refit tiers, weights and routes on your labelled recordings, and write a profile.

    Parameters
    ----------
    data
        Recordings, or folders of them, with NAME.atr or NAME.truth.csv beside each.
    time_limit
        The most time that an hour of signal like this may take.
    """
    if task != "beats":
        if time_limit is not None:
            raise UsageError("--time-limit is for --task beats; leave it out")
        return _classification(task, data, out, signal, choice, outside, common)
    files = evaluation.labelled_records(data)
    check_outputs(out, common.report, inputs=[*files.truths, *files.truths.values()], force=common.force)
    setup = _setup(files.truths, choice, outside)
    profile, comparison = evaluation.fit_files(
        files, signal.reading, setup, choice.using, time_limit, common.jobs, quiet=common.quiet
    )
    profile.save(out)
    remarks = [*_what_changed(profile, setup), f"Use it with --profile {out}"]
    return present(
        comparison, LAYOUT, common, title="ECG beats: fit", unlabelled=files.unlabelled, remarks=remarks
    )


@app.command
def fuse(
    *outputs: Path,
    out: OutputFile,
    fs: Rate = None,
    weight: Annotated[Sequence[float], Parameter(metavar="W", show_default=False)] = (),
    common: Common = COMMON,
) -> ExitStatus:
    """Vote over the beats that other tools found in one recording.

    Parameters
    ----------
    outputs
        WFDB annotation files, or lists of beat samples or times. The result is CSV if -o ends in .csv.
    weight
        Repeat it to give each file's vote a weight, in order.
    """
    check_outputs(out, common.report, inputs=outputs, force=common.force)
    fused = fusion.fuse(outputs, fs=fs, weights=weight or None)
    write_fused(fused, out)
    rows = [
        (str(path), count, float(1000 * lag))
        for path, count, lag in zip(outputs, fused.counts, fused.lags_s, strict=True)
    ]
    table = Table(["file", "beats", "lag_ms"], rows, formats={"lag_ms": ".0f"})
    outcome = f"{len(fused.times_s)} beats, {np.sum(fused.support < 1)} of them disputed; see {out}"
    if common.report:
        write_report(common.report, "ECG beats: vote", [Paragraph(outcome), table])
    if common.json:
        inputs = [dict(zip(table.columns, row, strict=True)) for row in rows]
        say_json({"output": out, "beats": len(fused.times_s), "inputs": inputs})
    elif not common.quiet:
        show_table(table)
        say(outcome)
    return ExitStatus.DONE


def list_engines() -> list[EngineStatus]:
    return [EngineStatus(engine.name, engine.description) for engine in ENGINES.values()]


def demo(out: Path, common: Common) -> list[Block]:
    samples = find_inputs([sample_folder("ecg")], is_recording)
    blocks = demo_batch(_batch([], SIGNAL, CHOICE, OUTSIDE), samples, out, common)
    comparison = evaluation.compare(sample_folder("ecg"))
    return [
        Paragraph("The samples are simulated, so their errors say little about real recordings."),
        *blocks,
        Section("Engines against patterns", comparison_blocks(comparison, LAYOUT)),
    ]


def _classification(
    task: str,
    data: Sequence[Path],
    out: Path | None,
    signal: Signal,
    choice: Choice,
    outside: Outside,
    common: Common,
) -> ExitStatus:
    """Compare the classifiers of beats or of rhythm or, given `out`, fit them."""
    if outside != OUTSIDE:
        raise UsageError("outside engines are for --task beats; leave them out")
    module: Any = beat_types if task == "types" else rhythm
    files: Any = evaluation.labelled_records(data) if task == "types" else rhythm.labelled_records(data)
    check_outputs(out, common.report, inputs=files.truths, force=common.force)
    profile = module.load_profile(choice.profile) if choice.profile else None
    work = module.fit_files if out else module.compare_files
    result, remarks = (
        work(files, signal.reading.open, profile, choice.using, common.jobs, quiet=common.quiet),
        [],
    )
    if out:
        result.profile.save(out)
        result, remarks = result.comparison, [*result.changes, f"Use it with --profile {out}"]
    return present(
        result, module.LAYOUT, common, title=f"ECG {task}", unlabelled=files.unlabelled, remarks=remarks
    )


def _setup(records: Iterable[Path], choice: Choice, outside: Outside) -> Setup:
    setup = Setup.of(choice.profile, _engines(records, outside))
    choice.check_using(setup.systems)
    return setup


def _engines(records: Iterable[Path], outside: Outside) -> dict[str, Any]:
    stored = {
        name: StoredBeats(name, find_outputs(folder, records, _may_hold_beats))
        for name, folder in outside.folders.items()
    }
    return outside.functions | stored


def _may_hold_beats(path: Path) -> bool:
    others = (".hea", ".dat", ".json", ".edf", ".bdf", ".mat", ".html", ".png", ".hrv.csv", ".rr.txt")
    return not path.name.lower().endswith(others)


def _batch(
    records: Sequence[Path],
    signal: Signal,
    choice: Choice,
    outside: Outside,
    start: float | None = None,
    end: float | None = None,
) -> Batch:
    analyst = Analyst.of(choice.profile, _engines(records, outside), choice.using, start, end)
    setup, reading = analyst.setup, signal.reading
    choice.check_using(setup.systems)
    stored = [engine.files for engine in setup.outside if isinstance(engine, StoredBeats)]
    return Batch(
        title="ECG",
        headline=("duration_s", "beats", "mean_rate_bpm", "unusable_s", "rhythm", "rmssd_ms"),
        overview=lambda figures: [Paragraph("This is research software, not a medical device.")],
        process=partial(_process, reading, analyst),
        suffixes=SUFFIXES,
        settings={
            "reading": reading,
            "stretch": [start, end],
            "using": choice.using,
            "profile": choice.profile or SHIPPED_PROFILE,
            "outside": outside.settings,
        },
        companions=lambda path: [*recording_files(path), *(files[path] for files in stored if path in files)],
    )


def _process(reading: Reading, analyst: Analyst, job: Job) -> Result:
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        recording = reading.open(job.path)
    analysis = analyst.analyze(recording)
    write_analysis(analysis, job)
    failures = [f"{failure} (on {count} windows)" for failure, count in analysis.beats.trace.failures.items()]
    blocks: Sequence[Block] = ()
    if job.wants_report:
        from metalgo_ecg.report import recording_blocks  # Matplotlib is slow to import

        blocks = recording_blocks(analysis, [*ENGINES.values(), *analyst.setup.outside])
    return Result(summary(analysis), blocks, [*(str(warning.message) for warning in caught or ()), *failures])


def _what_changed(profile: Profile, earlier: Setup) -> list[str]:
    default = profile.settings["default"]
    if not profile.figures["refitted"]:
        remarks = [
            "Refitting gained nothing beyond noise, so the default stays as it was (the row `present`)."
        ]
    elif isinstance(default, PredictiveSelection) and default.routes_:
        routes = (f"{tier}: {default.routes_[tier].name}" for tier in TIERS if tier in default.routes_)
        remarks = [f"The default is now {default.name} ({', '.join(routes)})."]
    else:
        remarks = [f"The default is now {default.name}."]
    return remarks + outside_changes(earlier, default)


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else np.nan


def _found(row: Row) -> float:
    return row.out_of - row.counts["missed"]


LAYOUT = Layout(
    measure="error %",
    time="s/hour",
    per=lambda row: row.counts["hours"],
    digits=3,
    columns={
        "sensitivity %": lambda row: _percent(_found(row), row.out_of),
        "precision %": lambda row: _percent(_found(row), _found(row) + row.counts["false"]),
        "50 ms error %": lambda row: _percent(row.counts["errors_50ms"], row.out_of),
    },
    category="tier",
)
