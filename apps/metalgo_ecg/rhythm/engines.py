"""The rhythm engines: small networks on different views of a window, and boosted trees on all of it."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from metalgo import EngineError, Failure, Run
from metalgo.arrays import Floats, Integers
from metalgo.engines import attempt
from metalgo.models import BoostedTrees
from metalgo.run import Batch
from metalgo_ecg.conditioning import first_live_lead
from metalgo_ecg.io import Recording
from metalgo_ecg.rhythm.features import EVERYTHING, QUALITY, SHAPE, TIMING

CLASSES = ("normal", "af", "other", "noisy")
NAMES = dict(zip(("n", "a", "o", "~", *CLASSES), CLASSES * 2, strict=True))  # as labels may be spelled
Models = Mapping[str, Sequence[Any]]  # each engine's arrays or trees, as a profile holds them


@dataclass(frozen=True, eq=False)
class Case:
    """A window's features, and the models to judge it by: in cross-validation, ones that never saw it."""

    features: Floats
    models: Models
    window: tuple[Recording, float, float] | None = None  # its start and end in seconds, for outside engines


def cases(features: Floats, models: Models, recording: Recording, edges_s: Floats) -> list[Case]:
    return [
        Case(row, models, (recording, *span)) for row, span in zip(features, pairwise(edges_s), strict=True)
    ]


@dataclass(frozen=True)
class FunctionClassifier:
    """A user's `function(signal, fs)`, which gets one lead of a window and names its rhythm."""

    name: str
    function: Callable[[Any, float], Any]

    def __call__(self, items: Batch, run: Run) -> list[str | Failure]:
        return [attempt(self.name, self._rhythm, *case.window) for case in items]

    def _rhythm(self, recording: Recording, start_s: float, stop_s: float) -> str:
        raw = recording.read(round(start_s * recording.fs), round(stop_s * recording.fs))
        said = self.function(first_live_lead(raw), recording.fs)
        if (rhythm := NAMES.get(str(said).lower())) is None:
            raise EngineError(f"it must return one of {', '.join(CLASSES)}, not {said!r:.40}")
        return rhythm


@dataclass(frozen=True)
class Network:
    """One hidden layer over some `columns` of the features."""

    name: str
    columns: slice

    def __call__(self, items: Batch, run: Run) -> list[Floats]:
        rows: list[Floats] = []
        for _, group in groupby(items, key=lambda case: id(case.models)):
            cases = list(group)
            table = np.array([case.features[self.columns] for case in cases])
            rows.extend(self.scores(cases[0].models[self.name], table))
        return rows

    def scores(self, model: Sequence[Any], table: Floats) -> Floats:
        centre, spread, inner, outer, inner_bias, outer_bias = model
        logits = np.maximum(_scaled(table, centre, spread) @ inner + inner_bias, 0) @ outer + outer_bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        return shares

    def fit(self, features: Floats, classes: Integers) -> list[Any]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        table = features[:, self.columns]
        known = np.ma.masked_invalid(table)
        centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(1) + 1e-6
        network = MLPClassifier((64,), alpha=0.2, learning_rate_init=0.004, max_iter=40, random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is the regulariser
            network.fit(_scaled(table, centre, spread).astype(np.float32), classes)
        return [centre, spread, *network.coefs_, *network.intercepts_]


class Trees(Network):
    """Boosted trees for each class against the rest."""

    def scores(self, model: Sequence[Any], table: Floats) -> Floats:
        return np.asarray(np.column_stack([trees(table) for trees in model]) + 1e-6)

    def fit(self, features: Floats, classes: Integers) -> list[Any]:
        table = features[:, self.columns]
        return [
            BoostedTrees.fit(table, (classes == number).astype(float), trees=70, leaves=10)
            for number in range(len(CLASSES))
        ]


ENGINES = (
    Network("timing", TIMING),
    Network("shape", SHAPE),
    Network("likeness", QUALITY),
    Network("network", EVERYTHING),
    Trees("trees", EVERYTHING),
)


def fit_models(features: Floats, classes: Integers) -> Models:
    """`classes` are positions in `CLASSES`, and must include them all."""
    return {engine.name: engine.fit(features, classes) for engine in ENGINES}


def _scaled(table: Floats, centre: Floats, spread: Floats) -> Floats:
    scaled: Floats = np.clip(np.nan_to_num((table - centre) / spread), -5, 5)
    return scaled
