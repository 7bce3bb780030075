"""Where each classifier of beat types or of rhythm differed from the result."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from metalgo import Run
from metalgo_ecg.analysis import Analysis
from metalgo_ecg.beat_types.engines import shipped_engines
from metalgo_ecg.beat_types.features import describe
from metalgo_ecg.beat_types.task import TASK
from metalgo_kit.tables import Table

Opinions = Mapping[str, NDArray[np.str_]]
"""Each engine's own label for every beat, or for every window."""

_BEATS_AT_ONCE = 10_000


def type_opinions(analysis: Analysis) -> Opinions:
    """Ask every classifier, also those that the default does without."""
    table = describe(analysis.recording, analysis.beats)
    opinions = {engine.name: np.empty(len(table), "U1") for engine in shipped_engines()}
    for first in range(0, len(table), _BEATS_AT_ONCE):
        part = slice(first, first + _BEATS_AT_ONCE)
        run = Run(table[part], TASK)
        for engine in shipped_engines():
            opinions[engine.name][part] = TASK.decisions(run.ask(engine))
    return opinions


def disagreement_tables(analysis: Analysis, types: Opinions) -> list[Table]:
    return [
        _table("Beat types", "beats", analysis.types, types),
        _table("Rhythm", "windows", analysis.rhythm.labels, analysis.rhythm.opinions),
    ]


def _table(title: str, unit: str, result: NDArray[np.str_], opinions: Opinions) -> Table:
    rows = []
    for name, labels in opinions.items():
        differs = labels != result
        pairs = Counter(zip(labels[differs].tolist(), result[differs].tolist(), strict=True))
        usual = ", ".join(f"{own} for {final} ({count:,})" for (own, final), count in pairs.most_common(3))
        rows.append((name, pairs.total(), 100 * pairs.total() / max(len(result), 1), usual))
    return Table(["engine", f"{unit} that differ", "%", "most often it said"], rows, title, {"%": ".1f"})
