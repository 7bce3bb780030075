"""Time the hard vote against the combining step of scikit-learn's `VotingClassifier`.

Both get the same stored predictions. The exit status is 1 if the gain is under the floor.
"""

import argparse
import sys
from collections.abc import Callable
from timeit import repeat
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier

from metalgo.arrays import Integers
from metalgo.combine.plurality import plurality

FLOOR = 20


class Stored:
    """A fitted member that takes no time to predict."""

    def __init__(self, labels: Integers) -> None:
        self.predict: Callable[[Any], Integers] = lambda items: labels


def simulate(engines: int, items: int, classes: int) -> Integers:
    """Return (engines, items) labels, of which 30% are guesses."""
    rng = np.random.default_rng(0)
    truth, guesses = rng.integers(classes, size=items), rng.integers(classes, size=(engines, items))
    return np.where(rng.random(guesses.shape) < 0.3, guesses, truth)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engines", type=int, default=10)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--classes", type=int, default=10)
    options = parser.parse_args()

    said = simulate(options.engines, options.items, options.classes)
    peer = VotingClassifier([(str(number), DummyClassifier()) for number in range(options.engines)])
    peer.fit(np.zeros((options.classes, 1)), np.arange(options.classes))
    peer.estimators_ = [Stored(labels) for labels in said]

    winners, shares = plurality(said.T)
    clear = shares > 0.5  # the two break ties differently
    if not np.array_equal(winners[clear], peer.predict(None)[clear]):
        sys.exit("The two votes disagree.")

    ours = min(repeat(lambda: plurality(said.T), number=1, repeat=3))
    theirs = min(repeat(lambda: peer.predict(None), number=1, repeat=3))
    print(f"{options.engines} engines x {options.items:,} items, {options.classes} classes, best of 3")
    print(f"scikit-learn {1000 * theirs:8.1f} ms")
    print(f"metalgo      {1000 * ours:8.1f} ms   {theirs / ours:.0f} times as fast")
    return int(theirs / ours < FLOOR)


if __name__ == "__main__":
    sys.exit(main())
