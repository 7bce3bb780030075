"""A recording's part of the HTML report."""

from collections.abc import Sequence

import numpy as np

from metalgo import Engine, Failure, Run
from metalgo.arrays import Floats
from metalgo_ecg import plots
from metalgo_ecg.detection import Analysis, Beats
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
    }
    blocks: list[Block] = [
        KeyFigures({label: figures[name] for name, label in labels.items()}),
        Picture.from_figure(plots.overview(beats), "Heart rate, over the noise tiers."),
    ]
    for tier, start in _excerpts(beats).items():
        stop = min(start + _EXCERPT_S, analysis.recording.duration_s)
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
            start = max(min(start, edges[-1] - _EXCERPT_S), 0)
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
