"""What `ecg run` and `ecg fuse` write."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np

from metalgo.errors import UsageError
from metalgo.files import atomic_path
from metalgo_ecg.detection import Analysis, Beats
from metalgo_ecg.fusion import Fused
from metalgo_ecg.io import write_qrs
from metalgo_ecg.quality import TIERS
from metalgo_kit.batch import Job
from metalgo_kit.streams import plain
from metalgo_kit.tables import Cell, write_csv

SUFFIXES = (".beats.csv", ".qrs", ".json")


def write_analysis(analysis: Analysis, job: Job) -> None:
    beats, recording = analysis.beats, analysis.recording
    columns = beats.samples, beats.times_s.round(6), beats.confidence.round(4), beats.tiers
    rows = zip(*(column.tolist() for column in columns), strict=True)
    write_csv(job.output(".beats.csv"), ["sample", "time_s", "confidence", "tier"], rows)
    write_qrs(job.output(".qrs"), beats.samples, beats.fs)
    document = {
        "fs": recording.fs,
        "leads": recording.leads,
        "start": recording.start and recording.start.isoformat(),
        "using": beats.using,
        **summary(analysis),
        "unusable": [{"start_s": start, "end_s": end} for start, end in beats.unusable.round(3).tolist()],
        "tiers": tier_spans(beats),
        "windows_by_engine": {name: int(record.ran.sum()) for name, record in beats.trace.items()},
        "failures": [str(failure) for failure in beats.trace.failures],
    }
    job.output(".json").write_text(json.dumps(plain(document), indent=1) + "\n")


def summary(analysis: Analysis) -> dict[str, Cell]:
    beats, duration = analysis.beats, analysis.recording.duration_s
    lengths = np.diff(beats.window_edges_s)
    shares = {f"{tier}_pct": lengths[beats.window_tiers == tier].sum() / duration for tier in TIERS[1:3]}
    return {
        "duration_s": round(duration, 3),
        "beats": len(beats),
        "mean_rate_bpm": round(beats.mean_rate_bpm, 1),
        **{name: round(100 * float(share), 1) for name, share in shares.items()},
        "unusable_s": round(float(np.diff(beats.unusable).sum()), 3),
    }


def tier_spans(beats: Beats) -> list[dict[str, float | str]]:
    """The runs of windows of one tier."""
    tiers, edges = beats.window_tiers, beats.window_edges_s.round(3).tolist()
    changes = np.flatnonzero(np.r_[True, tiers[1:] != tiers[:-1], True])
    return [
        {"start_s": edges[start], "end_s": edges[stop], "tier": str(tiers[start])}
        for start, stop in pairwise(changes)
    ]


def write_fused(fused: Fused, path: Path) -> None:
    """Write CSV or, for any other extension, WFDB annotations. Without a rate, CSV has times only."""
    samples = None if fused.fs is None else np.rint(fused.times_s * fused.fs).astype(int)
    if path.suffix.lower() in (".csv", ".txt"):
        columns = {"sample": samples, "time_s": fused.times_s.round(6), "confidence": fused.support}
        known = {name: column.tolist() for name, column in columns.items() if column is not None}
        with atomic_path(path) as draft:
            write_csv(draft, list(known), zip(*known.values(), strict=True))
    elif samples is None or fused.fs is None:
        raise UsageError(
            "WFDB annotations count samples, and no input tells the rate; give --fs HZ, or write .csv"
        )
    else:
        write_qrs(path, samples, fused.fs, fused.symbols)
