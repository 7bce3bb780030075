"""Pictures of a recording: its rate and tiers throughout, and excerpts with every engine's marks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MultipleLocator
from numpy.typing import NDArray

from metalgo.arrays import Floats
from metalgo_ecg.analysis import Analysis
from metalgo_ecg.detection import Beats
from metalgo_ecg.marks import runs
from metalgo_ecg.quality import TIERS
from metalgo_ecg.triage import Triage

TIER_COLOURS = dict(zip(TIERS, ("#dff0df", "#fbeab0", "#f7bfa0", "#cfd4da"), strict=True))
_INK, _BEAT = "#22303c", "#c0262d"
_TYPE_COLOURS = {"S": "#1f6fb2", "V": _BEAT}
_MOST_LEADS = 3
_LONGEST_GRID_S = 30


def overview(analysis: Analysis) -> Figure:
    """Heart rate, beat by beat, over the noise tiers and above the episodes."""
    beats, (start, stop) = analysis.beats, analysis.span_s
    kinds, duration = list(dict.fromkeys(episode.kind for episode in analysis.episodes)), stop - start
    heights = [2, 0.18 * len(kinds) + 0.05]
    figure = Figure(figsize=(9, sum(heights) + 0.8), layout="constrained")
    axes, below = figure.subplots(2, sharex=True, height_ratios=heights)
    unit, seconds = _time_unit(duration)
    origin = f"{analysis.recording.start:%Y-%m-%d %H:%M}" if analysis.recording.start else "the start"
    rate = 60 / beats.intervals_s
    dots: dict[str, Any] = {"markersize": np.clip(300 / np.sqrt(len(rate) + 1), 1, 6), "markeredgewidth": 0}
    axes.plot(beats.times_s[1:] / seconds, rate, ".", color=_INK, **dots)
    for letter, colour in _TYPE_COLOURS.items():
        ectopic = analysis.types[1:] == letter
        axes.plot(beats.times_s[1:][ectopic] / seconds, rate[ectopic], ".", color=colour, **dots)
    for place, kind in enumerate(kinds):
        spans = [
            (each.start_s / seconds, (each.end_s - each.start_s) / seconds)
            for each in analysis.episodes
            if each.kind == kind
        ]
        below.broken_barh(spans, (place - 0.35, 0.7), color=_INK, linewidth=0.5)
    below.set_yticks(range(len(kinds)), kinds, fontsize=8)
    below.spines[["top", "left", "right"]].set_visible(bool(kinds))
    below.set(xlim=(start / seconds, stop / seconds), xlabel=f"{unit} from {origin}")
    axes.set_ylabel("beats a minute")
    axes.set_ylim(0, max(120, 1.1 * np.nanmax(rate, initial=0)))
    _shade_tiers(axes, beats, (start, stop), seconds)
    patches = [Patch(color=colour, label=tier) for tier, colour in TIER_COLOURS.items()]
    patches += [Patch(color=colour, label=f"{letter} beat") for letter, colour in _TYPE_COLOURS.items()]
    figure.legend(handles=patches, loc="outside upper right", ncols=len(patches), frameon=False, title="")
    return figure


def excerpt(
    analysis: Analysis,
    start_s: float,
    stop_s: float,
    marks: Mapping[str, Floats],
    types: Mapping[str, NDArray[np.str_]] | None = None,
) -> Figure:
    """The signal as recorded with the beats on it, above a row for each engine.

    A row shows a detector's `marks`, or those of a classifier's `types` that differ from the result.
    """
    recording, beats = analysis.recording, analysis.beats
    first = round(start_s * recording.fs)
    signal = recording.read(first, round(stop_s * recording.fs))[:_MOST_LEADS]
    names = [*marks, *(types or {})]
    heights = [1.1] * len(signal) + [0.15 * len(names) + 0.1]
    figure = Figure(figsize=(9, sum(heights) + 0.6), layout="constrained")
    *traces, rows = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    inside = (beats.samples >= first) & (beats.samples < first + signal.shape[1])
    shown = beats.samples[inside]
    for time, letter in zip(shown / recording.fs, analysis.types[inside], strict=True):
        traces[0].annotate(letter, (time, 1.03), xycoords=("data", "axes fraction"), ha="center", fontsize=8)
    for axes, lead, name in zip(traces, signal, recording.leads, strict=False):
        axes.plot((first + np.arange(len(lead))) / recording.fs, lead, color=_INK, linewidth=0.7)
        axes.plot(shown / recording.fs, lead[shown - first], "o", color=_BEAT, markersize=4)
        axes.set_ylabel(name[:16], parse_math=False)
        _shade_tiers(axes, beats, (start_s, stop_s), 1)
        if stop_s - start_s <= _LONGEST_GRID_S:
            axes.xaxis.set_minor_locator(MultipleLocator(0.2))  # the large squares of ECG paper
        axes.grid(which="both", color=_BEAT, alpha=0.2, linewidth=0.4)
    rows.vlines(shown / recording.fs, -1, len(names), color=_BEAT, linewidth=0.5, alpha=0.4)
    for place, times in enumerate(marks.values()):
        rows.plot(times, np.full(len(times), place), "|", color=_INK, markersize=6, markeredgewidth=1.5)
    for place, letters in enumerate((types or {}).values(), len(marks)):
        differs = inside & (letters != analysis.types)
        for time, letter in zip(beats.times_s[differs], letters[differs], strict=True):
            rows.text(time, place, letter, ha="center", va="center", fontsize=8)
    rows.set_yticks(range(len(names)), names, fontsize=8, parse_math=False)
    rows.set(xlim=(start_s, stop_s), ylim=(len(names) - 0.4, -0.6), xlabel="time (seconds)")
    rows.ticklabel_format(axis="x", useOffset=False, style="plain")
    return figure


def triage_rates(triage: Triage) -> Figure:
    """Heart rate, window by window, shaded where no heartbeat was seen."""
    figure = Figure(figsize=(6, 1.8), layout="constrained")
    axes, (unit, seconds) = figure.subplots(), _time_unit(triage.edges_s[-1])
    edges, top = triage.edges_s / seconds, 1.1 * float(np.nanmax(triage.rates_bpm, initial=110))
    axes.stairs(triage.rates_bpm, edges, baseline=None, color=_INK)
    unseen = [(start, stop - start) for start, stop in edges[runs(~triage.window_beating)]]
    axes.broken_barh(unseen, (0, top), color=TIER_COLOURS["unusable"])
    axes.set(xlim=(0, edges[-1]), ylim=(0, top), xlabel=f"{unit} from the start", ylabel="beats a minute")
    return figure


def _time_unit(duration_s: float) -> tuple[str, int]:
    return ("hours", 3600) if duration_s > 7200 else ("minutes", 60) if duration_s > 300 else ("seconds", 1)


def _shade_tiers(axes: Axes, beats: Beats, span_s: tuple[float, float], seconds: float) -> None:
    first, last = np.searchsorted(beats.window_edges_s[1:-1], span_s)
    numbers = np.argmax([beats.window_tiers[first : last + 1] == tier for tier in TIERS], axis=0)
    colours, limits = ListedColormap(list(TIER_COLOURS.values())), axes.get_ylim()
    edges = beats.window_edges_s[first : last + 2] / seconds
    axes.pcolormesh(edges, limits, [numbers], cmap=colours, vmin=-0.5, vmax=3.5, zorder=0)
    gaps = [(start / seconds, (end - start) / seconds) for start, end in beats.unusable]
    axes.broken_barh(
        gaps, (limits[0], limits[1] - limits[0]), color=TIER_COLOURS["unusable"], zorder=0.5, linewidth=0
    )
    axes.set_ylim(limits)
