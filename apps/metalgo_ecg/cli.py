"""`metalgo ecg`."""

import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import App, Parameter

from metalgo import PredictiveSelection, Profile
from metalgo.architect.deployment import outside_changes
from metalgo.evaluate.comparison import Row
from metalgo_ecg import evaluation, fusion
from metalgo_ecg.detection import Analysis, find_beats
from metalgo_ecg.engines import ENGINES
from metalgo_ecg.evaluation import Reading
from metalgo_ecg.io import is_recording, recording_files
from metalgo_ecg.options import SIGNAL, Rate, Signal
from metalgo_ecg.outputs import SUFFIXES, summary, write_analysis, write_fused
from metalgo_ecg.outside import StoredBeats
from metalgo_ecg.profiles import SHIPPED_PROFILE, Setup
from metalgo_ecg.quality import TIERS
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

app = App(name="ecg", help="Find the heartbeats in ECG recordings.")


@app.command
def run(
    *inputs: Path,
    out: OutputFolder,
    signal: Signal = SIGNAL,
    choice: Choice = CHOICE,
    outside: Outside = OUTSIDE,
    common: Common = COMMON,
) -> ExitStatus:
    """Write the beats of each recording, with their confidence and noise tier.

    Parameters
    ----------
    inputs
        Recordings, or folders to search: WFDB, EDF, BDF, CSV, text, NumPy or MATLAB.
    """
    found = find_inputs(inputs, is_recording, out=out)
    batch = _batch([source.path for source in found], signal, choice, outside)
    return run_batch(batch, found, out, common)


@app.command
def compare(
    *data: Path,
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
    time_limit: Annotated[float | None, Parameter(metavar="SECONDS")] = None,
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


def _setup(records: Iterable[Path], choice: Choice, outside: Outside) -> Setup:
    stored = {
        name: StoredBeats(name, find_outputs(folder, records, _may_hold_beats))
        for name, folder in outside.folders.items()
    }
    setup = Setup.of(choice.profile, outside.functions | stored)
    choice.check_using(setup.systems)
    return setup


def _may_hold_beats(path: Path) -> bool:
    return path.suffix.lower() not in (".hea", ".dat", ".json", ".edf", ".bdf", ".mat", ".html", ".png")


def _batch(records: Sequence[Path], signal: Signal, choice: Choice, outside: Outside) -> Batch:
    setup, reading = _setup(records, choice, outside), signal.reading
    stored = [engine.files for engine in setup.outside if isinstance(engine, StoredBeats)]
    return Batch(
        title="ECG beats",
        process=partial(_process, reading, setup, choice.using),
        suffixes=SUFFIXES,
        settings={
            "reading": reading,
            "using": choice.using,
            "profile": choice.profile or SHIPPED_PROFILE,
            "outside": outside.settings,
        },
        companions=lambda path: [*recording_files(path), *(files[path] for files in stored if path in files)],
    )


def _process(reading: Reading, setup: Setup, using: str | None, job: Job) -> Result:
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        recording = reading.open(job.path)
    analysis = Analysis(recording, find_beats(recording, setup, using))
    write_analysis(analysis, job)
    failures = [f"{failure} (on {count} windows)" for failure, count in analysis.beats.trace.failures.items()]
    blocks: Sequence[Block] = ()
    if job.wants_report:
        from metalgo_ecg.report import recording_blocks  # Matplotlib is slow to import

        blocks = recording_blocks(analysis, [*ENGINES.values(), *setup.outside])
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
