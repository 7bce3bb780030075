"""Regional Optimization."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from metalgo.arrays import Integers, Objects, objects
from metalgo.engines import Engine, as_engine
from metalgo.errors import UsageError
from metalgo.evaluate.intervals import beyond_noise
from metalgo.patterns.base import Pattern, first_answer, learns
from metalgo.tasks.labels import encode

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class RegionalOptimization(Pattern):
    """Fit a whole pattern within each region of the input space (Simske, 2015).

    Predictive Selection chooses among members fitted on all cases; here each is fitted on a region's own.
    `region` is a cheap engine or function whose outputs, as text, name the regions. Without it, items are
    rows or dictionaries, and a region is the set of measurements that are present: neither None nor NaN.

    Our choices: a region gets its own system only if it has `min_items` cases, and that beats the best member
    overall beyond noise. The fitted members are ranked, and stand in for other regions and for failures.

    >>> from metalgo import engine, fit
    >>> left, right = engine(lambda row: row[0], name="left"), engine(lambda row: row[1], name="right")
    >>> cases = [((n, None), n) for n in range(30)] + [((None, n), n) for n in range(20)]
    >>> fit(RegionalOptimization([left, right]), cases).systems_["1"].name
    'right'
    """

    _: KW_ONLY
    name: str = "regional-optimization"
    region: Engine | None = None
    min_items: int = 20
    systems_: Mapping[str, Engine] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.region is not None:
            object.__setattr__(self, "region", as_engine(self.region))
        if self.systems_ is not None:
            object.__setattr__(self, "systems_", {name: as_engine(s) for name, s in self.systems_.items()})

    def __call__(self, items: Batch, run: Run) -> Objects:
        systems, outputs = self._learned(self.systems_), np.empty(len(items), object)
        codes, names = _regions(items, None if self.region is None else run.ask(self.region, items))
        for code in np.unique(codes):
            own = [systems[names[code]]] if code >= 0 and names[code] in systems else []
            outputs[codes == code] = first_answer([*own, *self.members], items[codes == code], run)
        return outputs

    def fit(self, evidence: Evidence) -> Self:
        region = None if self.region is None else evidence.fitted(self.region)
        codes, names = _regions(evidence.items, None if region is None else evidence.trial(region).outputs)
        ranked, systems = _ranked(self.members, evidence), {}
        general = evidence.trial(ranked[0]).losses.errors
        for code, name in enumerate(names):
            if (inside := codes == code).sum() >= self.min_items:
                cases = evidence[inside]
                best = _ranked(self.members, cases)[0]
                if beyond_noise(general[inside] - cases.trial(best).losses.errors, cases.groups):
                    systems[name] = cases.fitted(best)
        return replace(self, members=list(map(evidence.fitted, ranked)), region=region, systems_=systems)

    @property
    def learns(self) -> bool:
        return super().learns or (self.region is not None and learns(self.region))

    @property
    def parts(self) -> Sequence[Engine]:
        return self.members if self.region is None else (self.region, *self.members)


def _ranked(members: Sequence[Engine], evidence: Evidence) -> list[Engine]:
    return sorted(members, key=lambda member: evidence.trial(member).losses.errors.sum())


def _regions(items: Batch, said: Objects | None) -> tuple[Integers, list[str]]:
    codes, names = encode(objects(map(_present, items)) if said is None else said)
    return codes, list(map(str, names))


def _present(item: Any) -> str:
    """Name the measurements that an item has, by key or by position."""
    if not np.iterable(item):
        raise UsageError(f"Without a region, an item is a row or a dictionary of measurements; got {item!r}.")
    pairs = item.items() if isinstance(item, Mapping) else enumerate(item)
    return ",".join(sorted(str(key) for key, value in pairs if not _is_missing(value)))


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and bool(np.isnan(value)))
