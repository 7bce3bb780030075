"""How learners and baselines fared along a stream."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from metalgo.arrays import Floats, Integers, Mask
from metalgo.evaluate.display import aligned
from metalgo.evaluate.intervals import interval, resampled_rates

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NEWEST_MEMBER, LAST_LABEL = "newest-member", "last-label"
NO_LABEL = -1  # the class code of a row that has none

Kind = Literal["learner", "baseline"]

_MOST_STRETCHES = 30  # neighbouring batches are alike, so a long stream is resampled in runs of them


@dataclass(frozen=True, eq=False)
class Score:
    """One system's figures, as shares from 0 to 1.

    `interval` is the 95% interval of the `accuracy`, and `lead` that of its gain over `newest-member`; both
    are NaN if only one batch was tested. `by_batch` is NaN for a batch without labels.
    """

    name: str
    kind: Kind
    accuracy: float
    interval: tuple[float, float]
    lead: tuple[float, float]
    minority_f1: float
    seconds: float
    by_batch: Floats = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class History(Mapping[str, Score]):
    """What `prequential` returns: a `Score` for each learner and baseline, by name.

    `starts` has the first row of each tested batch, counted from 0, and `sizes` its number of labelled rows.
    `alarms` has the first row of each batch that raised a drift alarm. `minority` is the rarest class among
    the tested rows, and the first in class order among equals.
    """

    scores: Sequence[Score]
    starts: Integers
    sizes: Integers
    alarms: Sequence[int]
    minority: Any

    @classmethod
    def of(
        cls,
        outcomes: Mapping[str, tuple[Integers, float]],
        codes: Integers,
        classes: Any,
        batches: Sequence[range],
        alarms: Sequence[int],
    ) -> History:
        """Score each system's predicted codes and seconds against the true `codes` in the `batches`."""
        starts = np.array([batch.start for batch in batches])
        rows = starts[0] + np.flatnonzero(codes[starts[0] :] != NO_LABEL)
        truth, batch = codes[rows], np.searchsorted(starts, rows, side="right") - 1
        said = np.array([predicted[rows] for predicted, _ in outcomes.values()])
        sizes = np.bincount(batch, minlength=len(starts))
        right = np.array([np.bincount(batch, hits, len(starts)) for hits in said == truth], float)
        present, counts = np.unique(truth, return_counts=True)
        minority = present[counts.argmin()]

        resampled = _resampled(right[:, sizes > 0], sizes[sizes > 0])
        leads = resampled - resampled[list(outcomes).index(NEWEST_MEMBER)]
        scores = [
            Score(
                name,
                "baseline" if name in (NEWEST_MEMBER, LAST_LABEL) else "learner",
                float(right[number].sum() / len(rows)),
                interval(resampled[number]),
                interval(leads[number]),
                _f1(said[number] == minority, truth == minority),
                seconds,
                right[number] / np.where(sizes, sizes, np.nan),
            )
            for number, (name, (_, seconds)) in enumerate(outcomes.items())
        ]
        return cls(scores, starts, sizes, alarms, classes.tolist()[minority])

    def __getitem__(self, name: str) -> Score:
        return {score.name: score for score in self.scores}[name]

    def __iter__(self) -> Iterator[str]:
        return (score.name for score in self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def best(self, kind: Kind | None = None) -> Score:
        """The most accurate system, of one `kind` or of any; the first among equals."""
        return max((s for s in self.scores if kind in (None, s.kind)), key=lambda score: score.accuracy)

    @property
    def verdict(self) -> str:
        """Say whether learning from the stream was worth it."""
        best, newest, last = self.best("learner"), self[NEWEST_MEMBER], self[LAST_LABEL]
        gain = 100 * (best.accuracy - newest.accuracy)
        surety = "beyond noise" if best.lead[0] > 0 else "which may be noise"
        verdict = f"Best learner: {best.name} ({best.accuracy:.1%}), " + (
            f"{gain:.1f} points above the newest member alone, {surety}."
            if gain > 0
            else f"no better than the newest member alone ({newest.accuracy:.1%})."
        )
        if last.accuracy > best.accuracy:
            verdict += f" Repeating the last label ({last.accuracy:.1%}) beats every learner."
        return verdict

    def plot(self, axes: Axes | None = None) -> Axes:
        """Draw accuracy over time, with the baselines and the alarms, on `axes` or in a new figure."""
        from metalgo.stream.plot import plot_accuracy

        return plot_accuracy(self, axes)

    def cells(self) -> list[list[str]]:
        """The table of scores as it is shown: the headings, then a line for each system."""
        table = [["name", "kind", "accuracy %", "95% interval", "minority F1 %", "seconds"]]
        for score in self.scores:
            bounds = "–".join(f"{100 * end:.2f}" for end in score.interval if not np.isnan(end))
            accuracy, f1 = f"{100 * score.accuracy:.2f}", f"{100 * score.minority_f1:.2f}"
            table.append([str(score.name), score.kind, accuracy, bounds, f1, f"{score.seconds:.2f}"])
        return table

    def __repr__(self) -> str:
        alarms = f"Drift alarms: {len(self.alarms)} in {len(self.starts)} batches."
        return "\n".join([*aligned(self.cells()), self.verdict, alarms])


def _resampled(right: Floats, sizes: Integers) -> Floats:
    stretches = np.arange(len(sizes)) * _MOST_STRETCHES // len(sizes)
    return resampled_rates(right, np.broadcast_to(sizes, right.shape).astype(float), stretches)


def _f1(said: Mask, truth: Mask) -> float:
    return float(2 * (said & truth).sum() / (said.sum() + truth.sum()))
