"""`metalgo ecg run`."""

import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from metalgo_ecg.analysis import Analyst
from metalgo_ecg.engines import ENGINES
from metalgo_ecg.io import Reading, recording_files
from metalgo_ecg.options import Signal
from metalgo_ecg.outputs import SUFFIXES, summary, write_analysis
from metalgo_ecg.outside import StoredBeats
from metalgo_ecg.profiles import SHIPPED_PROFILE
from metalgo_kit.batch import Batch, Job, Result
from metalgo_kit.options import Choice
from metalgo_kit.outside import Outside, find_outputs
from metalgo_kit.report import Block, Paragraph


def outside_engines(records: Iterable[Path], outside: Outside) -> dict[str, Any]:
    stored = {
        name: StoredBeats(name, find_outputs(folder, records, _may_hold_beats))
        for name, folder in outside.folders.items()
    }
    return outside.functions | stored


def _may_hold_beats(path: Path) -> bool:
    others = (".hea", ".dat", ".json", ".edf", ".bdf", ".mat", ".html", ".png", ".hrv.csv", ".rr.txt")
    return not path.name.lower().endswith(others)


def batch_of(
    records: Sequence[Path],
    signal: Signal,
    choice: Choice,
    outside: Outside,
    start: float | None = None,
    end: float | None = None,
) -> Batch:
    analyst = Analyst.of(choice.profile, outside_engines(records, outside), choice.using, start, end)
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
