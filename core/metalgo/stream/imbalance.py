"""Learn++.CDS and Learn++.NIE, for drifting streams in which some classes are rare."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_array

from metalgo.arrays import Floats, Integers, Mask
from metalgo.combine.weights import normalised
from metalgo.ensemble.members import rows_of
from metalgo.ensemble.pool import Pool
from metalgo.errors import UsageError
from metalgo.stream.nse import LearnNSE

_NEIGHBOURS = 5

# From each class's recall and F1, both (members, classes), to a score for each member.
_MEASURES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "f1": lambda recall, f1: f1.mean(axis=1),
    "recall": lambda recall, f1: recall.mean(axis=1),
    "geometric-mean": lambda recall, f1: recall.prod(axis=1) ** (1 / recall.shape[1]),
}


class _ForRareClasses(LearnNSE):
    def _wants_member(self, truth: Integers, wrong: Mask) -> bool:
        """A batch of one class would add a vote against every rare class, so it must be news to count."""
        return bool((truth != truth[0]).any() or wrong.mean() > 0.5)


class LearnCDS(_ForRareClasses):
    """`LearnNSE` whose members also learn synthetic rows of the rare classes (Ditzler and Polikar, 2013).

    SMOTE brings each class of a batch up to `balance` times the largest. Columns must be numbers. Unlike
    the paper, we judge members on real rows only, and a batch of one class adds no member unless most of
    it was predicted wrongly. The probabilities lean towards the rare classes.

    >>> X = np.linspace(0, 1, 100)[:, None]
    >>> LearnCDS(random_state=0).fit(X, X[:, 0] > 0.95).predict([[0.5], [0.97]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        balance: float = 0.5,
        max_members: int | Literal["auto"] | None = "auto",
        random_state: Any = 0,
    ) -> None:
        super().__init__(estimator, max_members=max_members, random_state=random_state)
        self.balance = balance

    def _lesson(self, X: Any, y: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
        if not 0 <= self.balance <= 1:
            raise UsageError(f"balance must be from 0 to 1, but got {self.balance!r}. Try 0.5.")
        rows = check_array(X, dtype=float, ensure_all_finite="allow-nan", estimator=self)
        labels, counts = np.unique(y, return_counts=True)
        lacking = np.maximum(int(self.balance * counts.max()) - counts, 0)
        made = [smote(rows[y == label], n, self.generator_) for label, n in zip(labels, lacking, strict=True)]
        rows = np.concatenate([rows, *made])
        named = type(X)(dict(zip(X.columns, rows.T, strict=True))) if hasattr(X, "columns") else rows
        return named, np.concatenate([y, labels.repeat(lacking)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags


class LearnNIE(_ForRareClasses):
    """`LearnNSE` whose members are committees, judged class by class (Ditzler and Polikar, 2013).

    Each of the `committee_size` classifiers (trees by default) learns a batch's rare rows and its own draw
    from the others: a class is cut to 1/`committee_size` of the batch, but not below the rarest. `measure` is
    the classes' mean "f1", their mean "recall", or the "geometric-mean" of their recalls. Unlike the paper,
    F1 covers every class, weights are cubed, a committee averages probabilities, and a batch of one class is
    treated as in `LearnCDS`.

    >>> X = np.linspace(0, 1, 100)[:, None]
    >>> LearnNIE(random_state=0).fit(X, X[:, 0] > 0.95).predict([[0.5], [0.97]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        committee_size: int = 3,
        measure: str = "f1",
        max_members: int | Literal["auto"] | None = "auto",
        random_state: Any = 0,
    ) -> None:
        super().__init__(estimator, max_members=max_members, random_state=random_state)
        self.committee_size = committee_size
        self.measure = measure

    def _default_estimator(self) -> Any:
        return DecisionTreeClassifier()

    def _runs(self) -> bool:
        return False

    def _start(self) -> None:
        self._check_count("committee_size")
        if self.measure not in _MEASURES:
            raise UsageError(f"Unknown measure {self.measure!r}; choose from {', '.join(_MEASURES)}.")
        super()._start()

    def _recruit(self, X: Any, y: NDArray[Any]) -> Any:
        groups = [np.flatnonzero(y == label) for label in np.unique(y)]
        most = max(len(y) // self.committee_size, min(map(len, groups)))
        classifiers = []
        for _ in range(self.committee_size):
            drawn = np.concatenate([self.generator_.choice(g, most) if len(g) > most else g for g in groups])
            classifiers.append(self._trained(rows_of(X, drawn), y[drawn]))
        return Committee(Pool.of(classifiers))

    def _errors(self, votes: Integers, truth: Integers, wrong: Mask) -> Floats:
        present, counts = np.unique(truth, return_counts=True)
        named = votes[..., None] == present
        hits = (named & (truth[:, None] == present)).sum(axis=1)
        f1 = 2 * hits / (named.sum(axis=1) + counts)
        return 1 - _MEASURES[self.measure](hits / counts, f1)

    def _weights(self) -> Floats:
        # Stale committees each claim a wide region for the rare class, so the best must outvote many.
        return normalised(super()._weights() ** 3)


class Committee:
    """Fitted classifiers that vote as one member."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.classes_ = pool, pool.classes

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.pool.scores(X).sum(axis=1).argmax(axis=1)])


def smote(rows: Floats, count: int, generator: np.random.Generator) -> Floats:
    """Return `count` points, each between a row and one of its five nearest (Chawla et al., 2002).

    Distances are in standard deviations. A lone row is repeated. A gap at either end stays a gap.

    >>> smote(np.array([[0.0, 7], [1, 7]]), 3, np.random.default_rng(0))[:, 1].tolist()
    [7.0, 7.0, 7.0]
    """
    if count == 0 or len(rows) == 1:
        return rows[:1].repeat(count, axis=0)
    known = np.ma.masked_invalid(rows)
    points = ((known - known.mean(axis=0)) / known.std(axis=0)).filled(0)
    nearest = KDTree(points).query(points, range(2, min(_NEIGHBOURS + 1, len(rows)) + 1))[1]
    starts = generator.integers(len(rows), size=count)
    ends = nearest[starts, generator.integers(nearest.shape[1], size=count)]
    made: Floats = rows[starts] + generator.random((count, 1)) * (rows[ends] - rows[starts])
    return made
