"""Simulated streams of the kinds that unlabelled drift is studied on. Each is a list of (X, y) batches."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine, make_moons

Array = NDArray[Any]
Batches = list[tuple[Array, Array]]
TIMES = np.linspace(0, 1, 40)


def ring(count: int, radius: float, turns: float) -> Array:
    angles = 2 * np.pi * (turns + np.arange(count) / count)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def orbit(dimensions: int, time: float) -> Array:
    """Two centres that circle each other, and overlap halfway."""
    offset = np.sin(2 * np.pi * time + np.arange(dimensions))
    offset *= (0.8 + 3 * abs(time - 0.5)) / np.linalg.norm(offset)
    return 12 * time + np.stack([offset, -offset])


# The centres at a time from 0 to 1, and the class of each.
PATHS: dict[str, tuple[Callable[[float], Any], list[int]]] = {
    "4 classes rotating": (lambda t: ring(4, 4, 2 * t), [0, 1, 2, 3]),
    "4 classes closing in": (lambda t: ring(4, 1.2 + 8 * abs(t - 0.5), t), [0, 1, 2, 3]),
    "5 classes in file": (lambda t: [[0, 3.5 * k + 50 * t] for k in range(5)], [0, 1, 2, 3, 4]),
    "2 classes crossing": (lambda t: [[30 * t, 0], [30 - 30 * t, 0.5]], [0, 1]),
    "3 clusters against 1": (lambda t: ring(4, 3.5, t) + 10 * t, [0, 0, 0, 1]),
    "alternating clusters": (lambda t: ring(6, 5, t), [0, 1] * 3),
    "a cluster splitting": (lambda t: [[0, 8 * t], [0, -8 * t], [5 - 9 * t**2, 0]], [0, 0, 1]),
    "1 class round another": (lambda t: np.vstack([ring(1, 3.5, 2 * t), [0, 0], [0, 0]]), [0, 1, 1]),
    "3 dimensions": (lambda t: orbit(3, t), [0, 1]),
    "5 dimensions": (lambda t: orbit(5, t), [0, 1]),
}


def moving_clusters(name: str, random: np.random.Generator) -> Batches:
    path, owners = PATHS[name]
    batches = []
    for time in TIMES:
        clusters = random.integers(len(owners), size=200)
        centres = np.asarray(path(time))[clusters]
        batches.append((random.normal(centres), np.array(owners)[clusters]))
    return batches


def turning_moons(random: np.random.Generator) -> Batches:
    batches = []
    for time in TIMES:
        X, y = make_moons(300, noise=0.08, random_state=random.integers(2**31))
        batches.append((X @ ring(4, 1, time / 2)[:2], y))
    return batches


def turning_gears(random: np.random.Generator) -> Batches:
    batches = []
    for time in TIMES:
        y, tooth = random.integers(2, size=400), random.integers(4, size=400)
        spokes = np.where(y[:, None], ring(4, 1, time)[tooth], ring(4, 1, 0.125 - time)[tooth])
        batches.append((random.normal(spokes * random.random((400, 1)) + np.outer(y, [1.8, 0]), 0.04), y))
    return batches


def skewed_walk(random: np.random.Generator) -> Batches:
    """Four classes of ten skewed, correlated features, which jump at random and shrink."""
    centres, mixing = random.normal(0, 1.1, (4, 10)), np.eye(10) + random.normal(0, 0.2, (4, 10, 10))
    y, batches = np.repeat(range(4), 50), []
    for _ in range(10):
        noise = np.einsum("ri,rij->rj", random.standard_t(5, (200, 10)), mixing[y]) * 0.7
        batches.append((np.exp(0.3 * (centres[y] + noise)), y))
        centres = centres + random.normal(-0.15, 0.4, centres.shape)
    return batches


def timings(random: np.random.Generator) -> Batches:
    """Four classes of ten durations, each with a long tail of its own, that shorten at different rates."""
    levels, tails = random.normal(0, 0.4, (4, 10)), random.uniform(0.15, 0.5, (4, 1))
    y, batches = np.repeat(range(4), 50), []
    for step in range(8):
        pace = np.exp(levels[y] + random.normal(0, 0.15, (200, 1)) + random.normal(0, 0.15, (200, 10)))
        batches.append((pace + tails[y] * 0.9**step * random.lognormal(-0.5, 1.2, (200, 10)), y))
        levels = levels + random.normal(-random.uniform(0, 0.3, (4, 1)), 0.2, levels.shape) / (1 + step / 2)
    return batches


def swinging_shares(random: np.random.Generator) -> Batches:
    labels = [(random.random(200) < 0.5 + 0.42 * np.sin(13 * time)).astype(int) for time in TIMES]
    return [(random.normal(np.outer(y, [3, 0]) + 8 * time), y) for time, y in zip(TIMES, labels, strict=True)]


def drifting_table(X: Array, y: Array, random: np.random.Generator) -> Batches:
    """Resample a table while all classes move one way, and each class a way of its own."""
    spread = np.mean([X[y == label].std(axis=0) for label in np.unique(y)], axis=0)
    heading = 2 * random.normal(size=X.shape[1]) + random.normal(size=(y.max() + 1, X.shape[1]))
    batches = []
    for time in np.linspace(0, 1, 12):
        rows = random.choice(len(X), min(200, len(X) // 2), replace=False)
        batches.append((X[rows] + time * spread * heading[y[rows]], y[rows]))
    return batches


def simulated_streams(seed: int) -> dict[str, Batches]:
    random = np.random.default_rng(seed)
    streams = {name: moving_clusters(name, random) for name in PATHS} | {"moons": turning_moons(random)}
    streams |= {"gears": turning_gears(random), "skewed walk": skewed_walk(random)}
    for load in (load_iris, load_wine, load_breast_cancer, load_digits):
        streams[load.__name__.removeprefix("load_")] = drifting_table(*load(return_X_y=True), random)
    return streams | {"timings": timings(random), "swinging shares": swinging_shares(random)}
