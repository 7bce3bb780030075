"""Learn++ for classes that arrive late."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metalgo.arrays import Floats, Integers, Mask
from metalgo.combine.tally import class_shares
from metalgo.stream.learnpp import LearnPP
from metalgo.stream.summary import ClassSummary


def consulted_weights(votes: Integers, weights: Floats, knows: Mask, powers: Floats | float = 1.0) -> Floats:
    """Lower each member's weight as far as those who know a class that it does not know vote for that class.

    `votes`, `weights` and the result are (rows, members). A weight is the member's share among those who
    know the class that it votes for. `knows` is (members, classes); `powers` has one for each class.

    >>> knows = np.array([[1, 1, 0], [1, 1, 1], [1, 1, 1]], bool)
    >>> consulted_weights(np.array([[0, 2, 1]]), np.array([[0.4, 0.75, 0.2]]), knows).round(2).tolist()
    [[0.1, 0.75, 0.2]]
    """
    support = class_shares(votes, weights, knows.shape[1]) * weights.sum(axis=1, keepdims=True)
    doubt = np.log(np.maximum(1 - np.minimum(support, 1) ** powers, 1e-9))
    consulted: Floats = weights * np.exp(doubt @ ~knows.T)
    return consulted


class LearnNC(LearnPP):
    """Learn++.MT and .NC (Muhlbaier and others, 2004 and 2009): old members cannot outvote a new class.

    As `LearnPP`, but for each row a member's weight is multiplied by 1 - P for every class that it was not
    trained on, where P is that class's share of the vote among the members that were.

    Departures: a class's votes count as a share of the weight of those who know it. And the paper's
    rule fails if classes never meet in a batch, since a member that knows only the
    new class votes for it everywhere. So while no member knows every class, a member counts as far as a
    linear discriminant, kept from class means and scatter, finds the row to be of a class that it knows.

    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = LearnNC(members_per_batch=15, random_state=0)
    >>> for start, classes in enumerate([6, 8, 10]):
    ...     known = y[start::4] < classes
    ...     model = model.partial_fit(X[start::4][known], y[start::4][known])
    >>> model.score(X[3::4], y[3::4]) > 0.9
    True
    """

    def _start(self) -> None:
        super()._start()
        self.summary_ = ClassSummary()

    def _learn(self, X: Any, y: NDArray[Any]) -> None:
        self.summary_ = copy.deepcopy(self.summary_)  # the old one returns if the batch is refused
        self.summary_.update(X, y)
        super()._learn(X, y)

    def _tally(self, X: Any, votes: Integers) -> Floats:
        """A vote of -1 abstains."""
        knows = self._knowledge()
        # A class stays within reach even if all who know it were mostly wrong.
        say = self._standing() * np.maximum(self._weights(), 1e-9)[:, None]
        cast, chosen = votes >= 0, np.maximum(votes, 0)
        possible = np.take_along_axis(cast @ say, chosen, axis=1)
        weights: Floats = cast * say[np.arange(len(say)), chosen] / np.maximum(possible, 1e-300)
        if knows.sum(axis=1).max() < (self.summary_.sizes(self.classes_) > 0).sum():
            weights *= self.summary_.probabilities(X, self.classes_) @ knows.T
        elif not knows.all():
            weights = consulted_weights(votes, weights, knows, self._powers())
        return class_shares(votes, weights, len(self.classes_))

    def _standing(self) -> Floats:
        """Return the factor on each member's weight when it votes for each class, (members, classes)."""
        return self._knowledge().astype(float)

    def _powers(self) -> Floats | float:
        return 1.0


class LearnUDNC(LearnNC):
    """Learn++.UDNC (Ditzler, Muhlbaier and Polikar, 2010): new classes, in batches that are unbalanced.

    As `LearnNC`, but a member's vote for a class is weighted by its batch's share of all the rows seen of
    that class, and P is raised to the power of the class's rows over the rarest class's. Both favour rare
    classes. The departures are those of `LearnNC`.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = LearnUDNC(members_per_batch=10, random_state=0).partial_fit(X[:100:2], y[:100:2])
    >>> model.partial_fit(X[1:120:2], y[1:120:2]).score(X[120:], y[120:]) > 0.7
    True
    """

    def _standing(self) -> Floats:
        return self._counts()

    def _powers(self) -> Floats:
        sizes = self.summary_.sizes(self.classes_)
        powers: Floats = np.maximum(sizes / sizes[sizes > 0].min(), 1)
        return powers
