"""What `ecg run` writes."""

import json
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Floats
from metalgo_ecg import hrv
from metalgo_ecg.analysis import Analysis
from metalgo_ecg.io import write_qrs
from metalgo_ecg.quality import TIERS
from metalgo_kit.batch import Job
from metalgo_kit.streams import plain
from metalgo_kit.tables import Cell, write_csv

SUFFIXES = (".beats.csv", ".qrs", ".json", ".hrv.csv", ".rr.txt")
_ROWS_AT_ONCE = 10_000


def write_analysis(analysis: Analysis, job: Job) -> None:
    beats, recording = analysis.beats, analysis.recording
    columns = beats.samples, beats.times_s.round(6), beats.confidence.round(4), beats.tiers, analysis.types
    rows = (
        row
        for first in range(0, len(beats), _ROWS_AT_ONCE)
        for row in zip(*(column[first : first + _ROWS_AT_ONCE].tolist() for column in columns), strict=True)
    )
    write_csv(job.output(".beats.csv"), ["sample", "time_s", "confidence", "tier", "type"], rows)
    write_qrs(job.output(".qrs"), beats.samples, beats.fs, analysis.types)
    windows = hrv.windows(analysis.normal_intervals, *analysis.span_s, recording.start, analysis.rhythm.af)
    write_csv(job.output(".hrv.csv"), windows.columns, windows.rows)
    job.output(".rr.txt").write_text(hrv.kubios_text(analysis.normal_intervals))
    document = {
        "fs": recording.fs,
        "leads": recording.leads,
        "start": recording.start and recording.start.isoformat(),
        "using": beats.using,
        **summary(analysis),
        "episodes": [episode._asdict() for episode in analysis.episodes],
        "rhythm_windows": _spans(analysis.rhythm.edges_s, np.asarray(analysis.rhythm.labels), "rhythm"),
        "unusable": [{"start_s": start, "end_s": end} for start, end in beats.unusable.round(3).tolist()],
        "tiers": _spans(beats.window_edges_s, beats.window_tiers, "tier"),
        "windows_by_engine": {name: int(record.ran.sum()) for name, record in beats.trace.items()},
        "failures": [str(failure) for failure in beats.trace.failures],
    }
    job.output(".json").write_text(json.dumps(plain(document), indent=1) + "\n")


def summary(analysis: Analysis) -> dict[str, Cell]:
    beats, duration = analysis.beats, analysis.span_s[1] - analysis.span_s[0]
    unusable, intervals = float(np.diff(beats.unusable).sum()), len(beats) - 1
    lengths = np.diff(beats.window_edges_s)
    shares = {f"{tier}_pct": lengths[beats.window_tiers == tier].sum() / duration for tier in TIERS[1:3]}
    pauses = [each.end_s - each.start_s for each in analysis.episodes if each.kind == "pause"]
    return {
        "duration_s": round(duration, 3),
        "beats": len(beats),
        "mean_rate_bpm": round(beats.mean_rate_bpm, 1),
        **{name: round(100 * float(share), 1) for name, share in shares.items()},
        "unusable_s": round(unusable, 3),
        "usable_s": round(duration - unusable, 3),
        "rhythm": analysis.rhythm.label,
        "af_s": round(float(np.diff(analysis.rhythm.af).sum()), 1),
        "pauses": len(pauses),
        "longest_pause_s": round(max(pauses), 2) if pauses else None,
        **{f"{letter.lower()}_beats": int((analysis.types == letter).sum()) for letter in "SV"},
        "left_out_pct": round(100 * (1 - len(analysis.normal_intervals.ms) / intervals), 1)
        if intervals > 0
        else None,
        **{name: round(value, 2) for name, value in analysis.variability.items()},
    }


def _spans(edges_s: Floats, labels: NDArray[np.str_], key: str) -> list[dict[str, float | str]]:
    """The runs of windows with one label."""
    edges = edges_s.round(3).tolist()
    changes = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1], True])
    return [
        {"start_s": edges[start], "end_s": edges[stop], key: str(labels[start])}
        for start, stop in pairwise(changes)
    ]
