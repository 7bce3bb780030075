"""A recording's part of the HTML report."""

from collections.abc import Sequence

import numpy as np

from metalgo import Engine, Failure, Run
from metalgo.arrays import Floats
from metalgo_ecg import plots
from metalgo_ecg.analysis import Analysis
from metalgo_ecg.detection import Beats
from metalgo_ecg.marks import pooled
from metalgo_ecg.outputs import summary
from metalgo_ecg.quality import TIERS
from metalgo_ecg.strips import Strip
from metalgo_kit.report import Block, KeyFigures, Picture
from metalgo_kit.tables import Table

_EXCERPT_S = 10


def recording_blocks(analysis: Analysis, engines: Sequence[Engine]) -> list[Block]:
    """Key figures, the overview, and an excerpt from each tier on which all the `engines` are run."""
    beats, figures = analysis.beats, summary(analysis)
    labels = {
        "duration_s": "seconds",
        "beats": "beats",
        "mean_rate_bpm": "beats a minute",
        "unusable_s": "seconds unusable",
        "rhythm": "rhythm",
        "rmssd_ms": "RMSSD, ms",
    }
    blocks: list[Block] = [
        KeyFigures({label: figures[name] for name, label in labels.items()}),
        Picture.from_figure(analysis.plot(), "Heart rate, over the noise tiers and above the episodes."),
        *_findings(analysis),
    ]
    for tier, start in _excerpts(beats).items():
        stop = min(start + _EXCERPT_S, analysis.span_s[1])
        figure = plots.excerpt(analysis, start, stop, _marks(analysis, start, stop, engines))
        blocks.append(
            Picture.from_figure(
                figure, f"Tier {tier}, at its most doubtful: the beats in red, and each engine's own marks."
            )
        )
    used = [
        (name, int(record.ran.sum()), float(record.seconds.sum())) for name, record in beats.trace.items()
    ]
    return [*blocks, Table(["step", "windows", "seconds"], used, "What ran", {"seconds": ".3f"})]


def _findings(analysis: Analysis) -> list[Block]:
    """A line for each kind of episode, and a strip of its longest, so that a day's report stays small."""
    rows, strips = [], []
    for kind in dict.fromkeys(episode.kind for episode in analysis.episodes):
        lengths = {each: each.end_s - each.start_s for each in analysis.episodes if each.kind == kind}
        longest = max(lengths, key=lengths.__getitem__)
        rows.append((kind, len(lengths), round(sum(lengths.values()), 1), round(longest.start_s, 1)))
        start = max(min(longest.start_s - 2, analysis.span_s[1] - _EXCERPT_S), analysis.span_s[0])
        strips.append(Picture.from_figure(analysis.plot(start), f"{kind}: the start of the longest episode."))
    return [Table(["episode", "count", "seconds", "longest starts at (s)"], rows), *strips] if rows else []


def _excerpts(beats: Beats) -> dict[str, float]:
    """For each tier, the start of an excerpt around its window with the most doubt."""
    edges = beats.window_edges_s
    doubt = np.bincount(
        np.searchsorted(edges, beats.times_s, "right") - 1, 1 - beats.confidence, len(edges) - 1
    )
    starts: dict[str, float] = {}
    for tier in TIERS:
        if (inside := beats.window_tiers == tier).any():
            start = edges[np.argmax(np.where(inside, doubt, -1))] - _EXCERPT_S / 4
            start = max(min(start, edges[-1] - _EXCERPT_S), edges[0])
            if all(abs(start - other) >= _EXCERPT_S / 2 for other in starts.values()):
                starts[tier] = start
    return starts


def _marks(analysis: Analysis, start_s: float, stop_s: float, engines: Sequence[Engine]) -> dict[str, Floats]:
    run = Run(Strip.of(analysis.recording, start_s, stop_s).windows)
    said = {
        engine.name: [part for part in run.ask(engine) if not isinstance(part, Failure)] for engine in engines
    }
    return {
        name if parts else f"{name} (failed)": np.unique(pooled(parts)[0].beats)
        for name, parts in said.items()
    }
