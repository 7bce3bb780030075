"""A recording's part of the HTML report."""

import io
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from metalgo import Engine, Failure, Run
from metalgo.arrays import Floats
from metalgo_ecg import plots
from metalgo_ecg.analysis import Analysis
from metalgo_ecg.detection import Beats
from metalgo_ecg.disagreement import Opinions, disagreement_tables, type_opinions
from metalgo_ecg.marks import covered, pooled
from metalgo_ecg.outputs import summary
from metalgo_ecg.quality import TIERS
from metalgo_ecg.rate_engines import window_rates
from metalgo_ecg.strips import Strip
from metalgo_kit.report import Block, Details, KeyFigures, Picture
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
        "af_s": "seconds of AF",
        "v_beats": "V beats",
        "pauses": "pauses",
        "rmssd_ms": "RMSSD, ms",
    }
    types = type_opinions(analysis)
    blocks: list[Block] = [
        KeyFigures({label: figures[name] for name, label in labels.items()}),
        _picture(
            analysis.plot(), "Heart rate, beat by beat. The shading is the noise; any bars are episodes."
        ),
        *_findings(analysis, types),
        *_by_period(analysis),
    ]
    noise = []
    for tier, start in _excerpts(beats).items():
        stop = min(start + _EXCERPT_S, analysis.span_s[1])
        figure = plots.excerpt(analysis, start, stop, _marks(analysis, start, stop, engines))
        caption = f"Noise {tier}, where it left most doubt: the beats in red, and each engine's own marks."
        noise.append(_picture(figure, caption))
    used = [
        (name, int(record.ran.sum()), float(record.seconds.sum())) for name, record in beats.trace.items()
    ]
    return [
        *blocks,
        Details("Which classifiers disagreed", disagreement_tables(analysis, types)),
        Details(
            "Which detectors ran",
            [*noise, Table(["step", "windows", "seconds"], used, "", {"seconds": ".3f"})],
        ),
    ]


def _findings(analysis: Analysis, types: Opinions) -> list[Block]:
    """A line for each kind of episode, and a strip of its longest, so that a day's report stays small."""
    rows, strips = [], []
    for kind in dict.fromkeys(episode.kind for episode in analysis.episodes):
        lengths = {each: each.end_s - each.start_s for each in analysis.episodes if each.kind == kind}
        longest = max(lengths, key=lengths.__getitem__)
        when = _when(analysis, longest.start_s)
        rows.append((kind, len(lengths), sum(lengths.values()), lengths[longest], when))
        shown = max(_EXCERPT_S, lengths[longest] + 4) if kind == "pause" else _EXCERPT_S
        start = max(min(longest.start_s - 2, analysis.span_s[1] - shown), analysis.span_s[0])
        caption = f"{kind}: the longest, from {when}. Below it, the types on which a classifier differed."
        strips.append(_picture(plots.excerpt(analysis, start, start + shown, {}, types), caption))
    columns = ["episode", "count", "seconds", "longest, s", "which starts at"]
    return [Table(columns, rows, "Episodes", dict.fromkeys(columns[2:4], ".1f")), *strips] if rows else []


def _by_period(analysis: Analysis) -> list[Block]:
    """A row for each hour of a long recording or, past two days, for each day."""
    beats, (start, stop) = analysis.beats, analysis.span_s
    if stop - start < 2 * 3600:
        return []
    name, length = ("hour", 3600) if stop - start <= 48 * 3600 else ("day", 86_400)
    edges = np.r_[np.arange(start, stop, length), stop]
    pauses = [episode.start_s for episode in analysis.episodes if episode.kind == "pause"]
    counted = [beats.times_s[analysis.types == letter] for letter in "SV"]
    figures = {
        "from": [_when(analysis, edge) for edge in edges[:-1]],
        "usable %": (100 - 100 * covered(edges, beats.unusable) / np.diff(edges)).tolist(),
        "beats a minute": window_rates(beats.times_s, beats.intervals_s, edges).tolist(),
        "AF %": (100 * covered(edges, analysis.rhythm.af) / np.diff(edges)).tolist(),
    }
    for label, times in zip(["S beats", "V beats", "pauses"], [*counted, pauses], strict=True):
        figures[label] = np.histogram(times, edges)[0].tolist()
    rows = list(zip(*figures.values(), strict=True))
    return [Details(f"By {name}", [Table(list(figures), rows, "", dict.fromkeys(list(figures)[1:4], ".0f"))])]


def _when(analysis: Analysis, time_s: float) -> str:
    elapsed, start = timedelta(seconds=int(time_s)), analysis.recording.start
    return f"{start + elapsed:%Y-%m-%d %H:%M:%S}" if start else str(elapsed)


def _picture(figure: Figure, caption: str) -> Picture:
    """Line drawings need few colours, and take a third of the bytes with a palette."""
    picture, packed = Picture.from_figure(figure, caption), io.BytesIO()
    Image.open(io.BytesIO(picture.data)).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(
        packed, "png"
    )
    return replace(picture, data=packed.getvalue())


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
