"""From shares of a vote to probabilities, by a temperature that follows the stream."""

from dataclasses import dataclass, field

import numpy as np

from metalgo.arrays import Floats, Integers

_POWERS = 2.0 ** np.linspace(-3, 4, 43)
_FLOOR = 0.02  # spread over the classes, so that a unanimous vote can be doubted too
_MEMORY = 300  # rows, after which earlier evidence counts 1/e
_SAMPLE = 2000  # rows of a batch, which are plenty for one parameter
_PRIOR = np.log(_POWERS) ** 2 / 20  # a weak preference for the shares as they are


@dataclass(frozen=True, eq=False)
class Temperature:
    """Keeps a fading Brier score of the winner's confidence at each temperature, and applies the best.

    >>> unanimous = np.tile([1.0, 0.0], (100, 1))
    >>> temperature = Temperature().after(unanimous, np.repeat([0, 1], [80, 20]))
    >>> temperature.apply(unanimous[:1]).round(1).tolist()
    [[0.8, 0.2]]
    """

    losses: Floats = field(default_factory=_PRIOR.copy, repr=False)

    @property
    def value(self) -> float:
        """The temperature: above 1 it softens the shares, and below 1 it sharpens them."""
        return float(1 / _POWERS[self.losses.argmin()])

    def after(self, shares: Floats, truth: Integers) -> "Temperature":
        """Learn from the vote, (rows, classes), on rows that the voters had not seen, and their codes."""
        step = len(truth) // _SAMPLE + 1
        logits, codes = _logits(shares[::step]), truth[::step]
        by_class = np.ascontiguousarray(logits.T)  # NumPy is slow to sum along a short last axis
        confidence = 1 / np.exp(by_class[:, None] * _POWERS[:, None]).sum(axis=0)
        misses = confidence - (logits.argmax(axis=1) == codes)
        return Temperature(self.losses * np.exp(-len(codes) / _MEMORY) + np.vecdot(misses, misses))

    def apply(self, shares: Floats) -> Floats:
        """Return probabilities, (rows, classes), in the same order as the shares."""
        odds = np.exp(_logits(shares) / self.value)
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities


def _logits(shares: Floats) -> Floats:
    logits: Floats = np.log(shares + _FLOOR / shares.shape[1])
    logits -= np.asfortranarray(logits).max(axis=1, keepdims=True)
    return logits
