"""A cascade with reject thresholds, partitioned for least cost."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import numpy as np

from metalgo.arrays import Floats
from metalgo.engines import Engine
from metalgo.ensemble.member_engines import Member, measured_costs, members_of
from metalgo.ensemble.patterns import ScoresByPattern
from metalgo.ensemble.stages import Stage, least_cost_stages
from metalgo.errors import UsageError
from metalgo.patterns.cascade import Cascade
from metalgo.patterns.combination import Combination
from metalgo.tasks.scores import Scores


class CascadeClassifier(ScoresByPattern):
    """Ask cheap members first, and pass on the rows that they are unsure of (Alpaydin and Kaynak, 1998).

    We depart from the paper in choosing the members, their order, their partition into stages and the
    thresholds on held-out outputs, and in fitting each member on all rows, not only on those passed on.

    Parameters
    ----------
    pool
        As for `PatternClassifier`; so are `cv` and `n_jobs`.
    tolerance
        The held-out error rate that may be added to that of the best member or mean of members.
    costs
        Each member's cost a row, in any one unit, as a list or by name. By default they are timed, so two
        fits may differ.

    Attributes
    ----------
    stages_
        For each stage, its members' names and the least top score at which their mean answers.
    costs_
        Each member's cost, given or in seconds a row.
    pattern_
        The stages, as nested `Cascade` patterns.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_digits(n_class=4, return_X_y=True)
    >>> pool = {"near": KNeighborsClassifier(), "line": LogisticRegression(C=0.01)}
    >>> model = CascadeClassifier(pool, costs={"near": 20, "line": 1}).fit(X / 16, y)
    >>> [names for names, least in model.stages_], bool(model.cost(X / 16).mean() < 10)
    ([('line',), ('near',)], True)
    """

    costs_: Floats

    def __init__(
        self,
        pool: Any = None,
        *,
        tolerance: float = 0.005,
        costs: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.pool = pool
        self.tolerance = tolerance
        self.costs = costs
        self.cv = cv
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the members and the stages. Rows of one of the `groups` stay on one side of every split."""
        if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance <= 1):
            raise UsageError(f"tolerance is an error rate from 0 to 1, such as 0.01; got {self.tolerance!r}.")
        training = self._training(X, y, sample_weight, groups)
        self.pool_ = training.whole
        members = members_of(self.pool_)
        self.costs_ = measured_costs(members, training.X) if self.costs is None else self._given_costs()
        said = training.held_out(self.cv, self.n_jobs)
        truths = self.pool_.codes(training.y[said.rows])
        stages = least_cost_stages(said.scores, truths, said.weights, self.costs_, self.tolerance)
        self.stages_ = [(tuple(members[place].name for place in team), least) for team, least in stages]
        self.pattern_, self._task = _nested(stages, members), Scores(self.classes_.tolist())
        self._last_resort = Combination(members, name="last resort")
        return self

    def cost(self, X: Any) -> Floats:
        """Return what each row costs, in the units of `costs_`."""
        trace = self.trace(X)
        used = [place for place, name in enumerate(self.pool_.names) if name in trace]
        costs: Floats = self.costs_[used] @ np.array([trace[self.pool_.names[place]].ran for place in used])
        return costs

    def _given_costs(self) -> Floats:
        names, costs = self.pool_.names, self.costs
        costs = np.array([costs.get(name) for name in names] if isinstance(costs, Mapping) else costs, float)
        if costs.shape != (len(names),) or not (np.isfinite(costs) & (costs >= 0)).all():
            raise UsageError(f"Give a cost of 0 or more for each of {names}, or None; got {self.costs!r}.")
        given: Floats = costs
        return given


def _nested(stages: list[Stage], members: list[Member]) -> Engine:
    (places, least), *later = stages
    team = [members[place] for place in places]
    name = " + ".join(member.name for member in team)
    first: Engine = Combination(team, name=name) if team[1:] else team[0]
    return Cascade([first, _nested(later, members)], name=f"from {name}", least=least) if later else first
