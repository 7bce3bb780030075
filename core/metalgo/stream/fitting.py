"""Seeding, and fitting a user's classifier to whatever a batch happens to hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state

_SEEDS = 2**31 - 1


def seed_from(random_state: Any) -> int:
    """Return a seed drawn from scikit-learn's kind of `random_state`."""
    return int(check_random_state(random_state).randint(_SEEDS))


def fitted_copy(
    estimator: Any, X: Any, y: NDArray[Any], seed: int | np.random.Generator, **fit_options: Any
) -> Any:
    """Return a fitted clone, seeded so that a resumed stream repeats itself; for a single class, a constant.

    It asks for no more neighbours than there are rows, or it would fit and then fail at every prediction.
    """
    if (y == y[0]).all():
        return DummyClassifier().fit(X, y)
    model, generator, changes = clone(estimator), np.random.default_rng(seed), {}
    for name, value in model.get_params().items():
        option = name.rpartition("__")[2]
        if option == "random_state":
            changes[name] = int(generator.integers(_SEEDS))
        elif option == "n_neighbors" and value is not None and value > len(y):
            changes[name] = 1  # with all the rows as neighbours, the commonest class would win everywhere
    return model.set_params(**changes).fit(X, y, **fit_options)
