"""The result of a comparison: the error and time of each engine and pattern, side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from math import inf, isnan
from typing import TYPE_CHECKING, Any, Literal

from metalgo.errors import UsageError
from metalgo.evaluate import display, export
from metalgo.evaluate.analysis import Analysis
from metalgo.evaluate.calibration import Calibration
from metalgo.evaluate.whole_set import WholeSet
from metalgo.files import StrPath

if TYPE_CHECKING:
    from metalgo.architect.profile import Profile

Kind = Literal["engine", "pattern", "ceiling"]


@dataclass(frozen=True)
class Row:
    """One system's figures. Intervals are 95% bootstrap intervals over groups, and NaN with only one group.

    `difference` is the interval of this error less the best engine's, on the same resamples. `counts` are the
    task's own, summed. `failures` is the number of items that got no output. `score` is the value of a
    whole-set metric, if one was asked for.
    """

    name: str
    kind: Kind
    error: float
    interval: tuple[float, float]
    difference: tuple[float, float]
    errors: float
    out_of: float
    seconds: float
    failures: int
    counts: dict[str, float]
    score: float | None = None
    score_interval: tuple[float, float] | None = None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True, repr=False)
class Comparison(Mapping[str, Row]):
    """Rows by name: engines, then patterns, then the oracle, which picks the best engine for each item.

    `categories` holds the same comparison within each category. `failures` says why engines failed, and on
    how many items. `left_out` gives the cause for each input that could not be read. `metric` is
    what the rows' `score` measures. `percent` says whether errors are shares, to be shown as percentages.
    """

    rows: Sequence[Row]
    categories: dict[str, Comparison] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    metric: WholeSet | None = None
    percent: bool = True
    warnings: Sequence[str] = ()
    analysis: Analysis | None = field(default=None, compare=False)

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    def __iter__(self) -> Iterator[str]:
        return (row.name for row in self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def best(self, *kinds: str) -> Row:
        """The best row among engines and patterns, or `kinds`: by any `metric`, then errors, then time."""
        rows = [row for row in self.rows if row.kind in (kinds or ("engine", "pattern"))]
        if not rows:
            raise UsageError(f"This comparison has no {' or '.join(kinds) or 'row'}.")
        sign = -1 if self.metric and self.metric.greater_is_better else 1
        return min(
            rows,
            key=lambda row: (
                inf if row.score is None or isnan(row.score) else sign * row.score,
                row.errors,
                row.seconds,
            ),
        )

    def profile(self, name: str | None = None) -> Profile:
        """Fit a row's system, by default the best, on all the cases, ready to predict and to be saved."""
        from metalgo.architect.profile import Profile

        name, systems = name or self.best().name, self._analysis.systems
        if name not in systems:
            raise UsageError(f"There is no engine or pattern {name!r}; choose from {', '.join(systems)}.")
        return Profile.of(systems[name], self._analysis.evidence[self._analysis.kept], error=self[name].error)

    def mcnemar(self, *, by_group: bool = True) -> Any:
        """A data frame of McNemar's test of each pattern against the best engine, with Holm's correction."""
        return self._analysis.mcnemar(self._names("pattern"), self.best("engine").name, by_group=by_group)

    def diversity(self) -> Any:
        """A data frame of Q, disagreement, double fault and kappa for each pair of engines."""
        return self._analysis.diversity(self._names("engine"))

    def confusion(self, name: str | None = None) -> Any:
        """A data frame of truths against what a system said; by default the best system."""
        return self._analysis.confusion(name or self.best().name)

    def calibration(self, name: str | None = None, *, bins: int = 10) -> Calibration:
        """A system's reliability table and expected calibration error; by default the best system's."""
        return self._analysis.calibration(name or self.best().name, bins)

    def contributions(self, name: str | None = None) -> Any:
        """A data frame of what a pattern, by default the best, loses when fitted without each engine."""
        return self._analysis.contributions(name or self.best("pattern").name, self.metric)

    def to_dict(self) -> dict[str, Any]:
        categories = {name: [row.to_dict() for row in part.rows] for name, part in self.categories.items()}
        result: dict[str, Any] = {
            "rows": [row.to_dict() for row in self.rows],
            "categories": categories,
            "failures": self.failures,
            "left_out": self.left_out,
        }
        if self.metric:
            result["metric"] = {
                "name": self.metric.heading,
                "greater_is_better": self.metric.greater_is_better,
            }
        return result | ({"warnings": list(self.warnings)} if self.warnings else {})

    def to_frame(self) -> Any:
        """The rows as a data frame, indexed by name."""
        return export.to_frame(self)

    def to_csv(self, path: StrPath) -> None:
        """Write the rows as UTF-8 CSV, in which a spreadsheet takes no name for a formula."""
        export.to_csv(self, path)

    def to_json(self) -> str:
        """`to_dict` as strict JSON, with null for figures that are not known."""
        return export.to_json(self)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)

    def _names(self, kind: Kind) -> list[str]:
        return [row.name for row in self.rows if row.kind == kind]

    @property
    def _analysis(self) -> Analysis:
        if self.analysis is None:
            raise UsageError("This comparison holds only its rows; make one with compare or assess.")
        return self.analysis
