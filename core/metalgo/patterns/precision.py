"""Single Engine with Required Precision."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from metalgo.arrays import Floats, Objects
from metalgo.engines import Engine, Failure, as_engine
from metalgo.errors import UsageError
from metalgo.patterns.base import Pattern, best_first, case_weights
from metalgo.tasks.labels import encode

if TYPE_CHECKING:
    from metalgo.evaluate.evidence import Evidence
    from metalgo.run import Batch, Run


@dataclass(frozen=True, eq=False)
class RequiredPrecision(Pattern):
    """Ask the members best first, and accept the first label that its member gives with enough `precision`.

    This is Simske's Single Engine with Required Precision, as recalled, not checked. We depart from it twice,
    so that the requirement holds on new data with the stated `confidence`, given independent cases. A label's
    precision is its Clopper-Pearson lower bound, with the risk shared among all members and labels. And it is
    measured only on the cases that earlier members pass on, which are the harder ones.

    Other items go to `fallback`, for which nothing is promised, or else fail. `bounds_` has the labels that
    each member is trusted on, as text. Equally good members go in the order given.

    >>> from metalgo import Run, engine, fit
    >>> rough = engine(lambda n: "odd" if n % 4 == 1 else "even", name="rough")
    >>> pattern = fit(RequiredPrecision([rough]), [(n, "odd" if n % 2 else "even") for n in range(400)])
    >>> [str(output) for output in Run([1, 2]).ask(pattern)]
    ['odd', 'required-precision: no engine is 95% precise here']
    """

    _: KW_ONLY
    name: str = "required-precision"
    precision: float = 0.95
    confidence: float = 0.95
    fallback: Engine | None = None
    bounds_: Sequence[Mapping[str, float]] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 < self.precision < 1 and 0 < self.confidence < 1):
            raise UsageError(
                f"Precision and confidence lie between 0 and 1; got {self.precision} and {self.confidence}."
            )
        if self.fallback is not None:
            object.__setattr__(self, "fallback", as_engine(self.fallback))

    def __call__(self, items: Batch, run: Run) -> Objects:
        decisions, pending = self._task_method(run.task, "decisions"), np.arange(len(items))
        refusal = Failure(self.name, f"no engine is {100 * self.precision:g}% precise here")
        outputs = np.full(len(items), refusal, object)
        for member, trusted in zip(self.members, self._learned(self.bounds_), strict=True):
            if trusted:
                said = run.ask(member, items[pending])
                codes, labels = encode(decisions(said))
                accepted = np.array([*(str(label) in trusted for label in labels), False])[codes]
                outputs[pending[accepted]], pending = said[accepted], pending[~accepted]
        if self.fallback is not None:
            outputs[pending] = run.ask(self.fallback, items[pending])
        return outputs

    def fit(self, evidence: Evidence) -> Self:
        decisions = self._task_method(evidence.run.task, "decisions")
        ranked, pending, bounds = best_first(self.members, evidence), np.arange(len(evidence)), []
        for trial in map(evidence.trial, ranked):
            codes, labels = encode(decisions(trial.outputs[pending]))
            weights = case_weights(evidence)[pending]
            given, right = (
                np.bincount(codes[codes >= 0], counted[codes >= 0]).astype(float)
                for counted in (weights, weights * (trial.losses.errors[pending] == 0))
            )
            lower = _lower_bounds(right, given, (1 - self.confidence) / len(ranked) / max(len(labels), 1))
            trusted = lower >= self.precision
            bounds.append(dict(zip(map(str, labels[trusted]), lower[trusted].tolist(), strict=True)))
            pending = pending[~np.append(trusted, False)[codes]]
        fallback = None if self.fallback is None else evidence.fitted(self.fallback)
        members = [evidence.fitted(member) for member in ranked]
        return replace(self, members=members, fallback=fallback, bounds_=bounds)

    @property
    def parts(self) -> Sequence[Engine]:
        return self.members if self.fallback is None else (*self.members, self.fallback)


def _lower_bounds(right: Floats, given: Floats, risk: float) -> Floats:
    from scipy.special import betaincinv  # slow to import, and only fitting needs it

    return np.where(right > 0, betaincinv(np.maximum(right, 1e-9), given - right + 1, risk), 0)
