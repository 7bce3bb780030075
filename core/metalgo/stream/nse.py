"""Learn++.NSE, whose loop the other learners for drift with labels share."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.utils import check_array

from metalgo.arrays import Floats, Integers, Mask
from metalgo.stream.base import IncrementalEnsemble, Member
from metalgo.stream.ridge import RunningRidge

_SLOPE, _MIDPOINT = 0.5, 10  # of the paper's sigmoid over a member's age in batches
_SHARPNESS = 5  # a running member with 15% more loss than another has half its weight
_HALF_LIFE = 100  # rows, of a running member's record; at least one batch
_MOST_RUNNING, _MOST_FROZEN = 6, 50


@dataclass(eq=False)
class Judged(Member):
    """A member whose history is two running sums: of its weighted losses, and of their weights."""

    losses: float = 0.0
    mass: float = 0.0

    def after(self, loss: float, *, counted: float = 1.0, kept: float = 1.0) -> "Judged":
        losses, mass = kept * self.losses + counted * loss, kept * self.mass + counted
        return Judged(self.estimator, self.weight, self.batch, losses, mass)


class LearnNSE(IncrementalEnsemble):
    """Follow a drifting stream: one new member a batch, and votes weighted by recent errors.

    Given an `estimator`, this is Learn++.NSE (Elwell and Polikar, 2011). Members are frozen, and are judged
    mostly on the rows that the ensemble got wrong. We floor an error at 0.01, never retrain a new member,
    and prune the lowest weight, sparing the newest.

    With no `estimator`, or a `RunningRidge`, it departs from the paper, and is more accurate and faster.
    Every member goes on learning, so each covers the stream since its birth. Votes are soft, and weighted by
    the recent Brier score on batches not yet learned. Pruning keeps the ages spread out.

    Neither form keeps rows. `max_members="auto"` is 50 frozen members or 6 running ones; None keeps all.
    A tied vote goes to the first of `classes_`.

    >>> X = np.linspace(-1, 1, 100)[:, None]
    >>> model = LearnNSE(random_state=0)
    >>> for edge in (0.5, 0.5, -0.5, -0.5):
    ...     model = model.partial_fit(X, np.where(X[:, 0] > edge, "wet", "dry"))
    >>> model.predict([[-0.8], [0.0]]).tolist()
    ['dry', 'wet']
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        max_members: int | Literal["auto"] | None = "auto",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.max_members = max_members  # type: ignore[assignment]
        self.random_state = random_state

    def _default_estimator(self) -> Any:
        return RunningRidge()

    def _runs(self) -> bool:
        """Say whether the members go on learning."""
        return self.estimator is None or isinstance(self.estimator, RunningRidge)

    def _member_limit(self) -> int | None:
        if self.max_members == "auto":  # type: ignore[comparison-overlap]
            return _MOST_RUNNING if self._runs() else _MOST_FROZEN
        return super()._member_limit()

    def _learn(self, X: Any, y: NDArray[Any]) -> None:
        truth = np.searchsorted(self.classes_, y)
        opinions = self._opinions([member.estimator for member in self.members_], X)
        shares = self._fused(opinions) if self.members_ else np.zeros((len(y), len(self.classes_)))
        fair = self._nameable(truth)
        wrong = ~fair | (shares.argmax(axis=1) != truth)
        lesson = self._lesson(X, y)
        newcomers = [self._recruit(*lesson)] if self._wants_member(truth, wrong) else []
        if self._runs():
            self._weigh_running(newcomers, opinions, truth)
            self._prune()  # first, to spare teaching a member that is about to go
            for member in self.members_:
                if member.batch < self.n_batches_:
                    member.estimator.learn(*lesson)
        else:
            votes = np.concatenate([opinions, self._opinions(newcomers, X)]).argmax(axis=2)
            self._weigh_frozen(newcomers, self._errors(votes, truth, wrong))
        if fair.any():
            self.temperature_ = self.temperature_.after(shares[fair], truth[fair])

    def _lesson(self, X: Any, y: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
        """Return the rows that members learn from a batch. They are judged on the batch itself."""
        return X, y

    def _wants_member(self, truth: Integers, wrong: Mask) -> bool:
        return True

    def _recruit(self, X: Any, y: NDArray[Any]) -> Any:
        if self._runs():
            return RunningRidge(n_waves=self._estimator().n_waves).start(X, self.generator_).learn(X, y)
        return self._trained(X, y)

    def _errors(self, votes: Integers, truth: Integers, wrong: Mask) -> Floats:
        """Return each frozen member's error, from its votes, (members, rows), and the ensemble's mistakes."""
        emphasis = np.where(wrong, 1.0, max(wrong.mean(), 1 / len(wrong)))
        errors: Floats = (votes != truth) @ emphasis / emphasis.sum()
        return errors

    def _weigh_frozen(self, newcomers: list[Any], errors: Floats) -> None:
        members = self.members_ + [Judged(newcomer, batch=self.n_batches_) for newcomer in newcomers]
        self.members_ = []
        for member, error in zip(members, errors.clip(0.01, 0.5), strict=True):
            age = self.n_batches_ - member.batch
            judged = member.after(error / (1 - error), counted=expit(_SLOPE * (age - _MIDPOINT)))
            judged.weight = float(np.log(judged.mass / judged.losses))
            self.members_.append(judged)

    def _weigh_running(self, newcomers: list[Any], opinions: Floats, truth: Integers) -> None:
        if not self.members_:
            self.members_ = [Judged(newcomer) for newcomer in newcomers]
            return
        misses = opinions - np.eye(len(self.classes_))[truth]
        losses = np.einsum("mrc,mrc->m", misses, misses)
        kept = 0.5 ** min(len(truth) / _HALF_LIFE, 1)
        self.members_ = [
            member.after(loss, counted=1 / len(truth), kept=kept)
            for member, loss in zip(self.members_, losses.tolist(), strict=True)
        ]
        # A newcomer is untested, so it takes over the record of those that were newest before it.
        self.members_ += [
            replace(self.members_[-1], estimator=new, batch=self.n_batches_) for new in newcomers
        ]
        for member in self.members_:
            member.weight = (member.losses + 1e-3) ** -_SHARPNESS

    def _opinions(self, estimators: list[Any], X: Any) -> Floats:
        """Return (members, rows, classes): running members' probabilities, or frozen ones' votes as 1s."""
        opinions = np.zeros((len(estimators), X.shape[0], len(self.classes_)))
        if self._runs():
            for own, ridge in zip(opinions, estimators, strict=True):
                knows_all = len(ridge.classes_) == len(self.classes_)
                own[:, slice(None) if knows_all else np.isin(self.classes_, ridge.classes_)] = ridge.scores(X)
        elif estimators:
            np.put_along_axis(opinions, self._pool_of(estimators).votes(X).T[..., None], 1, axis=2)
        return opinions

    def _fused(self, opinions: Floats) -> Floats:
        shares: Floats = np.einsum("m,mrc->rc", self._weights(), opinions)
        return shares

    def _shares(self, X: Any) -> Floats:
        if self._runs():
            return self._fused(self._opinions([member.estimator for member in self.members_], X))
        return super()._shares(X)

    def _worth(self) -> Floats:
        if self._runs():  # the gap in age that a member would leave; the oldest goes last but for the newest
            births = np.array([member.batch for member in self.members_], float)
            ages = births[-1] + 1 - births
            return np.concatenate([[ages[0] + 1], ages[:-2] / ages[2:], [np.inf]])
        return np.append(self._weights()[:-1], np.inf)

    def _checked_rows(self, X: Any, *, reset: bool = False) -> Any:
        rows = super()._checked_rows(X, reset=reset)
        if self._runs() and not (
            type(rows) is np.ndarray and rows.dtype == float and not np.isinf(rows).any()
        ):
            rows = check_array(rows, dtype=float, ensure_all_finite="allow-nan", estimator=self)
        return np.require(rows, requirements=["C", "W"]) if self._runs() else rows  # one compiled layout
