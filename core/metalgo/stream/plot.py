"""Accuracy over time, as a chart."""

from math import ceil

import numpy as np
from matplotlib.axes import Axes

from metalgo.stream.history import LAST_LABEL, NEWEST_MEMBER, History

_MOST_POINTS = 50  # a line through more batches is too jagged to read, so neighbours are pooled
_BASELINES = {NEWEST_MEMBER: ("#4a5563", "--"), LAST_LABEL: ("#8d98a5", ":")}


def plot_accuracy(history: History, axes: Axes | None = None) -> Axes:
    """Draw a line for each system, and a mark along the foot for each alarm."""
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.figure(figsize=(8, 4.5), layout="constrained").subplots()
    pooled = ceil(len(history.starts) / _MOST_POINTS)
    point = np.arange(len(history.starts)) // pooled
    sizes = np.bincount(point, history.sizes)
    rows = (np.bincount(point, history.starts) / np.bincount(point))[sizes > 0]
    for score in history.scores:
        right = np.bincount(point, np.nan_to_num(score.by_batch) * history.sizes)
        colour, style = _BASELINES.get(score.name, (None, "-"))
        accuracy = 100 * right[sizes > 0] / sizes[sizes > 0]
        marker = "." if len(rows) < 15 else ""
        axes.plot(rows, accuracy, color=colour, linestyle=style, marker=marker, label=score.name)
    if history.alarms:
        foot, feet = axes.get_xaxis_transform(), [0.02] * len(history.alarms)
        axes.plot(history.alarms, feet, "^", color="#b3261e", transform=foot, label="drift alarm")
    axes.margins(y=0.1)
    axes.set_ylim(top=min(axes.get_ylim()[1], 101))
    axes.set_xlabel("row")
    axes.set_ylabel("accuracy %" if pooled == 1 else f"accuracy %, over {pooled} batches")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params(axis="x", nbins=6)
    axes.spines[["top", "right"]].set_visible(False)
    legend = axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return axes
